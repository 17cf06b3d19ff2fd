"""Scores a whole population of placements at once."""

from __future__ import annotations

import numpy as np

from .problem import SOFT_BREACH, VIOLATION, Floats, Ints, Problem


def population_usage(problem: Problem, placements: Ints, loads: Ints) -> Ints:
    """row x placement x host: `by_host` for many placements at once."""
    count = len(placements)
    slots = (placements + problem.hosts * np.arange(count)[:, None]).ravel()
    sums = (np.bincount(slots, np.tile(row, count), count * problem.hosts) for row in loads)
    return np.array([each.astype(np.int64) for each in sums]).reshape(len(loads), count, problem.hosts)


def score_population(problem: Problem, placements: Ints) -> tuple[Ints, Floats]:
    """`Score.hard` and `Score.cost` of each row, as if every block went straight to its host."""
    rows = np.vstack([problem.home, placements])
    edges = problem.edges
    sharing = rows[:, edges.one] == rows[:, edges.other]
    misplaced = problem.misplaced(np.arange(problem.blocks), rows).sum(axis=1)
    hard = VIOLATION * (sharing @ (edges.apart - edges.together)) + misplaced
    if edges.soft.any():
        hard += SOFT_BREACH * (sharing @ edges.soft)
    excess = np.maximum(population_usage(problem, rows, problem.demand) - problem.capacity[:, None], 0)
    hard += VIOLATION * np.count_nonzero(excess, axis=(0, 2)) + problem.excess_weight @ excess.sum(axis=2)
    members, limits = problem.all_quota_rows
    for row, limit in zip(members, limits, strict=True):
        hard += VIOLATION * np.maximum(population_usage(problem, rows, row[None])[0] - limit, 0).sum(axis=1)

    cost = ((rows != problem.home) * problem.price).sum(axis=1)
    if problem.sites:
        cost += problem.sites.cost[problem.sites.row, rows].sum(axis=1)
    if problem.pairing:
        pairs = problem.pairing.pairs
        cost += (rows[:, pairs.one] == rows[:, pairs.other]) @ pairs.cost + problem.pairing.if_all_apart
    for balance in problem.balances:
        levels = (population_usage(problem, rows, balance.load[None])[0] + balance.base) * balance.scale
        cost += balance.costs(balance.squares_of_each(levels))
    if tallies := problem.tallies:
        amiss = tallies.amiss(rows)
        hard += VIOLATION * (amiss @ (tallies.weight == 0))
        cost += amiss @ tallies.weight
    return hard[1:] - hard[0], cost[1:]
