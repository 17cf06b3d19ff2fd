"""Scores a whole population of placements at once."""

from __future__ import annotations

from collections import Counter

import numpy as np

from .problem import SOFT_BREACH, VIOLATION, Floats, Ints, Problem


def quota_demand(problem: Problem) -> tuple[Ints, Ints]:
    """The quotas that can be exceeded, as resources: demand (quota x block) and the limit of each."""
    members = Counter(quota for each in problem.quotas for quota in each)
    binding = sorted(quota for quota, count in members.items() if count > problem.quota_limits[quota])
    rows = {quota: row for row, quota in enumerate(binding)}
    demand = np.zeros((len(rows), problem.blocks), dtype=np.int64)
    for block, quotas in enumerate(problem.quotas):
        for quota in quotas:
            if quota in rows:
                demand[rows[quota], block] += 1
    return demand, np.array([problem.quota_limits[quota] for quota in binding], dtype=np.int64)


def score_population(problem: Problem, placements: Ints) -> tuple[Ints, Floats]:
    """`Score.hard` and `Score.cost` of each row, as if every block went straight to its host."""
    rows = np.vstack([problem.home, placements])
    slots = (rows + problem.hosts * np.arange(len(rows))[:, None]).ravel()

    def by_host(load: Ints) -> Ints:
        totals = np.bincount(slots, np.tile(load, len(rows)), len(rows) * problem.hosts)
        return totals.astype(np.int64).reshape(len(rows), problem.hosts)

    edges = problem.edges
    sharing = rows[:, edges.one] == rows[:, edges.other]
    misplaced = problem.misplaced(np.arange(problem.blocks), rows).sum(axis=1)
    hard = VIOLATION * (sharing @ (edges.apart - edges.together) + misplaced)
    if edges.soft.any():
        hard += SOFT_BREACH * (sharing @ edges.soft)
    for demand, capacity, weight in zip(problem.demand, problem.capacity, problem.excess_weight, strict=True):
        excess = np.maximum(by_host(demand) - capacity, 0)
        hard += VIOLATION * np.count_nonzero(excess, axis=1) + weight * excess.sum(axis=1)
    for demand, limit in zip(*quota_demand(problem), strict=True):
        hard += VIOLATION * np.maximum(by_host(demand) - limit, 0).sum(axis=1)

    cost = ((rows != problem.home) * problem.price).sum(axis=1)
    if problem.sites:
        cost += problem.sites.cost[problem.sites.row, rows].sum(axis=1)
    if problem.pairing:
        pairs = problem.pairing.pairs
        cost += (rows[:, pairs.one] == rows[:, pairs.other]) @ pairs.cost + problem.pairing.if_all_apart
    for balance in problem.balances:
        levels = (by_host(balance.load) + balance.base) * balance.scale
        total, squares = levels.sum(axis=1) + balance.rest[1], np.square(levels).sum(axis=1) + balance.rest[2]
        cost += balance.costs(total, squares)
    return hard[1:] - hard[0], cost[1:]
