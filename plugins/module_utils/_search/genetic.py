"""The memetic algorithm. PyGAD drives the generations; every child is improved by local search."""

from __future__ import annotations

from typing import Any

import numpy as np
import pygad

from .fitness import score_population
from .improver import Improver
from .operators import clear_a_host, inherit_hosts, join_partners, send_home
from .problem import VIOLATION, Floats, Ints

SURVIVORS = 4
CHILDREN = 2
STALL_GENERATIONS = 12
ITER = 200
PCROSS = 0.6
PCLEAR = 0.3


class Evolution:
    def __init__(self, improver: Improver, work: float) -> None:
        self.improver, self.work = improver, work
        self.problem, self.rng = improver.problem, improver.rng
        self.iterations = int(np.clip(self.problem.blocks, 20, ITER))
        self.stalled = 0
        self.last_best = improver.best.score
        self.stopped_by = "work"

    def run(self, start: Ints) -> None:
        """Leaves the best plan in `improver.best`."""
        population = [self.improver.route(start).end]
        while len(population) < SURVIVORS + CHILDREN and not self._spent():
            population.append(self._founder(start, len(population)))
        if self._spent():
            return
        pygad.GA(
            num_generations=1_000_000,
            initial_population=np.array(population),
            gene_type=np.int64,
            fitness_func=self._fitness,
            fitness_batch_size=len(population),
            num_parents_mating=SURVIVORS,
            parent_selection_type="sss",
            keep_elitism=SURVIVORS,
            crossover_type=self._crossover,
            mutation_type=self._mutation,
            on_generation=self._on_generation,
            random_seed=int(self.rng.integers(2**32)),
            suppress_warnings=True,
        ).run()

    def _spent(self) -> bool:
        return self.improver.work >= self.work or self.improver.timer.out_of_time()

    def _founder(self, start: Ints, number: int) -> Ints:
        joined = join_partners(self.problem, start)
        budget = self.problem.max_moves
        if number == SURVIVORS or (budget is not None and self.problem.moves_to(joined) > budget):
            joined = start
        return self.improver.improve(joined, self.iterations).end

    def _fitness(self, ga: Any, placements: Ints, indices: Any) -> Floats:
        problem = self.problem
        hard, cost = score_population(problem, placements)
        for row, placement in enumerate(placements):
            steps = self.improver.route(placement).steps
            cost[row] += (
                problem.price[[step.block for step in steps]].sum() - problem.price[placement != problem.home].sum()
            )
        dearest = self.improver.route(problem.home).score.cost + 4 * problem.price.sum() + 1
        return np.asarray(-(hard / VIOLATION * 1e4 * dearest + cost))

    def _crossover(self, parents: Ints, shape: tuple[int, int], ga: Any) -> Ints:
        children = []
        for _ in range(shape[0]):
            one, other = parents[self.rng.choice(len(parents), 2, replace=False)]
            children.append(inherit_hosts(self.problem, one, other, self.rng) if self.rng.random() < PCROSS else one)
        return np.array(children)

    def _mutation(self, children: Ints, ga: Any) -> Ints:
        known = {each.tobytes() for each in ga.population}
        improved = []
        for child in children:
            held = None
            if child.tobytes() in known:
                if self.rng.random() < PCLEAR:
                    child, held = clear_a_host(self.problem, child, self.rng)
                if held is None:
                    child = send_home(self.problem, child, self.rng)
            if held is None and self.rng.random() < 0.8:
                child = join_partners(self.problem, child)
            end = self.improver.improve(child, self.iterations, held).end
            # A twin would crowd out variety, so the starting placement, which never survives, stands in for it.
            improved.append(self.problem.home if end.tobytes() in known else end)
            known.add(end.tobytes())
        return np.array(improved)

    def _on_generation(self, ga: Any) -> str | None:
        best = self.improver.best.score
        self.stalled = 0 if best < self.last_best else self.stalled + 1
        self.last_best = best
        if self.stalled >= STALL_GENERATIONS:
            self.stopped_by = "stall"
        return "stop" if self.stalled >= STALL_GENERATIONS or self._spent() else None
