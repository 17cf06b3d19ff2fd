"""Runs the search that the policy asks for, and settles its result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._model.errors import InputError
from .._policy.facts import Facts
from .._search.bounds import Bounds, least_repair_moves
from .._search.classic import classic_route
from .._search.descent import descend
from .._search.effort import Effort
from .._search.problem import NO_PARKING, Problem
from .._search.routes import completed
from .._search.solver import Outcome, solve
from .._search.walk import Route, Walk
from .blocks import numbered
from .compiler import Compiled, compile_problem

MAX_CLASSIC_SERVERS = 5_000
_FURTHER_SEARCHES = 3


def search(facts: Facts, compiled: Compiled, bounds: Bounds, seed: int, effort: Effort) -> Outcome:
    problem = compiled.problem
    if facts.policy.algorithm == "classic" and problem.movable.any():
        if len(facts.servers) > MAX_CLASSIC_SERVERS:
            raise InputError(f"algorithm: classic is limited to {MAX_CLASSIC_SERVERS:,} servers. Use memetic.")
        route, generations = classic_route(problem, facts.policy.classic, seed, effort.timer)
        return Outcome(route, "work", generations)
    outcome = _worthwhile(compiled, solve(problem, bounds, seed, effort))
    # In a full cloud, the moves made can open ways that were hidden. The next run must not be the one to find them.
    for _ in range(_FURTHER_SEARCHES):
        route = outcome.route
        if outcome.stopped_by == "bound" or not route.steps or not least_repair_moves(problem, route.end):
            break
        if effort.timer.out_of_time() or (further := _searched_again(facts, compiled, route, seed, effort)) is route:
            break
        outcome = outcome._replace(route=further)
    return outcome


def _searched_again(facts: Facts, compiled: Compiled, route: Route, seed: int, effort: Effort) -> Route:
    """The route, continued by a search from its end."""
    walk = Walk(compiled.problem, route.steps)
    if not walk.left.all():
        return route
    block_of = {server.id: number for number, block in enumerate(compiled.blocks) for server in block}
    servers = (replace(s, host=compiled.hosts[walk.where[block_of[s.id]]].name) for s in facts.snapshot.servers)
    onward = compile_problem(Facts(replace(facts.snapshot, servers=tuple(servers)), facts.policy))
    parts = [list(dict.fromkeys(block_of[server.id] for server in block)) for block in onward.blocks]
    onward = replace(onward, problem=_as_a_sequel(onward.problem, walk, parts))
    steps = _worthwhile(onward, solve(onward.problem, Bounds(onward.problem), seed, effort)).route.steps
    for joined, _, target in steps:
        for block in parts[joined]:
            walk.move(block, target)
    return completed(walk, effort.timer.out_of_time) if steps else route


def _as_a_sequel(onward: Problem, walk: Walk, parts: list[list[int]]) -> Problem:
    """Allows only what the first problem allows too. `parts` gives the first problem's blocks within each block."""
    first = walk.problem
    keys = [
        (kind, *(first.kind.item(b) if first.can_leave(b, walk.where[b]) else -1 for b in blocks))
        for kind, blocks in zip(onward.kind.tolist(), parts, strict=True)
    ]
    rows = [
        onward.allowed[kind] & (-1 not in kinds and first.allowed[list(kinds)].all(axis=0))
        for kind, *kinds in dict.fromkeys(keys)
    ]
    direct = [(first.home_footing[blocks] == NO_PARKING).any() for blocks in parts]
    footing = np.where(direct, NO_PARKING, onward.home_footing)
    return replace(onward, kind=numbered(keys), allowed=np.array(rows), home_footing=footing, budget=walk.left.copy())


def _worthwhile(compiled: Compiled, outcome: Outcome) -> Outcome:
    """Where no rule is mended and no single move pays, a chain of moves must earn `min_gain` twice over.

    Every plan ends where no single move pays. Without this margin, the next night's search could find a chain
    that this one narrowly missed, and servers would never settle.
    """
    route, walk = outcome.route, Walk(compiled.problem)
    moves = sum(len(compiled.blocks[step.block]) for step in route.steps)
    if route.score.hard < 0 or walk.score.cost - route.score.cost >= compiled.threshold * moves:
        return outcome
    descend(walk, lambda: bool(walk.steps))
    return outcome if walk.steps else outcome._replace(route=walk.route())
