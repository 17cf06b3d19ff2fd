"""Keeps a plan within each project's number of moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from .._search.priority import best_first
from .._search.problem import NO_PARKING, Problem
from .._search.pursuit import Pursuit
from .compiler import Compiled

_LENIENT_ROUNDS = 2


def within_limits(
    compiled: Compiled, limits: Mapping[str | None, int], problem: Problem, pursue: Callable[[Problem], Pursuit]
) -> Pursuit:
    """A project that goes over keeps its most valuable movers, the rest of it is pinned, and the search runs again."""
    rounds = 0
    while True:
        found = pursue(problem)
        moves = Counter(server.project_id for step in found.route.steps for server in compiled.blocks[step.block])
        if not (over := {project for project, count in moves.items() if count > limits.get(project, count)}):
            return found
        movers = [step.block for step in best_first(found.problem, found.route.steps)]
        problem = _rationed(compiled, problem, movers, limits, over if rounds < _LENIENT_ROUNDS else limits)
        rounds += 1


def _rationed(
    compiled: Compiled,
    problem: Problem,
    movers: list[int],
    limits: Mapping[str | None, int],
    projects: Collection[str | None],
) -> Problem:
    """In these projects no more servers can move than the limit, and each only once."""
    left = Counter({project: limits[project] for project in projects})
    pinned, footing = np.zeros(problem.blocks, dtype=bool), problem.home_footing.copy()
    for block in dict.fromkeys([*movers, *np.flatnonzero(problem.movable).tolist()]):
        if shares := Counter(s.project_id for s in compiled.blocks[block] if s.project_id in projects):
            footing[block] = NO_PARKING
            pinned[block] = any(left[project] < share for project, share in shares.items())
            if not pinned[block]:
                left.subtract(shares)
    return replace(problem.narrowed(pinned), home_footing=footing)
