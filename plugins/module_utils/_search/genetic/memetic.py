"""The memetic algorithm: a few good plans breed, and local search improves every child."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..local.improver import Improver
from ..model.effort import work_of
from ..model.fitness import score_population
from ..model.problem import VIOLATION, Floats, Ints
from ..model.walk import Route
from .driver import evolve
from .operators import clear_a_host, inherit_hosts, join_partners, keep_shared_moves, send_home

SURVIVORS = 3
CHILDREN = 2
STALL_GENERATIONS = 10
ITERATIONS = (30, 130)  # of local search on each founder: one for each block, within these
CHILD_ITERATIONS_SHARE = 0.6
CROSSOVER_SHARE = 0.35
CLEARING_SHARE = 0.85
SHARED_MOVES_SHARE = 0.6
JOINING_SHARE = 0.8
PATIENT_SHARE = 0.4


class Evolution:
    """`run` leaves the best plan in `improver.best`."""

    def __init__(
        self, improver: Improver, work: float, is_unbeatable: Callable[[Route], bool], quiet: bool = False
    ) -> None:
        self.report = (lambda line: None) if quiet else improver.timer.report
        self.improver, self.work, self.is_unbeatable = improver, work, is_unbeatable
        self.problem, self.rng = improver.problem, improver.rng
        # With measured load each block has a shape of its own, and an iteration takes much more work.
        problem = self.problem
        cells = (
            len({*zip(*(each.load.tolist() for each in problem.balances), strict=True)})
            * problem.blocks
            * len(problem.balances)
        )
        self.iterations = int(np.clip(min(problem.blocks, 4 * work / work_of(cells)), *ITERATIONS))
        self.generations = 0
        self._improved_in = 0
        self.history = [improver.best.score]
        self._parents = self.problem.home[None]
        self._known: set[bytes] = set()

    def run(self, start: Ints) -> str:
        """Returns why it stopped."""
        population = [self.improver.route(start).end]
        while len(population) < SURVIVORS + CHILDREN and not self._reason_to_stop():
            joined = join_partners(self.problem, start)
            # One founder leaves partners apart, since joining some may be impossible.
            apart = len(population) == SURVIVORS + 1 or not self.problem.affords(joined)
            population.append(self.improver.improve(start if apart else joined, self.iterations).end)
        if not self._reason_to_stop():
            self._known = {each.tobytes() for each in population}
            evolve(
                np.array(population),
                self._fitness,
                self._goes_on,
                generations=1_000_000,
                parents=SURVIVORS,
                elite=SURVIVORS,
                selection="sss",
                crossover=self._crossover,
                mutation=self._mutation,
                seed=int(self.rng.integers(2**32)),
            )
        return self._reason_to_stop() or "work"

    def _reason_to_stop(self) -> str | None:
        if self.is_unbeatable(self.improver.best):
            return "bound"
        if self.generations - self._improved_in >= STALL_GENERATIONS:
            return "stall"
        return "work" if self.improver.work >= self.work or self.improver.timer.out_of_time() else None

    def _goes_on(self, population: Ints) -> bool:
        self.generations += 1
        self.report(f"generation {self.generations}; best cost {self.improver.best.score.cost:.0f}")
        self._known = {each.tobytes() for each in population}
        if self.improver.best.score < self.history[-1]:
            self._improved_in = self.generations
        self.history.append(self.improver.best.score)
        return not self._reason_to_stop()

    def _fitness(self, placements: Ints) -> Floats:
        """The score of the plan that would run: that of its end, and the price of any parking."""
        problem = self.problem
        hard, cost = score_population(problem, placements)
        cost -= ((placements != problem.home) * problem.price).sum(axis=1)
        cost += [problem.price[[step.block for step in self.improver.route(each).steps]].sum() for each in placements]
        beyond_any_cost = 1e4 * (self.improver.doing_nothing.score.cost + problem.price.sum())
        return np.asarray(-(hard / VIOLATION * beyond_any_cost + cost))

    def _crossover(self, parents: Ints, count: int) -> Ints:
        children = []
        self._parents = parents
        for _ in range(count):
            one, other = parents[self.rng.choice(len(parents), 2, replace=False)]
            crossed = self.rng.random() < CROSSOVER_SHARE
            children.append(inherit_hosts(self.problem, one, other, self.rng) if crossed else one)
        return np.array(children)

    def _mutation(self, children: Ints) -> Ints:
        improved = []
        for child in children:
            end = self.problem.home if self._reason_to_stop() else self._mutated(child).end
            # A twin would crowd out variety, so the starting placement, which never survives, stands in for it.
            improved.append(self.problem.home if end.tobytes() in self._known else end)
            self._known.add(end.tobytes())
        return np.array(improved)

    def _mutated(self, child: Ints) -> Route:
        problem, rng, improver = self.problem, self.rng, self.improver
        # What no parent moves is seldom worth moving, and local search would otherwise undo all that was inherited.
        improve = partial(
            improver.improve,
            iterations=int(self.iterations * CHILD_ITERATIONS_SHARE),
            settled=(self._parents == problem.home).all(axis=0),
        )
        if child.tobytes() in self._known:
            if rng.random() < CLEARING_SHARE and (cleared := clear_a_host(problem, child, rng)):
                return improve(cleared[0], held=cleared[1])
            shared = keep_shared_moves(problem, child, self._parents[rng.integers(len(self._parents))])
            child = (
                shared
                if rng.random() < SHARED_MOVES_SHARE and (shared != child).any()
                else send_home(problem, child, rng)
            )
        if improver.leaves_violations and rng.random() < PATIENT_SHARE:
            return improve(child, patient=True)
        joined = join_partners(problem, child)
        joins = not improver.leaves_violations or rng.random() < JOINING_SHARE
        return improve(joined if joins and problem.affords(joined) else child)
