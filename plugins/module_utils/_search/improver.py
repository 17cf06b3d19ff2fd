"""Turns any placement into a good plan near it, and counts the work."""

from __future__ import annotations

import numpy as np

from .effort import Timer
from .items import Items, joined_blocks
from .problem import Ints, Problem
from .routes import route_towards
from .tabu import Tabu, Tuning
from .walk import Route

# The fixed cost of one iteration, in the cells of its table that take as long.
_ITERATION_CELLS = 40_000
_REFERENCE_CELLS = 68_000
_HOLD_ITERATIONS = 30


class Improver:
    """`work` is in iterations on a cloud of 30 hosts and 250 servers."""

    def __init__(self, problem: Problem, rng: np.random.Generator, timer: Timer, tuning: Tuning) -> None:
        self.problem, self.rng, self.timer, self.tuning = problem, rng, timer, tuning
        self.work = 0.0
        self.best = Route([], problem.home, route_towards(problem, problem.home, lambda: True).score)
        self._routes: dict[bytes, Route] = {}
        self._items: dict[bytes, Items] = {}

    def route(self, placement: Ints) -> Route:
        """The plan that would run for this placement."""
        key = placement.tobytes()
        if key not in self._routes:
            route = route_towards(self.problem, placement, self.timer.out_of_time)
            self.work += 2 + len(route.steps) / 4
            known = self._routes.setdefault(route.end.tobytes(), route)
            self._routes[key] = self._routes[route.end.tobytes()] = min(known, route, key=lambda each: each.score)
            self.best = min(self.best, route, key=lambda each: each.score)
        return self._routes[key]

    def improve(self, placement: Ints, iterations: int, held: int | None = None, patient: bool = False) -> Route:
        item_of = joined_blocks(self.problem, placement)
        if (key := item_of.tobytes()) not in self._items:
            self._items = {**dict(list(self._items.items())[-2:]), key: Items(self.problem, item_of)}
        tabu = Tabu(self._items[key], placement, self.rng, self.tuning, patient)
        if held is not None:
            tabu.hold(item_of[held], min(_HOLD_ITERATIONS, iterations // 4))
        found = tabu.run(iterations, self.timer.out_of_time) or [placement]
        self.work += (tabu.cells + iterations * _ITERATION_CELLS) / _REFERENCE_CELLS
        routes = []
        for each in found:
            routes.append(self.route(each))
            if np.array_equal(routes[-1].end, each) and len(routes[-1].steps) == np.count_nonzero(
                each != self.problem.home
            ):
                break  # it needs no parking, so the lesser ones cannot beat it
        return min(routes, key=lambda each: each.score)
