"""Keeps a plan within each project's number of moves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ..._search.model.problem import NO_PARKING, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Walk
from ..._search.ordering.priority import best_first
from ..._search.ordering.routes import pruned
from ..compile.compiler import Compiled

_LENIENT_TRIES = 2


def rationed(
    compiled: Compiled,
    problem: Problem,
    found: SearchResult,
    limits: Mapping[str | None, int],
    *,
    by_host: bool,
    tries: int,
) -> Problem | None:
    """If a project went over, the problem in which it keeps its most valuable movers and the rest of it is pinned.

    With `by_host`, the goal gains nothing until all of a host's movers have left.
    """
    moves = Counter(server.project_id for step in found.route.steps for server in compiled.blocks[step.block])
    if not (over := {project for project, count in moves.items() if count > limits.get(project, count)}):
        return None
    movers = _by_worth(problem, found, by_host)
    return _pinned(compiled, problem, movers, limits, over if tries <= _LENIENT_TRIES else limits)


def _by_worth(problem: Problem, found: SearchResult, by_host: bool) -> list[list[int]]:
    """Sets of movers that are of use only together. To `found`, a goal is a rule, so the true rules are put first."""
    rules = problem.only_rules()
    repairing = [step.block for step in best_first(rules, pruned(Walk(rules, found.route.steps)).steps)]
    movers = list(dict.fromkeys([*repairing, *(step.block for step in best_first(found.problem, found.route.steps))]))
    leaving, first = defaultdict(list), set(repairing)
    for block in movers:
        if by_host and block not in first:
            leaving[problem.home.item(block)].append(block)
    together = sorted(leaving.values(), key=lambda blocks: problem.size[blocks].sum())
    return [*([block] for block in repairing), *together, *([block] for block in movers)]


def _pinned(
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
