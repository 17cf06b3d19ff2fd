"""Finds safe steps towards a wanted placement, parking a block where a cycle needs it."""

from __future__ import annotations

from collections import Counter, defaultdict, deque

import numpy as np

from ..model.problem import VIOLATION, Ints, Problem, Score
from ..model.walk import Room, Walk

# Bounds on the work for one deadlock, which keep ordering linear in a large cloud.
_BLOCKERS_EXAMINED = 200
_PARKING_HOSTS_EXAMINED = 300
_PARKINGS_OF_A_BLOCK = 2


def _movers(problem: Problem, end: Ints) -> list[int]:
    movers = np.flatnonzero(end != problem.home)
    if problem.numa:  # a small guest that came first could take the only node on which a large one fits
        movers = movers[np.argsort(-problem.demand[1, movers], kind="stable")]
    return list(movers.tolist())


def legal_end(problem: Problem, wanted: Ints) -> list[int]:
    """`wanted`, with each block that could never be admitted to its host left at home."""
    home = problem.plain.home
    end: list[int] = wanted.tolist()
    arriving: dict[int, list[int]] = defaultdict(list)
    for block in _movers(problem, wanted):
        arriving[end[block]].append(block)
    doubtful = deque(sorted(arriving))
    while doubtful:
        if not arriving[host := doubtful.popleft()]:
            continue
        room = Room(problem, host)
        for block in [block for block in room.blocks if end[block] != host]:
            room.remove(block)
        for block in arriving[host]:
            if room.admits(block):
                room.add(block)
            else:
                end[block] = home[block]
                doubtful.append(home[block])
        arriving[host] = [block for block in arriving[host] if end[block] == host]
    return end


def walk_towards(problem: Problem, wanted: Ints, *, all_steps: bool = False) -> Walk:
    """Get as near to `wanted` as safe steps allow, and stop at the best point that the budgets reach.

    With `all_steps` costs are not asked: of the points that break the fewest rules, the last is the best.
    """
    return _Sequencer(problem, legal_end(problem, wanted), all_steps).run()


