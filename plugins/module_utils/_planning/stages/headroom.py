"""Wins failover head-room with further moves, and keeps optional moves from using it up."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from ..._model.snapshot import Server
from ..._policy.balancers import balancer_of
from ..._policy.failures import Failure
from ..._policy.restarts import RestartSearch, exposure_of
from ..._search.model.walk import Route, Step, Walk
from ..searching import Searcher

_MOST_EVICTIONS = 12  # from one host, for one stranded server
_HOSTS_TRIED = 4
_SIZES_TRIED = 2  # of the servers that one failure strands
_MOST_SINGLE_MOVES = 2_000  # up to so many blocks times hosts, every move is tried
# The budget of each kind of trial, in the units of `RestartSearch.work`: so much, or so many rounds of all failures.
_WORK, _ROUNDS = 3_000_000, 4
_WORK_OF_A_STEP = 100


class Headroom:
    """Changes a walk by trial, since only a restart of every host's servers shows whether there is room."""

    def __init__(self, searcher: Searcher, start: Walk, off: Collection[str] = ()) -> None:
        self._searcher, self._compiled, self.walk, self.off = searcher, searcher.compiled, start, frozenset(off)
        self._names = [host.name for host in self._compiled.hosts]
        servers_on = {
            name: {server.id: server for block in room.blocks for server in self._compiled.blocks[block]}
            for name, room in zip(self._names, start.rooms, strict=True)
        }
        self._restarts = RestartSearch(searcher.context, servers_on, {})
        self._with_nodes = [room for room in start.rooms if room.nodes]
        self._shown, self._unshown = list(start.where), set[int]()  # where `_restarts` has each block
        self._suspects = list(self._restarts.failures)
        self._closed = {self._compiled.host_numbers[name] for name in off}
        self.made_way: set[int] = set()
        self._settle()
        self._budget = max(_WORK, _ROUNDS * self._restarts.work) * searcher.effort.factor
        self._work_limit = 0.0

    def widen(self) -> None:
        """Make moves that give stranded servers a place, for as long as some are found."""
        self._renew_budget()
        while self.exposure.hosts and (self._clear_refuges() or self._try_single_moves()):
            pass

    def follow(self, steps: Sequence[Step]) -> None:
        """Take those of the steps that pay and leave no host more exposed."""
        self._renew_budget(2)
        at, stride = 0, len(steps)
        while at < len(steps) and self._may_go_on():
            kept, before = list(self.walk.steps), self.walk.score
            for block, source, target in steps[at : at + stride]:
                if self.walk.where[block] == source and block not in self.made_way and self._can_go(block, target):
                    self._step(block, target)
            if self.walk.score < before and self._exposes_none():
                self._settle()
                at, stride = at + stride, 2 * stride
            else:
                self._rewrite(kept)
                at, stride = at + (stride == 1), max(1, min(stride, len(steps) - at) // 2)

    def prune(self) -> None:
        """Drop the steps that neither the rules, the costs nor the head-room need."""
        self._renew_budget()
        while sum(self._drop(block) for block in reversed(dict.fromkeys(step.block for step in self.walk.steps))):
            pass

    def switch_off(self, hosts: Sequence[int], spares: int) -> None:
        """Empty each of these hosts in turn, if failover can do without it. The first few stay on as spares."""
        self._renew_budget(4)
        self._closed |= {room.host for room in self.walk.rooms if not room.blocks}
        for host in hosts:
            off = self.off if spares > 0 else self.off | {self._names[host]}
            if self._may_go_on() and any(self._empty(host, off, tightest=each) for each in (True, False)):
                self._closed.add(host)
                self.off, spares = off, spares - 1
                self._settle()

    def _clear_refuges(self) -> bool:
        before = self.exposure
        for failed in sorted(self._stranded, key=lambda each: exposure_of([self._stranded[each]])):
            sizes = {(server.vcpus, server.memory_mb): server for server in self._stranded.get(failed, ())}
            for server in list(sizes.values())[:_SIZES_TRIED]:
                for refuge in self._now().could_be_cleared_for(server, failed)[:_HOSTS_TRIED]:
                    if server in self._stranded.get(failed, ()) and self._may_go_on():
                        self._try(partial(self._clear, failed, server, self._compiled.host_numbers[refuge]))
        return self.exposure != before

    def _try_single_moves(self) -> bool:
        """Makes the move that wins most. Among equals, one that takes the place of another is the cheapest."""
        walk, kept, gains = self.walk, list(self.walk.steps), []
        blocks, hard = np.flatnonzero(walk.problem.movable).tolist(), walk.hard
        if len(blocks) * len(walk.rooms) > _MOST_SINGLE_MOVES:
            return False
        for block in blocks:
            for host in range(len(walk.rooms)):
                if self._may_go_on() and self._send(block, host):
                    if walk.hard <= hard and (now := self._now().exposure(self.off)).beats(self.exposure):
                        gains.append((now[:2], walk.score, block, host))
                    self._rewrite(kept)
        return bool(gains) and self._try(partial(self._send, *min(gains)[2:]))

    def _try(self, change: Callable[[], bool]) -> bool:
        """Keep what `change` does to the walk, if that wins head-room."""
        kept, hard = list(self.walk.steps), self.walk.hard
        if change() and self.walk.hard <= hard and self._now().exposure(self.off).beats(self.exposure):
            old = {step.block for step in kept}
            self.made_way |= {step.block for step in self.walk.steps} - old
            self._settle()
            return True
        self._rewrite(kept)
        return False

    def _clear(self, failed: Failure, server: Server, refuge: int) -> bool:
        """Evict from the refuge until the failure strands less."""
        were = exposure_of([self._stranded[failed]])
        for _ in range(_MOST_EVICTIONS):
            if not self._evict(server, refuge, failed):
                break
            has_room = max(self._shortfall(server, refuge)) <= 0
            if has_room and exposure_of([self._now().stranded(failed, self.off)]).beats(were):
                return True
        return False

    def _shortfall(self, server: Server, refuge: int) -> tuple[int, int]:
        free = self.walk.rooms[refuge].free
        return server.vcpus - free[0], server.memory_mb - free[1]

    def _evict(self, server: Server, refuge: int, failed: Failure) -> bool:
        """A foe goes first; then the smallest block that makes enough room, or else the largest. It fills a gap."""
        walk, context, short = self.walk, self._searcher.context, self._shortfall(server, refuge)
        profile = context.profile_of[server.id]

        def turn(block: int) -> tuple[bool, bool, int, int]:
            (_, vcpus), (_, memory), *_ = walk.problem.plain.needs[block]
            suffices = vcpus >= short[0] and memory >= short[1]
            others = (context.profile_of[each.id] for each in self._compiled.blocks[block])
            harmless = not any(context.relations.between(profile, other, "never_with") for other in others)
            return harmless, not suffices, memory if suffices else -memory, block

        hosts = sorted(
            self._targets(refuge), key=lambda host: (self._names[host] in failed.hosts, walk.rooms[host].free[1])
        )
        blocks = sorted(walk.rooms[refuge].blocks, key=turn)
        self._restarts.work += _WORK_OF_A_STEP * len(blocks) // 4
        return any(self._send_to_first(block, hosts) for block in blocks)

    def _empty(self, host: int, off: frozenset[str], *, tightest: bool) -> bool:
        """Filling the tightest gaps keeps room for large servers, and spreading out keeps small hosts of use."""
        walk, kept, hosts = self.walk, list(self.walk.steps), self._targets(host)
        for block in sorted(walk.rooms[host].blocks, key=lambda each: (-walk.problem.demand.item(1, each), each)):
            hosts.sort(key=lambda each: walk.rooms[each].free[1], reverse=not tightest)
            if not self._send_to_first(block, hosts):
                break
        else:
            now = self._now().exposure(off)
            # A host that would give a stranded server a place once it is empty would not be switched off.
            if now.is_within(self.exposure) and (not now.hosts or now.is_within(self._now().exposure(self.off))):
                return True
        self._rewrite(kept)
        return False

    def _drop(self, block: int) -> bool:
        """Without the block's last step."""
        walk, kept, before = self.walk, list(self.walk.steps), self.walk.score
        last = self._last_step(block)
        change = walk.change(block, kept[last].source)
        pays = change.cost > walk.problem.plain.price[block] and balancer_of(self._searcher.context).follows_costs
        if change.hard > 0 or (pays and not change.hard) or not self._may_go_on():
            return False
        if self._rewrite(kept[:last] + kept[last + 1 :]) and walk.hard <= before.hard:
            if not self.exposure.beats(self._now().exposure(self.off)):
                self._settle()
                return True
            self.made_way.add(block)
        self._rewrite(kept)
        return False

    def _targets(self, source: int) -> list[int]:
        region = self.walk.problem.region
        return [h for h in np.flatnonzero(region == region[source]).tolist() if h != source and h not in self._closed]

    def _send_to_first(self, block: int, hosts: Sequence[int]) -> bool:
        walk = self.walk
        self._restarts.work += 2 * len(hosts)
        return any(
            self.walk.admits(block, host) and walk.change(block, host).hard <= 0 and self._send(block, host)
            for host in hosts
        )

    def _send(self, block: int, target: int) -> bool:
        """A block that moves already goes straight there instead, if it can."""
        steps = self.walk.steps
        if target in self._closed or self.walk.where[block] == target:
            return False
        if self.walk.where[block] != self.walk.problem.plain.home[block]:
            last = self._last_step(block)
            before, source, later = steps[:last], steps[last].source, steps[last + 1 :]
            direct = [Step(block, source, target)] * (source != target)
            if self._rewrite(before + later + direct) or self._rewrite(before + direct + later):
                return True
        if can_go := self._can_go(block, target):
            self._step(block, target)
        return can_go

    def _last_step(self, block: int) -> int:
        steps = self.walk.steps
        return next(time for time in reversed(range(len(steps))) if steps[time].block == block)

    def _can_go(self, block: int, target: int) -> bool:
        walk = self.walk
        is_free = walk.where[block] != target and walk.problem.can_leave(block, walk.where[block])
        return is_free and walk.affords(block) and self.walk.admits(block, target)

    def _rewrite(self, steps: list[Step]) -> bool:
        """Make these the walk's steps, if each of them is safe."""
        old = list(self.walk.steps)
        shared = next((at for at, (a, b) in enumerate(zip(old, steps, strict=False)) if a != b), len(old))
        self._take_back_to(shared := min(shared, len(steps)))
        for block, _, target in steps[shared:]:
            if not self._can_go(block, target):
                self._take_back_to(shared)
                for step in old[shared:]:
                    self._step(step.block, step.target)
                return False
            self._step(block, target)
        return True

    def _step(self, block: int, target: int) -> None:
        self.walk.move(block, target)
        self._unshown.add(block)
        self._restarts.work += _WORK_OF_A_STEP

    def _take_back_to(self, count: int) -> None:
        while len(self.walk.steps) > count:
            self._unshown.add(self.walk.take_back().block)

    def _now(self) -> RestartSearch:
        """The search for restarts, once it has caught up with the walk."""
        while self._unshown:
            block = self._unshown.pop()
            if (source := self._shown[block]) != (target := self.walk.where[block]):
                self._shown[block] = target
                for server in self._compiled.blocks[block]:
                    self._restarts.move(server, self._names[source], self._names[target])
        for room in self._with_nodes:
            if room.nodes:
                self._restarts.set_nodes(self._names[room.host], room.nodes)
        return self._restarts

    def _settle(self) -> None:
        """Later trials are compared with the walk as it is now."""
        self._stranded = dict(self._now().exposed(self.off))
        self.exposure = exposure_of(self._stranded.values())

    def _exposes_none(self) -> bool:
        """The failure that ruled out the last trial is asked first."""
        restarts = self._now()
        for place, failed in enumerate(self._suspects):
            stranded = restarts.stranded(failed, self.off)
            if stranded and not exposure_of([stranded]).is_within(exposure_of([self._stranded.get(failed, ())])):
                self._suspects.insert(0, self._suspects.pop(place))
                return False
        return True

    def _renew_budget(self, shares: int = 1) -> None:
        self._work_limit = self._restarts.work + shares * self._budget

    def _may_go_on(self) -> bool:
        timer = self._searcher.effort.timer
        timer.report(f"failover: {self.exposure.hosts} hosts unprotected; {len(self.walk.steps)} moves")
        return self._restarts.work < self._work_limit and not timer.out_of_time()


def with_headroom(searcher: Searcher, wanted: Walk, needed: Route) -> tuple[Route, frozenset[int]]:
    """A route near `wanted` that strands the least, and the blocks that make way. `needed` only repairs rules."""
    trials = [first := Headroom(searcher, Walk(wanted.problem, wanted.steps))]
    if first.exposure.hosts:
        if needed.steps != wanted.steps:
            trials.append(second := Headroom(searcher, Walk(wanted.problem, needed.steps)))
            second.widen()
            second.prune()
            second.follow(wanted.steps)
        for each in reversed(trials):
            each.widen()
            each.prune()
    # Less exposure is worth a higher cost only if it gives a server a place.
    safest = min(trials, key=lambda each: (each.walk.hard, each.exposure))
    equals = [
        each for each in trials if each.walk.hard == safest.walk.hard and not safest.exposure.beats(each.exposure)
    ]
    best = min(equals, key=lambda each: each.walk.score.cost)
    return best.walk.route(), frozenset(best.made_way)
