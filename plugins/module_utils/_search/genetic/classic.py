"""The genetic algorithm as ECMWF published it: stock operators, a large population, and penalties for hard rules."""

from __future__ import annotations

import numpy as np

from ..._model.policy import ClassicSettings
from ..model.effort import Timer
from ..model.fitness import score_population
from ..model.problem import VIOLATION, Floats, Ints, Problem, Score
from ..model.walk import Route, Walk
from ..ordering.routes import pruned
from ..ordering.safe_steps import walk_towards
from .driver import evolve

VIOLATION_WEIGHT = 100_000
PARENT_SHARE = 0.05
MUTATED_GENES = 3
_CELLS_AT_ONCE = 1 << 22


def classic_route(problem: Problem, settings: ClassicSettings, seed: int, timer: Timer) -> tuple[Route, list[Score]]:
    """Returns the plan, and the best score met at the start and by each generation, before any ordering."""
    rng, genes = np.random.default_rng(seed), np.flatnonzero(problem.movable)
    history, mutated = [Walk(problem).score], min(MUTATED_GENES, len(genes))
    best = history[0]

    def placements(population: Ints) -> Ints:
        whole = np.tile(problem.home, (len(population), 1))
        whole[:, genes] = population
        return whole

    def fitness(population: Ints) -> Floats:
        nonlocal best
        whole = placements(population)
        hard, cost = score_population(problem, whole)
        moved = whole != problem.home
        broken = hard // VIOLATION + (moved & ~problem.allowed[problem.kind, whole]) @ problem.size
        broken += (moved @ problem.spend.T > problem.budget).sum(axis=1)
        fittest = np.lexsort((cost, broken))[0]
        best = min(best, Score(broken.item(fittest) * VIOLATION, cost.item(fittest)))
        return np.asarray(-(VIOLATION_WEIGHT * broken + cost))

    def goes_on(population: Ints) -> bool:
        history.append(best)
        timer.report(f"generation {len(history) - 1} of {settings.generations}")
        return not timer.out_of_time()

    if settings.first_population == "random":
        population = rng.integers(problem.hosts, size=(settings.population, len(genes)))
    else:
        population = rng.permuted(np.tile(problem.home[genes], (settings.population, 1)), axis=1)
        population[0] = problem.home[genes]
    batch = max(2, _CELLS_AT_ONCE // (problem.blocks + len(problem.edges.one)))
    population = evolve(
        population,
        fitness,
        goes_on,
        generations=settings.generations,
        parents=max(2, int(settings.population * PARENT_SHARE)),
        elite=1,
        selection=settings.selection,
        crossover=settings.crossover,
        mutation=settings.mutation,
        seed=seed,
        batch=batch,
        mutation_num_genes=(mutated, 1) if settings.mutation == "adaptive" else mutated,
        mutation_by_replacement=True,
        gene_space={"low": 0, "high": problem.hosts},
    )
    scores = np.concatenate([fitness(population[start:][:batch]) for start in range(0, len(population), batch)])
    return pruned(walk_towards(problem, placements(population)[scores.argmax()])).route(), history