class _Sequencer:
    def __init__(self, problem: Problem, end: list[int], all_steps: bool) -> None:
        self.problem, self.end, self.all_steps = problem, end, all_steps
        self.walk = Walk(problem)
        self.waiting: dict[int, list[int]] = {}
        for block in _movers(problem, np.array(end, dtype=np.int64)):
            self.waiting.setdefault(end[block], []).append(block)
        self.changed = deque(self.waiting)
        self.parkings: Counter[int] = Counter()
        self.best = self._milestone()

    def run(self) -> Walk:
        self._take_harmless_steps()
        while self.waiting:
            self._unblock(next(iter(self.waiting.values()))[0])
            self._take_harmless_steps()
        kept = self.best[1]
        return self.walk if kept == len(self.walk.steps) else Walk(self.problem, self.walk.steps[:kept])

    def _milestone(self) -> tuple[Score, int]:
        steps = len(self.walk.steps)
        return Score(self.walk.hard, -steps) if self.all_steps else self.walk.score, steps

    def _move(self, block: int, host: int) -> None:
        self.changed.append(self.walk.where[block])
        self.walk.move(block, host)
        if host == self.end[block]:
            self._stop_waiting(block)
        if not self.walk.overspent:
            self.best = min(self.best, self._milestone())

    def _stop_waiting(self, block: int) -> None:
        host = self.end[block]
        self.waiting[host].remove(block)
        if not self.waiting[host]:
            del self.waiting[host]

    def _take_harmless_steps(self) -> None:
        """Enter hosts that have room for all who wait, since such a step holds up no other."""
        needs = self.problem.plain.needs
        while self.changed:
            host = self.changed.popleft()
            room, arrivals = self.walk.rooms[host], self.waiting.get(host, [])
            free = list(room.free)
            for block in arrivals:
                for resource, amount in needs[block]:
                    free[resource] -= amount
            if arrivals and all(free[resource] >= 0 for block in arrivals for resource, _ in needs[block]):
                for block in list(arrivals):
                    if self._can_go(block):
                        self._move(block, host)

    def _can_go(self, block: int) -> bool:
        return self.walk.admits(block, self.end[block]) and self.walk.has_allowance(block)

    def _blockers(self, block: int) -> list[int]:
        """The blocks, still to leave, for which this one waits."""
        room = self.walk.rooms[self.end[block]]
        in_the_way = room.foes(block) or self._holding_places(block) or room.blocks
        return [other for other in in_the_way if other in self.waiting.get(self.end[other], ())]

    def _holding_places(self, block: int) -> list[int]:
        """The members that fill the block's next domain, or are yet to come to the one that it would leave short."""
        if not (domains := self.walk.domains):
            return []
        where, spreads = self.walk.where, domains.spreads
        return [
            other
            for group, cell in domains.refusing(block, where[block], self.end[block])
            for other in spreads.members[group]
            if (spreads.cell(group, where[other]) == cell) != (spreads.cell(group, self.end[other]) == cell)
            and other != block
        ]

    def _unblock(self, first: int) -> None:
        """Make one step that brings `first` nearer to its turn, or else give up a move."""
        stuck: dict[int, list[int]] = {}
        queue = deque([self._on_a_cycle(first)] if self.walk.has_allowance(first) else [])
        while queue and len(stuck) < _BLOCKERS_EXAMINED:
            block = queue.popleft()
            if block not in stuck:
                if self._can_go(block):
                    return self._move(block, self.end[block])
                stuck[block] = self._blockers(block) if self.walk.has_allowance(block) else []
                queue.extend(stuck[block])
        if not self._park_a_blocker(stuck) and not self._park_a_bystander(stuck):
            abandoned = next(iter(stuck), first)
            self._stop_waiting(abandoned)
            self.changed.append(self.end[abandoned])
        return None

    def _on_a_cycle(self, block: int) -> int:
        """Follow who waits for whom, to a block that can go or that comes round again."""
        seen = set()
        while block not in seen and not self._can_go(block):
            seen.add(block)
            block = next(iter(self._blockers(block)), block)
        return block

    def _frees(self, leaver: int, stuck: dict[int, list[int]]) -> int:
        """How many of the stuck blocks could go if this one left."""
        room = self.walk.rooms[self.walk.where[leaver]]
        nodes = room.nodes
        room.remove(leaver)
        freed = sum(block in stuck and self._can_go(block) for block in self.waiting.get(room.host, ()))
        room.add(leaver)
        room.nodes = nodes
        return freed

    def _park_a_blocker(self, stuck: dict[int, list[int]]) -> bool:
        held_up = Counter(blocker for blockers in stuck.values() for blocker in blockers)
        plain = self.problem.plain
        order = sorted(held_up, key=lambda b: (not self._frees(b, stuck), plain.size[b], -held_up[b], plain.price[b]))
        return any(self._park(block) for block in order)

    def _park_a_bystander(self, stuck: dict[int, list[int]]) -> bool:
        """Lend the room of a block that is where it belongs, at the price of two moves."""
        for host in dict.fromkeys(self.end[block] for block in stuck):
            for block in list(self.walk.rooms[host].blocks):
                if self.end[block] == host and not self.parkings[block] and self._frees(block, stuck):
                    freed = list(self.waiting[host])
                    if self._park(block):
                        self.waiting[host].append(block)
                        for arrival in [b for b in freed if b in stuck and self._can_go(b)][:1]:
                            self._move(arrival, host)
                        return True
        return False

    def _park(self, block: int) -> bool:
        """Best on a host that none waits for, that is no last resort, and that frees a place in the block's domain."""
        problem, walk, source = self.problem, self.walk, self.walk.where[block]
        if self.parkings[block] >= _PARKINGS_OF_A_BLOCK or not problem.can_leave(block, source):
            return False
        if not walk.has_allowance(block, 2):
            return False
        spreads, choice = problem.spreads, None
        for offset in range(1, min(problem.hosts, _PARKING_HOSTS_EXAMINED)):
            host = (source + offset) % problem.hosts
            if host != self.end[block] and problem.can_leave(block, host) and walk.admits(block, host):
                stays = spreads and any(spreads.cell(g, host) == spreads.cell(g, source) for g in spreads.shares[block])
                is_last_resort = problem.sites and problem.sites.burden(block, host) % VIOLATION
                faults = bool(is_last_resort), bool(stays), host in self.waiting
                choice = (faults, host) if choice is None or faults < choice[0] else choice
                if not any(faults):
                    break
        if choice is not None:
            self.parkings[block] += 1
            self._move(block, choice[1])
        return choice is not None
