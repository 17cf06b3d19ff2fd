"""Runs the search that the policy asks for, and settles its result."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .._checking.replay import Replay
from .._model.errors import InputError
from .._policy.context import Context
from .._policy.pools import least_gain
from .._search.genetic.classic import classic_route
from .._search.model.bounds import least_repair_moves
from .._search.model.effort import Effort
from .._search.model.problem import Problem
from .._search.model.result import SearchResult
from .._search.model.walk import Route, Step, Walk
from .._search.ordering.descent import descend
from .._search.ordering.routes import completed
from .._search.packing.node_space import with_room_on_nodes
from .._search.solver import Solver
from .compile.compiler import compile_problem

MAX_CLASSIC_SERVERS = 5_000
_FURTHER_SEARCHES = 3


class Searcher:
    """Searches the compiled problem, or any variant of it with the same hosts and blocks."""

    def __init__(self, context: Context, seed: int, effort: Effort, solver: Solver) -> None:
        self.context, self.seed, self.effort, self._solver = context, seed, effort, solver
        self.compiled = compile_problem(context)

    def cloud_after(self, steps: Iterable[Step]) -> Replay:
        cloud = self.context.shared(Replay).copy()
        for move in self.compiled.moves(self.context, steps):
            cloud.apply(move)
        return cloud

    def solve(self, problem: Problem, share: float = 1.0) -> SearchResult:
        """With a `share` of the effort."""
        return self._solver(problem, self.seed, replace(self.effort, factor=self.effort.factor * share))

    def search(self, problem: Problem) -> SearchResult:
        policy, timer = self.context.policy, self.effort.timer
        if policy.algorithm == "classic" and problem.movable.any():
            if len(self.context.servers) > MAX_CLASSIC_SERVERS:
                raise InputError(f"algorithm: classic is limited to {MAX_CLASSIC_SERVERS:,} servers. Use memetic.")
            route, history = classic_route(problem, policy.classic, self.seed, timer)
            return SearchResult(problem, route, "work", len(history) - 1, history)
        found = self._worthwhile(problem)
        if problem.numa:
            found = found.amended(with_room_on_nodes(problem, found.route, self.effort))
        # In a full cloud, the moves made can open ways that were hidden. The next run must not be the one to find them.
        for _ in range(_FURTHER_SEARCHES):
            route = found.route
            if found.stopped_by == "bound" or not route.steps or timer.ran_out:
                break
            if not least_repair_moves(problem, route.end) or (further := self._searched_again(problem, route)) is route:
                break
            found = found.amended(further)
        return found

    def _searched_again(self, problem: Problem, route: Route) -> Route:
        """The route, continued by a search from its end."""
        steps = self._worthwhile(problem.after(route.steps)).route.steps
        return completed(Walk(problem, [*route.steps, *steps]), self.effort.timer.out_of_time) if steps else route

    def _worthwhile(self, problem: Problem) -> SearchResult:
        """Where no rule is repaired and no single move pays, a chain of moves must earn `min_gain` twice over.

        Every plan ends where no single move pays. Without this margin, the next night's search could find a chain
        that this one narrowly missed, and servers would never settle.
        """
        route = (found := self.solve(problem)).route
        if route.score.hard < 0 or not route.steps:
            return found
        walk = Walk(problem)
        moves = sum(problem.plain.size[step.block] for step in route.steps)
        if walk.score.cost - route.score.cost >= least_gain(self.context) * moves:
            return found
        descend(walk, lambda: bool(walk.steps))
        return found if walk.steps else found.amended(walk.route())
