"""Searches a small cloud as one, and a large one part by part."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .effort import Timer
from .fitness import score_population
from .genetic import Evolution
from .improver import Improver
from .operators import join_partners
from .partition import PART_BLOCKS, alike_parts, blocks_of_part, is_small, linked_parts
from .problem import Ints, Problem, Score
from .routes import route_towards
from .tabu import Tuning
from .walk import Route

# In iterations of local search on a cloud of 30 hosts.
WORK = 4000
GROWTH = 0.6
ROUND_WORK = 250
STALL_ROUNDS = 4


class Outcome(NamedTuple):
    route: Route
    stopped_by: str


def solve(problem: Problem, seed: int, timer: Timer) -> Outcome:
    rng = np.random.default_rng(seed)
    if not problem.movable.any() or problem.max_moves == 0:
        return Outcome(route_towards(problem, problem.home), "bound")
    if is_small(problem):
        evolution = Evolution(Improver(problem, rng, timer, Tuning()), WORK)
        evolution.run(problem.home)
        outcome = Outcome(evolution.improver.best, evolution.stopped_by)
    else:
        outcome = _Rounds(problem, rng, timer).run()
    return outcome._replace(stopped_by="time_limit") if timer.ran_out else outcome


@dataclass(frozen=True)
class _Task:
    hosts: Ints
    blocks: Ints
    max_moves: int | None
    work: float
    seed: int
    stands_for_all: bool


class _Rounds:
    """Each round deals the hosts into parts anew, searches each, and orders the whole."""

    def __init__(self, problem: Problem, rng: np.random.Generator, timer: Timer) -> None:
        self.problem, self.rng, self.timer = problem, rng, timer
        self.best = route_towards(problem, problem.home, timer.out_of_time)
        self.work_left = 0.0

    def run(self) -> Outcome:
        problem, placement = self.problem, self.best.end
        joined = join_partners(problem, problem.home)
        parts = alike_parts(problem, joined, self.rng)
        self.work_left = max(WORK * len(parts) ** GROWTH, 3 * ROUND_WORK * len(parts))
        if problem.max_moves is None or problem.moves_to(placement) < 0.8 * problem.max_moves:
            placement = self._round(joined, parts, self.work_left / 2 / len(parts), first=True)
        stalled = 0
        while self.work_left > 0 and stalled < STALL_ROUNDS and not self.timer.out_of_time():
            before = self.best.score
            placement = self._round(placement, linked_parts(problem, placement, self.rng), ROUND_WORK, first=False)
            stalled = 0 if self.best.score < before else stalled + 1
            if stalled > 1 or problem.max_moves is not None:
                placement = self.best.end
        return Outcome(self.best, "stall" if stalled >= STALL_ROUNDS else "work")

    def _round(self, placement: Ints, parts: list[Ints], work: float, first: bool) -> Ints:
        problem = self.problem
        spare = 0 if problem.max_moves is None else max(0, problem.max_moves - problem.moves_to(placement))
        wanted = placement.copy()
        for number, hosts in enumerate(parts):
            if self.timer.out_of_time():
                return placement
            blocks = blocks_of_part(problem, placement, hosts, self.rng)
            used = int(problem.size[blocks][placement[blocks] != problem.home[blocks]].sum())
            budget = None if problem.max_moves is None else used + (spare + number) // len(parts)
            task = _Task(hosts, blocks, budget, work, int(self.rng.integers(2**32)), first)
            wanted[blocks], spent = self._search_part(placement, task)
            self.work_left -= spent
            self.timer.report(
                f"searched {number + 1} of {len(parts)} parts; the best plan has {len(self.best.steps)} moves"
            )
        route = route_towards(problem, wanted, self.timer.out_of_time)
        self.work_left -= problem.blocks / 20
        self.best = min(self.best, route, key=lambda each: each.score)
        return route.end

    def _search_part(self, placement: Ints, task: _Task) -> tuple[Ints, float]:
        whole, unchanged = self.problem, placement[task.blocks]
        if not whole.movable[task.blocks].any() or len(task.blocks) > 5 * PART_BLOCKS or task.max_moves == 0:
            return unchanged, 1.0
        part = replace(whole.part(task.hosts, task.blocks, placement), max_moves=task.max_moves)
        if task.stands_for_all:
            # The other parts are about to even out as well, so their present imbalance says nothing.
            shares = [np.count_nonzero(each.scale) / each.count for each in part.balances]
            balances = zip(part.balances, shares, strict=True)
            part = replace(
                part, balances=[replace(b, factor=b.factor * s, rest=(0, 0.0, 0.0)) for b, s in balances if s]
            )
        start = np.searchsorted(task.hosts, unchanged)
        improver = Improver(part, np.random.default_rng(task.seed), self.timer, Tuning())
        Evolution(improver, task.work).run(start)
        hard, cost = score_population(part, start[None])
        if not task.stands_for_all and improver.best.score >= Score(hard.item(), cost.item()):
            return unchanged, improver.work
        end = improver.best.end
        return np.where(end < len(task.hosts), np.append(task.hosts, 0)[end], whole.home[task.blocks]), improver.work
