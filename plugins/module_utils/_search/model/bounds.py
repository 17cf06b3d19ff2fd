"""What no plan can beat, whatever the budget."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import combinations, islice

import numpy as np

from .balance import Balance
from .problem import VIOLATION, Floats, Ints, Mask, Problem
from .tallies import UNLIMITED, Spreads
from .walk import Route, placed

_HALVINGS = 48
_MOST_PARTNERS = 64
_EDGES = ((partial(np.min, initial=UNLIMITED), UNLIMITED), (partial(np.max, initial=-1), -1))


def least_deviation(problem: Problem, balance: Balance, movable: Mask | None = None) -> float:
    """The deviation if load were a fluid, poured over the load in each pool that is not `movable`."""
    counted, movable = balance.scale > 0, problem.movable if movable is None else movable
    if not counted.any():
        return 0.0
    scale, pool, pools = balance.scale[counted], balance.pool[counted], len(balance.sizes)
    floor = (balance.base + np.bincount(problem.home, balance.load * ~movable, problem.hosts))[counted]
    # Load that can reach another pool, or is on a host that is in none, may end anywhere.
    first, last = (edge(np.where(problem.allowed, balance.pool, none), axis=1) for edge, none in _EDGES)
    own = balance.pool[problem.home]
    loose = problem.movable & ((first[problem.kind] < own) | (last[problem.kind] > own))
    least = np.bincount(pool, floor, pools) + np.bincount(own, balance.load * (movable & ~loose), pools)
    most = least + balance.load[movable & loose].sum()
    top = np.full(pools, float(most.max() * scale.max()) + 1)

    def by_pool(amounts: Floats) -> Floats:
        return np.bincount(pool, amounts, pools).astype(np.float64)

    def poured(means: Floats) -> Floats:
        at_mean, give = means[pool] / scale, scale**-2

        def loads(pull: Floats) -> Floats:
            return np.asarray(np.maximum(floor, at_mean + pull[pool] * give))

        wanted, reach = np.clip(by_pool(loads(np.zeros(pools))), least, most), top * float(scale.max())
        return loads(_root(lambda pull: by_pool(loads(pull)) - wanted, -reach, reach))

    if balance.grain and np.array_equal(least, most):
        loads = poured(np.zeros(pools))
        spill = loads / balance.grain % 1  # whole servers cannot share this out
        squares = float((spill * (1 - spill)).sum() * (balance.grain * scale[0]) ** 2)
    else:
        means = _root(lambda means: means - by_pool(poured(means) * scale) / balance.sizes, np.zeros(pools), top)
        loads, squares = poured(means), 0.0
    gaps = loads * scale - (by_pool(loads * scale) / balance.sizes)[pool]
    return float(((gaps @ gaps + squares) / balance.count) ** 0.5)


def _root(rising: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        above = rising(middle) > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return low


def least_repair_moves(problem: Problem, placement: Ints) -> int:
    """The fewest migrations that could fix every violation in which some server can move."""
    return round(_least_paid(problem, _demands(problem, placement), problem.size))


def _least_paid(problem: Problem, demands: Iterable[tuple[list[int], int]], price: Ints | Floats) -> float:
    """Each violation says that some of a set of blocks must move. No block's price is counted twice."""
    claimed: dict[int, float] = defaultdict(float)
    total = 0.0
    for blocks, needed in demands:
        if needed > 0 and (share := min(price.item(block) - claimed[block] for block in blocks)):
            total += share * needed
            for block in blocks:
                claimed[block] += share
    return total


