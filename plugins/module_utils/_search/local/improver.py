"""Turns any placement into a good plan near it, and counts the work."""

from __future__ import annotations

import numpy as np

from ..model.bounds import least_repair_moves
from ..model.effort import Timer, work_of
from ..model.problem import Ints, Mask, Problem
from ..model.walk import Route, Walk
from ..ordering.routes import route_towards
from .items import Items, joined_blocks
from .penalties import Penalties
from .tabu import Tabu

# The blocks and steps of a route that take one unit of work.
_ROUTE_ITEMS_IN_A_UNIT = 20
_HOLD_ITERATIONS = 30
_TABLES_KEPT = 3


class Improver:
    def __init__(self, problem: Problem, rng: np.random.Generator, timer: Timer) -> None:
        self.problem, self.rng, self.timer = problem, rng, timer
        self.work = 0.0
        self.doing_nothing = self.best = Walk(problem).route()
        self._routes: dict[bytes, Route] = {}
        self._items: dict[bytes, Items] = {}
        self._mends_all: dict[int, bool] = {}
        self._latest: Penalties | None = None

    @property
    def leaves_violations(self) -> bool:
        """Whether the best plan leaves a violation in which some server can move."""
        if (hard := self.best.score.hard) not in self._mends_all:
            self._mends_all[hard] = not least_repair_moves(self.problem, self.best.end)
        return not self._mends_all[hard]

    def route(self, placement: Ints) -> Route:
        """The plan that would run for this placement."""
        key = placement.tobytes()
        if key not in self._routes:
            route = route_towards(self.problem, placement, self.timer.out_of_time)
            self.work += 2 + (self.problem.blocks + 2 * len(route.steps)) / _ROUTE_ITEMS_IN_A_UNIT
            known = self._routes.get(route.end.tobytes(), route)
            self._routes[key] = self._routes[route.end.tobytes()] = min(known, route, key=lambda each: each.score)
            self.best = min(self.best, route, key=lambda each: each.score)
        return self._routes[key]

    def improve(
        self,
        placement: Ints,
        iterations: int,
        *,
        held: int | None = None,
        settled: Mask | None = None,
        patient: bool = False,
    ) -> Route:
        """A `held` block stays put at first, and `settled` ones are dearer to move.

        A `patient` search puts up with the violations that it finds.
        """
        tabu = self.local_search(placement)
        if held is not None:
            tabu.hold(tabu.items.item_of.item(held), min(_HOLD_ITERATIONS, iterations // 4))
        if settled is not None:
            tabu.penalties.anchor(settled)
        if patient:
            tabu.penalties.excuse(tabu.broken_pairs())
        return self.advance(tabu, iterations) or self.route(placement)

    def local_search(self, placement: Ints) -> Tabu:
        item_of = joined_blocks(self.problem, placement)
        key = item_of.tobytes()
        self._items[key] = self._items.pop(key) if key in self._items else Items(self.problem, item_of)
        if len(self._items) > _TABLES_KEPT:
            del self._items[next(iter(self._items))]
        tabu = Tabu(self._items[key], placement, self.rng)
        if self._latest:
            tabu.penalties.learn_from(self._latest)
        self._latest = tabu.penalties
        return tabu

    def advance(self, tabu: Tabu, iterations: int) -> Route | None:
        """The best plan among the placements that local search now meets; none if all were over budget."""
        cells = tabu.cells
        found = tabu.run(iterations, self.timer.out_of_time)
        self.work += work_of(tabu.cells - cells, iterations)
        routes = []
        for each in found:
            routes.append(route := self.route(each))
            if np.array_equal(route.end, each) and len(route.steps) == np.count_nonzero(each != self.problem.home):
                break  # it needs no parking, so the lesser ones cannot beat it
        return min(routes, key=lambda each: each.score, default=None)
