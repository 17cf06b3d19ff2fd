"""Runs the search that the policy asks for, and settles its result."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .._checking.replay import Replay
from .._model.errors import InputError
from .._policy.context import Context
from .._search.genetic.classic import classic_route
from .._search.model.bounds import Bounds, least_repair_moves
from .._search.model.effort import Effort
from .._search.model.problem import NO_PARKING, Problem
from .._search.model.result import SearchResult
from .._search.model.walk import Route, Step, Walk
from .._search.ordering.descent import descend
from .._search.ordering.routes import completed
from .._search.solver import Solver
from .compile.blocks import numbered
from .compile.compiler import compile_problem

MAX_CLASSIC_SERVERS = 5_000
_FURTHER_SEARCHES = 3


class Searcher:
    """Searches the compiled problem, or any variant of it with the same hosts and blocks."""

    def __init__(self, context: Context, seed: int, effort: Effort, solver: Solver) -> None:
        self.context, self.seed, self.effort, self._solver = context, seed, effort, solver
        self.compiled = compile_problem(context)
        self._bounds = Bounds(self.compiled.problem)

    def bounds(self, problem: Problem) -> Bounds:
        return self._bounds if problem is self.compiled.problem else Bounds(problem)

    def cloud_after(self, steps: Iterable[Step]) -> Replay:
        cloud = Replay(self.context)
        for move in self.compiled.moves(self.context, steps):
            cloud.apply(move)
        return cloud

    def solve(self, problem: Problem) -> SearchResult:
        return self._solver(problem, self.bounds(problem), self.seed, self.effort)

    def search(self, problem: Problem) -> SearchResult:
        policy, timer = self.context.policy, self.effort.timer
        if policy.algorithm == "classic" and problem.movable.any():
            if len(self.context.servers) > MAX_CLASSIC_SERVERS:
                raise InputError(f"algorithm: classic is limited to {MAX_CLASSIC_SERVERS:,} servers. Use memetic.")
            route, history = classic_route(problem, policy.classic, self.seed, timer)
            return SearchResult(problem, route, "work", len(history) - 1, history)
        found = self._worthwhile(problem)
        # In a full cloud, the moves made can open ways that were hidden. The next run must not be the one to find them.
        for _ in range(_FURTHER_SEARCHES):
            route = found.route
            if found.stopped_by == "bound" or not route.steps or not least_repair_moves(problem, route.end):
                break
            if timer.out_of_time() or (further := self._searched_again(problem, route)) is route:
                break
            found = found.amended(further)
        return found

    def _searched_again(self, problem: Problem, route: Route) -> Route:
        """The route, continued by a search from its end."""
        context, hosts, walk = self.context, self.compiled.hosts, Walk(problem, route.steps)
        if not walk.left.all():
            return route
        block_of = {server.id: number for number, block in enumerate(self.compiled.blocks) for server in block}
        servers = (replace(s, host=hosts[walk.where[block_of[s.id]]].name) for s in context.snapshot.servers)
        onward = compile_problem(replace(context, snapshot=replace(context.snapshot, servers=tuple(servers))))
        parts = [list(dict.fromkeys(block_of[server.id] for server in block)) for block in onward.blocks]
        steps = self._worthwhile(_as_a_sequel(onward.problem, walk, parts)).route.steps
        for joined, _, target in steps:
            for block in parts[joined]:
                walk.move(block, target)
        return completed(walk, self.effort.timer.out_of_time) if steps else route

    def _worthwhile(self, problem: Problem) -> SearchResult:
        """Where no rule is repaired and no single move pays, a chain of moves must earn `min_gain` twice over.

        Every plan ends where no single move pays. Without this margin, the next night's search could find a chain
        that this one narrowly missed, and servers would never settle.
        """
        found, walk = self.solve(problem), Walk(problem)
        route = found.route
        moves = sum(problem.plain.size[step.block] for step in route.steps)
        if route.score.hard < 0 or walk.score.cost - route.score.cost >= self.compiled.threshold * moves:
            return found
        descend(walk, lambda: bool(walk.steps))
        return found if walk.steps else found.amended(walk.route())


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
    direct = [(first.home_class[blocks] == NO_PARKING).any() for blocks in parts]
    source_class = np.where(direct, NO_PARKING, onward.home_class)
    return replace(
        onward if first.has_soft_costs else onward.only_rules(),
        kind=numbered(keys),
        allowed=np.array(rows),
        home_class=source_class,
        capacity=first.capacity,
        budget=walk.left.copy(),
    )