def _demands(problem: Problem, placement: Ints) -> Iterator[tuple[list[int], int]]:
    """Sets of movable blocks, and how many of each must move; the strongest claims come first."""
    movable, affinity_class = problem.movable.tolist(), problem.plain.affinity_class
    rooms = placed(problem, placement).rooms

    def at_most(blocks: list[int], staying: int) -> tuple[list[int], int]:
        loose = [block for block in blocks if movable[block]]
        return loose, min(len(loose), len(blocks) - staying)

    for block in np.flatnonzero(problem.misplaced(np.arange(problem.blocks), placement) >= VIOLATION).tolist():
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
        foes = {block: set(found) for block in room.ruled if (found := room.foes(block))}
        for block in sorted(foes, key=lambda each: len(foes[each])):
            clique = [block]
            for other in sorted(foes[block]):
                if foes[other].issuperset(clique):
                    clique.append(other)
            yield at_most(clique, 1)
        yield from (at_most([one, other], 1) for one in foes for other in sorted(foes[one]) if one < other)
        for resource, free in enumerate(room.free):
            if free < 0:
                loose = [block for block in room.blocks if movable[block]]
                largest_first = np.sort(problem.demand[resource, loose])[::-1].cumsum()
                yield loose, min(len(loose), int(np.searchsorted(largest_first, -free)) + 1)
        for quota in {quota for block in room.blocks for quota in problem.quotas[block]}:
            members = [block for block in room.blocks if quota in problem.quotas[block]]
            heaviest = max(problem.quotas[block].count(quota) for block in members)
            excess = sum(problem.quotas[block].count(quota) for block in members) - problem.quota_limits[quota]
            yield at_most(members, len(members) + excess // -heaviest)
    if problem.spreads:
        yield from _demands_of_domains(problem, problem.spreads, placement)


def _demands_of_domains(problem: Problem, spreads: Spreads, placement: Ints) -> Iterator[tuple[list[int], int]]:
    counts = spreads.counts(placement)
    for group in np.flatnonzero((spreads.amiss(placement) > 0) & (spreads.weight == 0)).tolist():
        blocks, _, servers = spreads.entries[:, (spreads.entries[1] == group) & problem.movable[spreads.entries[0]]]
        cells, heaviest = spreads.cells(np.array(group), placement[blocks]), servers.max(initial=1)
        for cell in np.unique(spreads.cells(np.array(group), np.arange(problem.hosts))).tolist():
            for movers, amiss in (
                (blocks[cells == cell], counts[cell] - spreads.most[cell]),
                (blocks[cells != cell], spreads.least[cell] - counts[cell]),
            ):
                yield movers.tolist(), min(len(movers), int(-(-amiss // heaviest)))


def shares_with_soft_peers(problem: Problem, blocks: Mask) -> bool:
    """Whether one of these blocks would, at the start, be better off without another on its host."""
    affinity, affinity_class = problem.affinity, problem.plain.affinity_class
    for host in np.unique(problem.home[blocks & (problem.affinity_class > 0)]).tolist():
        ruled = problem.at_home[host][1]
        classes = [affinity_class[block] for block in ruled]
        for one, other in affinity.related(classes):
            if one != other and blocks[ruled[one]] and affinity.between(classes[one], classes[other])[2] > 0:
                return True
    return False


class Bounds:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    @cached_property
    def deviations(self) -> dict[str, float]:
        return {balance.name: least_deviation(self._problem, balance) for balance in self._problem.balances}

    @cached_property
    def _demands(self) -> list[tuple[list[int], int]]:
        return list(_demands(self._problem, self._problem.home))

    @property
    def repair_moves(self) -> int:
        return round(_least_paid(self._problem, self._demands, self._problem.size))

    @cached_property
    def _cost(self) -> float:
        """Of any plan that has a move, and fixes all that a move might fix."""
        problem = self._problem
        if shares_with_soft_peers(problem, problem.movable):
            return -np.inf
        imbalance = sum(balance.factor * self.deviations[balance.name] for balance in problem.balances)
        cheapest = float((problem.price / problem.size).min(initial=np.inf, where=problem.movable))
        return imbalance + max(cheapest * max(1, self.repair_moves), _least_paid(problem, self._demands, problem.price))

    def are_met(self, route: Route) -> bool:
        """Whether no plan can do better."""
        if route.score.breaches_soft_groups or route.score.cost > self._cost * (1 + 1e-9):
            return False
        return not (least_repair_moves(self._problem, route.end) if route.steps else self.repair_moves)
