"""What no plan can beat, whatever the budget."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, islice

import numpy as np

from .problem import Balance, Floats, Ints, Problem
from .walk import Room, blocks_by_host

_HALVINGS = 48
_MOST_PARTNERS = 64


def least_deviation(problem: Problem, balance: Balance) -> float:
    """The deviation if load were a fluid, poured over the pinned load of each region's hosts."""
    counted = balance.scale > 0
    if not counted.any():
        return 0.0
    scale, regions = balance.scale[counted], problem.region.max() + 1
    region = problem.region[counted]
    floor = (balance.base + np.bincount(problem.home, balance.load * ~problem.movable, problem.hosts))[counted]
    fluid = np.bincount(problem.home, balance.load * problem.movable, problem.hosts)
    least = np.bincount(region, floor + fluid[counted], regions)
    # Load on a closed host may join the rest, or stay.
    most = least + np.bincount(problem.region[~counted], fluid[~counted], regions)
    top = float(most.max() * scale.max()) + 1

    def poured(mean: float) -> Floats:
        def loads(pull: Floats) -> Floats:
            return np.asarray(np.maximum(floor, mean / scale + pull[region] / scale**2))

        wanted = np.clip(np.bincount(region, loads(np.zeros(regions)), regions), least, most)
        reach = np.full(regions, top * float(scale.max()))
        return loads(
            _root(
                lambda pull: np.asarray(np.bincount(region, loads(pull), regions) - wanted, dtype=np.float64),
                -reach,
                reach,
            )
        )

    if balance.grain and np.array_equal(least, most):
        loads = poured(0.0)
        spill = loads / balance.grain % 1  # whole servers cannot share this out
        variance = float((loads.var() + (spill * (1 - spill)).mean() * balance.grain**2) * scale[0] ** 2)
    else:
        mean = _root(lambda mean: mean - (poured(mean.item()) * scale).mean(), np.zeros(1), np.full(1, top))
        variance = float((poured(mean.item()) * scale).var())
    return float(variance**0.5)


def _root(rising: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        above = rising(middle) > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return low


def least_repair_moves(problem: Problem, placement: Ints) -> int:
    """The fewest migrations that could mend every violation in which some server can move.

    Each violation says that some of a set of blocks must move. No block's migrations are counted twice.
    """
    unclaimed = np.where(problem.movable, problem.size, 0).tolist()
    total = 0
    for blocks, needed in _demands(problem, placement):
        if needed > 0 and (share := min(unclaimed[block] for block in blocks)):
            total += share * needed
            for block in blocks:
                unclaimed[block] -= share
    return total


def _demands(problem: Problem, placement: Ints) -> Iterator[tuple[list[int], int]]:
    """Sets of movable blocks, and how many of each must move; the strongest claims come first."""
    movable, affinity_class = problem.movable.tolist(), problem.plain.affinity_class
    rooms = [Room(problem, host, each) for host, each in enumerate(blocks_by_host(problem, placement.tolist()))]

    def at_most(blocks: list[int], staying: int) -> tuple[list[int], int]:
        loose = [block for block in blocks if movable[block]]
        return loose, min(len(loose), len(blocks) - staying)

    for block in np.flatnonzero(problem.misplaced(np.arange(problem.blocks), placement)).tolist():
        yield at_most([block], 0)
    for family in problem.families.values():
        # Even in a large family, each block is paired with some others.
        for one, other in islice(combinations(family, 2), _MOST_PARTNERS * len(family)):
            if (
                placement[one] != placement[other]
                and problem.affinity.between(affinity_class[one], affinity_class[other])[1]
            ):
                yield at_most([one, other], 1)
    for room in rooms:
        foes = {block: set(found) for block in room.blocks if (found := room.foes(block))}
        for block in sorted(foes, key=lambda each: len(foes[each])):
            clique = [block]
            for other in sorted(foes[block]):
                if foes[other].issuperset(clique):
                    clique.append(other)
            yield at_most(clique, 1)
        yield from (at_most([one, other], 1) for one in foes for other in sorted(foes[one]) if one < other)
        loose = [block for block in room.blocks if movable[block]]
        for resource, free in enumerate(room.free):
            if free < 0:
                largest_first = np.sort(problem.demand[resource, loose])[::-1].cumsum()
                yield loose, min(len(loose), int(np.searchsorted(largest_first, -free)) + 1)
        for quota in {quota for block in room.blocks for quota in problem.quotas[block]}:
            members = [block for block in room.blocks if quota in problem.quotas[block]]
            heaviest = max(problem.quotas[block].count(quota) for block in members)
            excess = sum(problem.quotas[block].count(quota) for block in members) - problem.quota_limits[quota]
            yield at_most(members, len(members) + excess // -heaviest)


class Bounds:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.deviations = {balance.name: least_deviation(problem, balance) for balance in problem.balances}
        self.repair_moves = least_repair_moves(problem, problem.home)
        imbalance = sum(balance.factor * self.deviations[balance.name] for balance in problem.balances)
        cheapest = float((problem.price / problem.size).min(initial=np.inf, where=problem.movable))
        self._cost = imbalance + cheapest * max(1, self.repair_moves)

    def are_met(self, end: Ints, cost: float) -> bool:
        """Whether no plan with a move in it can do better."""
        return cost <= self._cost * (1 + 1e-9) and not least_repair_moves(self._problem, end)
