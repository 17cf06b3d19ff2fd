"""Keeps a plan within each project's number of moves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from ..._search.model.outcome import Pursuit
from ..._search.model.problem import NO_PARKING, Problem
from ..._search.model.walk import Walk
from ..._search.ordering.priority import best_first
from ..._search.ordering.routes import pruned
from ..compile.compiler import Compiled

_LENIENT_ROUNDS = 2


def within_limits(
    compiled: Compiled, limits: Mapping[str | None, int], pursue: Callable[[Problem], Pursuit], *, by_host: bool
) -> Pursuit:
    """A project that goes over keeps its most valuable movers, the rest of it is pinned, and the search runs again.

    With `by_host`, the goal gains nothing until all of a host's movers have left.
    """
    problem, rounds = compiled.problem, 0
    while True:
        found = pursue(problem)
        moves = Counter(server.project_id for step in found.route.steps for server in compiled.blocks[step.block])
        if not (over := {project for project, count in moves.items() if count > limits.get(project, count)}):
            return found
        movers = _by_worth(problem, found, by_host)
        problem = _rationed(compiled, problem, movers, limits, over if rounds < _LENIENT_ROUNDS else limits)
        rounds += 1


def _by_worth(problem: Problem, found: Pursuit, by_host: bool) -> list[list[int]]:
    """Sets of movers that are of use only together. To `found`, a goal is a rule, so the true rules are put first."""
    rules = problem.only_rules()
    mending = [step.block for step in best_first(rules, pruned(Walk(rules, found.route.steps)).steps)]
    movers = list(dict.fromkeys([*mending, *(step.block for step in best_first(found.problem, found.route.steps))]))
    leaving, first = defaultdict(list), set(mending)
    for block in movers:
        if by_host and block not in first:
            leaving[problem.home.item(block)].append(block)
    together = sorted(leaving.values(), key=lambda blocks: problem.size[blocks].sum())
    return [*([block] for block in mending), *together, *([block] for block in movers)]


def _rationed(
    compiled: Compiled,
    problem: Problem,
    movers: list[list[int]],
    limits: Mapping[str | None, int],
    projects: Collection[str | None],
) -> Problem:
    """In these projects no more servers can move than the limit, and each only once."""
    left = Counter({project: limits[project] for project in projects})
    pinned = np.array([any(s.project_id in projects for s in block) for block in compiled.blocks], dtype=bool)
    source_class = np.where(pinned, NO_PARKING, problem.home_class)
    for blocks in (*movers, *([block] for block in np.flatnonzero(problem.movable).tolist())):
        servers = (server for block in blocks if pinned[block] for server in compiled.blocks[block])
        shares = Counter(server.project_id for server in servers if server.project_id in projects)
        if all(share <= left[project] for project, share in shares.items()):
            left.subtract(shares)
            pinned[blocks] = False
    return replace(problem.narrowed(pinned), home_class=source_class)
