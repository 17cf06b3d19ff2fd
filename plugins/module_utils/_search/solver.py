"""Picks the search that suits a problem's size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .exhaustive import best_route, is_tiny
from .genetic.memetic import Evolution
from .large.partition import is_small
from .large.rounds import Rounds
from .local.improver import Improver
from .model.bounds import Bounds
from .model.effort import Effort
from .model.problem import Problem, Score
from .model.walk import Route, Walk

# In iterations of local search on a cloud of 30 hosts and 250 servers.
WORK = 2400


class Outcome(NamedTuple):
    route: Route
    stopped_by: str
    generations: int = 0  # rounds, in a cloud that is searched in parts
    history: Sequence[Score] = ()  # the best at the start, and after each generation


def solve(problem: Problem, bounds: Bounds, seed: int, effort: Effort) -> Outcome:
    def is_unbeatable(route: Route) -> bool:
        return not route.score.breaches_soft_groups and bounds.are_met(route.end, route.score.cost)

    if is_unbeatable(staying := Walk(problem).route()) or not problem.movable.any() or not problem.budget.all():
        return Outcome(staying, "bound")
    rng, work = np.random.default_rng(seed), WORK * effort.factor
    if not is_small(problem):
        rounds = Rounds(problem, rng, effort.timer, effort.workers)
        stopped_by = rounds.run(work, is_unbeatable)
        return Outcome(rounds.best, stopped_by, rounds.count, rounds.history)
    if is_tiny(problem):
        return Outcome(best_route(problem), "bound")
    evolution = Evolution(Improver(problem, rng, effort.timer), work, is_unbeatable)
    stopped_by = evolution.run(problem.home)
    return Outcome(evolution.improver.best, stopped_by, evolution.generations, evolution.history)
