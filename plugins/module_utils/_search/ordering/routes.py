"""From a wanted placement to the plan that would run: ordered, completed, and rid of needless moves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from ..model.problem import Ints, Problem, Score
from ..model.tallies import DomainCounts
from ..model.walk import Room, Route, Step, Walk
from .descent import descend
from .safe_steps import walk_towards

_MOST_TIDYING_ROUNDS = 20


def route_towards(problem: Problem, wanted: Ints, out_of_time: Callable[[], bool] = lambda: False) -> Route:
    return completed(walk_towards(problem, wanted), out_of_time)


def completed(walk: Walk, out_of_time: Callable[[], bool]) -> Route:
    """The walk with no step that could be dropped, and no single step left that pays."""
    for _ in range(_MOST_TIDYING_ROUNDS):
        walk = pruned(walk)
        steps = len(walk.steps)
        descend(walk, out_of_time)
        if len(walk.steps) == steps:
            return walk.route()
        if len({step.block for step in walk.steps}) < len(walk.steps):
            walk = min(walk, walk_towards(walk.problem, walk.route().end), key=lambda each: each.score)
    return pruned(walk).route()


class Timetable:
    """A route's steps by host, so that a change can be tested on the few hosts that it affects."""

    def __init__(self, problem: Problem, steps: Iterable[Step]) -> None:
        self.problem = problem
        self.steps = dict(enumerate(steps))
        self._domains = problem.spreads and DomainCounts(problem.spreads, problem.home)
        self._times_of_group: dict[int, set[int]] = defaultdict(set)
        self._times: dict[int, set[int]] = defaultdict(set)
        for time, step in self.steps.items():
            self._note(time, step)

    def try_change(self, changes: dict[int, Step | None]) -> bool:
        """Replace or drop the steps at these times, if every step is then still safe."""
        affected = {host for time in changes for host in self.steps[time][1:]}
        affected |= {host for step in changes.values() if step for host in step[1:]}
        if not all(self._is_safe(host, changes) for host in affected) or not self._keeps_spreads(changes):
            return False
        for time, step in changes.items():
            if step:
                self.steps[time] = step
                self._note(time, step)
            else:
                del self.steps[time]
        return True

    def _note(self, time: int, step: Step) -> None:
        self._times[step.source].add(time)
        self._times[step.target].add(time)
        for group in self._domains.spreads.hard_groups(step.block) if self._domains else ():
            self._times_of_group[group].add(time)

    def _keeps_spreads(self, changes: dict[int, Step | None]) -> bool:
        if not self._domains:
            return True
        groups = {group for time in changes for group in self._domains.spreads.hard_groups(self.steps[time].block)}
        times = sorted({time for group in groups for time in self._times_of_group[group]})
        return self._domains.can_follow(filter(None, (changes.get(t, self.steps.get(t)) for t in times)), groups)

    def _is_safe(self, host: int, changes: dict[int, Step | None]) -> bool:
        steps = (changes.get(time, self.steps.get(time)) for time in sorted(self._times[host] | changes.keys()))
        return Room(self.problem, host).can_follow(filter(None, steps))


def pruned(walk: Walk) -> Walk:
    """The walk without the steps that earn less than their price and that no other step needs."""
    problem = walk.problem
    timetable = Timetable(problem, walk.steps)
    while True:
        count = len(timetable.steps)
        times_of: dict[int, list[int]] = defaultdict(list)
        for time, step in timetable.steps.items():
            times_of[step.block].append(time)
        for block, times in reversed(times_of.items()):
            if not _cut_short(walk, timetable, block, times):
                _skip_a_stop(timetable, times)
        if len(timetable.steps) == count:
            return walk if count == len(walk.steps) else Walk(problem, timetable.steps.values())


def _cut_short(walk: Walk, timetable: Timetable, block: int, times: list[int]) -> bool:
    """Leave the block at home or at one of its stops, if that loses nothing."""
    for kept, time in enumerate(times):
        stop = timetable.steps[time].source
        moved = stop != walk.where[block]
        refund = Score(0, walk.problem.plain.price[block] * (len(times) - kept))
        if (not moved or walk.change(block, stop) <= refund) and timetable.try_change(dict.fromkeys(times[kept:])):
            if moved:
                walk.place(block, stop)
            return True
    return False


def _skip_a_stop(timetable: Timetable, times: list[int]) -> bool:
    """Go straight past one parking place, at the time of either step."""
    for early, late in pairwise(times):
        direct = timetable.steps[early]._replace(target=timetable.steps[late].target)
        merged = direct if direct.source != direct.target else None
        if timetable.try_change({early: merged, late: None}) or timetable.try_change({early: None, late: merged}):
            return True
    return False
