"""Picks the search that suits a problem's size."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .exhaustive import best_route, is_tiny
from .genetic.memetic import Evolution
from .large.partition import is_small
from .large.rounds import Rounds
from .local.improver import Improver
from .model.active import ActivePart
from .model.bounds import Bounds
from .model.effort import Effort
from .model.problem import Problem, Score
from .model.result import SearchResult
from .model.walk import Route, Walk

# In iterations of local search on a cloud of 30 hosts and 250 servers.
WORK = 2400

Solver = Callable[[Problem, int, Effort], SearchResult]


def solve(problem: Problem, seed: int, effort: Effort, *, exhaustive: bool = True) -> SearchResult:
    """With `exhaustive`, a tiny problem is solved by trying every placement."""
    if not problem.movable.any() or not problem.budget.all():
        return SearchResult(problem, Walk(problem).route(), "bound", proven=True)
    active = ActivePart(problem)
    return active.result(_solve(active.problem, seed, effort, exhaustive))


def _solve(problem: Problem, seed: int, effort: Effort, exhaustive: bool) -> SearchResult:
    def result(route: Route, stopped_by: str, generations: int = 0, history: Sequence[Score] = ()) -> SearchResult:
        return SearchResult(problem, route, stopped_by, generations, history, proven=stopped_by == "bound")

    is_unbeatable = Bounds(problem).are_met
    if is_unbeatable(staying := Walk(problem).route()):
        return result(staying, "bound")
    rng, work = np.random.default_rng(seed), WORK * effort.factor
    if not is_small(problem):
        rounds = Rounds(problem, rng, effort.timer, effort.workers)
        stopped_by = rounds.run(work, is_unbeatable)
        return result(rounds.best, stopped_by, rounds.count, rounds.history)
    if exhaustive and is_tiny(problem) and (route := best_route(problem)):
        return result(route, "bound")
    evolution = Evolution(Improver(problem, rng, effort.timer), work, is_unbeatable)
    stopped_by = evolution.run(problem.home if problem.start is None else problem.start)
    return result(evolution.improver.best, stopped_by, evolution.generations, evolution.history)
