"""Wins failover head-room with further moves, and keeps optional moves from using it up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.snapshot import Server
from ..._policy.restarts import RestartSearch
from ..._search.model.walk import Route, Step, Walk
from ..searching import Searcher

_MOST_EVICTIONS = 6  # from one host, for one stranded server
_HOSTS_TRIED = 8
_SERVERS_RESTARTED = 150_000  # the work budget: in all the failures that are tried


class Headroom:
    """Searches by trial, since only a restart of every host's servers shows whether there is room."""

    def __init__(self, searcher: Searcher, start: Walk) -> None:
        self._searcher, self._compiled, self.walk = searcher, searcher.compiled, start
        self._cloud = searcher.cloud_after(start.steps)
        self._work = _SERVERS_RESTARTED * searcher.effort.factor
        self.stranded = self._count_stranded()
        self.made_way: set[int] = set()

    def widen(self) -> None:
        """Clear room on another host for a server that would be stranded, for as long as that helps."""
        while self.stranded and any(self._clear(*trial) for trial in self._trials()):
            pass

    def follow(self, steps: Sequence[Step]) -> None:
        """Take those of the steps that pay and strand no more servers, in as few trials as halving allows."""
        if not steps or self._is_spent():
            return
        taken, before = len(self.walk.steps), self.walk.score
        for block, source, target in steps:
            if self.walk.where[block] == source and block not in self.made_way and self._can_go(block, target):
                self._move(block, target)
        if self.walk.score < before and (stranded := self._count_stranded()) <= self.stranded:
            self.stranded = stranded
            return
        self._undo(taken)
        if len(steps) > 1:
            self.follow(steps[: len(steps) // 2])
            self.follow(steps[len(steps) // 2 :])

    def _is_spent(self) -> bool:
        return self._work <= 0 or self._searcher.effort.timer.out_of_time()

    def _restarts(self) -> RestartSearch:
        return RestartSearch(self._cloud.context, self._cloud.servers_on)

    def _count_stranded(self) -> int:
        self._work -= len(self._cloud.host_of)
        return self._restarts().count_stranded()

    def _trials(self) -> Iterator[tuple[str, Server, str]]:
        """A failed host, a server that it would strand, and a host that might be made to take it."""
        cloud, restarts = self._cloud, self._restarts()
        for failed, servers in list(restarts.exposed()):
            for server in servers[:2]:
                for refuge in restarts.could_be_cleared_for(server, failed)[:_HOSTS_TRIED]:
                    if self._is_spent():
                        return
                    self._work -= _MOST_EVICTIONS * len(cloud.servers_on[failed]) + len(cloud.servers_on)
                    yield failed, server, refuge

    def _clear(self, failed: str, server: Server, refuge: str) -> bool:
        taken, were = len(self.walk.steps), len(self._restarts().restart(failed).stranded)
        for _ in range(_MOST_EVICTIONS):
            if not self._evict(server, refuge, failed):
                break
            if (
                len(self._restarts().restart(failed).stranded) < were
                and (now := self._count_stranded()) < self.stranded
            ):
                self.stranded = now
                self.made_way |= {step.block for step in self.walk.steps[taken:]}
                return True
        self._undo(taken)
        return False

    def _evict(self, server: Server, refuge: str, failed: str) -> bool:
        """A foe goes first; then the smallest block that makes enough room, or else the largest. It fills a gap."""
        walk, cloud, numbers = self.walk, self._cloud, self._compiled.host_numbers
        foes = {other.id for other, _ in cloud.foes(server, refuge)}
        short = server.vcpus - cloud.free_vcpus(refuge), server.memory_mb - cloud.free_memory_mb(refuge)
        demand, moved = walk.problem.demand, {step.block for step in walk.steps}

        def turn(block: int) -> tuple[bool, bool, int]:
            suffices = bool((demand[:2, block] >= short).all())
            harmless = foes.isdisjoint(each.id for each in self._compiled.blocks[block])
            return harmless, not suffices, demand.item(1, block) * (1 if suffices else -1)

        tightest = sorted(walk.rooms, key=lambda room: (room.host == numbers[failed], room.free[1], room.host))
        for block in sorted(set(walk.rooms[numbers[refuge]].blocks) - moved, key=lambda b: (turn(b), b)):
            for room in tightest:
                if self._can_go(block, room.host) and walk.change(block, room.host).hard <= 0:
                    self._move(block, room.host)
                    return True
        return False

    def _can_go(self, block: int, target: int) -> bool:
        walk = self.walk
        is_free = walk.where[block] != target and walk.problem.can_leave(block, walk.where[block])
        return is_free and walk.affords(block) and walk.rooms[target].admits(block)

    def _move(self, block: int, target: int) -> None:
        self.walk.move(block, target)
        self._show(self.walk.steps[-1])

    def _undo(self, kept: int) -> None:
        while len(self.walk.steps) > kept:
            block, source, target = self.walk.take_back()
            self._show(Step(block, target, source))

    def _show(self, step: Step) -> None:
        for move in self._compiled.moves(self._cloud.context, [step]):
            self._cloud.apply(move)


def with_headroom(searcher: Searcher, wanted: Walk, needed: Route) -> tuple[Route, frozenset[int]]:
    """A route near `wanted` that strands the fewest, and the blocks that make way. `needed` only repairs rules."""
    trials = [first := Headroom(searcher, Walk(wanted.problem, wanted.steps))]
    if first.stranded:
        first.widen()
        trials.append(second := Headroom(searcher, Walk(wanted.problem, needed.steps)))
        second.widen()
        second.follow(wanted.steps)
    best = min(trials, key=lambda each: (each.walk.hard, each.stranded, each.walk.score.cost))
    return best.walk.route(), frozenset(best.made_way)
