"""Reorders a route so that the most valuable steps come first, where that is safe."""

from __future__ import annotations

import heapq
from collections import defaultdict, deque
from itertools import islice

from ..model.problem import Problem
from ..model.walk import Room, Step, Walk

# Up to this many steps, every value is computed afresh after each step. Past it, only now and then.
_ALWAYS_FRESH = 48
# Where hundreds of steps share a host, each one taken makes all the others stale.
_MOST_COMPARED = 48

_Entry = tuple[bool, float, float, int]


def best_first(problem: Problem, steps: list[Step]) -> list[Step]:
    """A run that is stopped early has then gained as much as it could."""
    return _Reordering(problem, steps).run()


class _Reordering:
    """The steps not yet taken are always safe in their first order, so the earliest of them can always go."""

    def __init__(self, problem: Problem, steps: list[Step]) -> None:
        self.problem, self.walk = problem, Walk(problem)
        self.pending = dict(enumerate(steps))
        self.of_block: dict[int, deque[int]] = defaultdict(deque)
        self.of_group: dict[int, deque[int]] = defaultdict(deque)
        self.at_host: dict[int, list[int]] = defaultdict(list)
        for time, step in self.pending.items():
            self.of_block[step.block].append(time)
            self.at_host[step.source].append(time)
            self.at_host[step.target].append(time)
            for group in self._groups(step):
                self.of_group[group].append(time)

    def _groups(self, step: Step) -> list[int]:
        """The steps of a group that must be spread keep their order, as do those of NUMA guests at one host."""
        spreads, numa = self.problem.spreads, self.problem.numa
        hosts = [~step.source, ~step.target] if numa and numa.guests[step.block] else []
        return [*hosts, *(spreads.hard_groups(step.block) if spreads else ())]

    def run(self) -> list[Step]:
        while self.pending:
            queued = {times[0] for times in self.of_block.values() if times}
            queue = sorted(map(self._entry, queued))
            count = len(self.pending)
            stop = count - max(1, min(count // 4, (count // _ALWAYS_FRESH) ** 2))
            while queue and len(self.pending) > stop:
                queued.remove(time := self._pop_best(queue))
                if self._can_go_now(time):
                    for woken in self._take(time) - queued:
                        queued.add(woken)
                        heapq.heappush(queue, self._entry(woken))
        return self.walk.steps

    def _pop_best(self, queue: list[_Entry]) -> int:
        """Entries go stale as steps are taken, so the leading ones are valued again."""
        fresh = [self._entry(heapq.heappop(queue)[-1])]
        while queue and queue[0] < fresh[0] and len(fresh) < _MOST_COMPARED:
            heapq.heappush(fresh, self._entry(heapq.heappop(queue)[-1]))
        for entry in fresh[1:]:
            heapq.heappush(queue, entry)
        return fresh[0][-1]

    def _entry(self, time: int) -> _Entry:
        """A server is parked only when nothing else can go, so that it waits there as briefly as it can."""
        block, _, target = self.pending[time]
        change, size = self.walk.change(block, target), self.problem.plain.size[block]
        return len(self.of_block[block]) > 1, change.hard / size, round(change.cost / size, 9), time

    def _can_go_now(self, time: int) -> bool:
        block, _, target = self.pending[time]
        if not self.walk.rooms[target].admits(block):
            return False
        if any(self.of_group[group][0] != time for group in self._groups(self.pending[time])):
            return False
        room = Room(self.problem, target, like=self.walk.rooms[target])
        room.add(block)
        return room.can_follow(self.pending[each] for each in self.at_host[target] if each < time)

    def _take(self, time: int) -> set[int]:
        """Returns the steps that this one may have freed."""
        block, source, target = step = self.pending.pop(time)
        self.walk.move(block, target)
        self.of_block[block].popleft()
        self.at_host[source].remove(time)
        self.at_host[target].remove(time)
        nearby = {*self.at_host[source], *self.at_host[target]}
        for group in self._groups(step):
            self.of_group[group].popleft()
            nearby.update(islice(self.of_group[group], 1))
        return {each for each in nearby if self.of_block[self.pending[each].block][0] == each}
