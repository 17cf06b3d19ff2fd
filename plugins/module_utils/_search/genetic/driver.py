"""The only use of PyGAD, which drives the generations of both algorithms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pygad

from ..model.problem import Floats, Ints


def evolve(
    population: Ints,
    fitness: Callable[[Ints], Floats],
    goes_on: Callable[[Ints], bool],
    *,
    generations: int,
    parents: int,
    elite: int,
    selection: str,
    crossover: str | Callable[[Ints, int], Ints],
    mutation: str | Callable[[Ints], Ints],
    seed: int,
    batch: int | None = None,
    **stock_options: Any,
) -> Ints:
    """Returns the last population. An operator is ours, or the name of one of PyGAD's; higher fitness is better."""
    algorithm = pygad.GA(
        initial_population=population,
        gene_type=np.int64,
        num_generations=generations,
        fitness_func=lambda _, rows, indices: fitness(np.asarray(rows, dtype=np.int64)),
        fitness_batch_size=min(batch or len(population), len(population)),
        num_parents_mating=parents,
        parent_selection_type=selection,
        keep_elitism=elite,
        crossover_type=crossover if isinstance(crossover, str) else lambda rows, shape, _: crossover(rows, shape[0]),
        mutation_type=mutation if isinstance(mutation, str) else lambda rows, _: mutation(rows),
        on_generation=lambda running: None if goes_on(running.population) else "stop",
        random_seed=seed % 2**32,
        suppress_warnings=True,
        **stock_options,
    )
    algorithm.run()
    return np.asarray(algorithm.population, dtype=np.int64)
