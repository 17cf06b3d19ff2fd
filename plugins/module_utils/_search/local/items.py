"""The dense tables on which local search works, for a problem of a few hundred blocks."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..model.problem import SOFT_BREACH, VIOLATION, Floats, Ints, Problem

Singles = NDArray[np.float32]

FORBIDDEN = np.float32(1e9)
RULE_WEIGHT = 5.0
_MANY_FOES = 10
_SOFT_STAKE = 1 / 64  # of a pair in a soft group, beside a broken rule


def tempered(costs: NDArray[np.number]) -> Singles:
    """In the same order, but never as heavy as a hard rule. Small ones are unchanged."""
    size = np.abs(costs)
    eased = 2 + (RULE_WEIGHT - 2.5) * np.tanh(np.log(np.maximum(size, 2) / 2) / 3)
    return np.asarray(np.sign(costs) * np.where(size > 2, eased, size), dtype=np.float32)


def joined_blocks(problem: Problem, placement: Ints) -> Ints:
    """An item number for each block. Blocks of one family on one host share theirs, and so stay together."""
    key = np.where(problem.family >= 0, -1 - (problem.family * problem.hosts + placement), np.arange(problem.blocks))
    first_with_key: dict[int, int] = {}
    return np.array([first_with_key.setdefault(each, len(first_with_key)) for each in key.tolist()], dtype=np.int64)


class Items:
    """After the real items comes one vacancy for each host, so that a plain move is a swap with a vacancy.

    Prices are in mean moves. Quotas, other limits and balances are alike here: each is a row of `load`, in that order.
    """

    def __init__(self, problem: Problem, item_of: Ints) -> None:
        self.problem, self.item_of = problem, item_of
        self.real = int(item_of.max()) + 1
        self.count = self.real + problem.hosts
        self.every = np.arange(self.count)
        self.unit = float(problem.price.sum() / problem.size.sum())

        away = problem.home != np.arange(problem.hosts)[:, None]
        closed = away & ~problem.allowed[problem.kind].T
        self.arrives = self._summed(away) > 0  # host x item
        spend = [self._summed(away * each) for each in problem.spend]
        self.spend = np.moveaxis(np.array(spend, dtype=np.int64).reshape(-1, problem.hosts, self.count), 0, 2)
        self.overdraft: list[float] = problem.spend.mean(axis=1).tolist()
        self.price: Singles = self._summed(away * problem.price / self.unit).astype(np.float32)
        every_block = np.arange(problem.blocks)
        broken, lesser = np.divmod(problem.misplaced(every_block, np.arange(problem.hosts)[:, None]), VIOLATION)
        self.misplaced = self._summed(broken + lesser / SOFT_BREACH * _SOFT_STAKE)
        self.has_misplaced = bool(broken[problem.home, every_block].any() or lesser.any())
        self.closed = self._summed(closed) > 0
        self.movable = np.flatnonzero(np.count_nonzero(~self.closed[:, : self.real], axis=0) > 1)

        quotas, limits = problem.all_quota_rows
        demand = np.vstack([quotas, problem.demand])
        capacity = np.vstack([limits, problem.capacity])
        binding = demand.sum(axis=1) > capacity[:, ~problem.drained].min(axis=1, initial=np.iinfo(np.int64).max)
        self.capacity = capacity[binding]
        self.limits, self.quotas = len(self.capacity), int(binding[: len(quotas)].sum())
        self.load = self._summed(np.vstack([demand[binding], *(balance.load for balance in problem.balances)]))
        self.single_load: Singles = self.load.astype(np.float32)
        self.counted = np.vstack([np.ones_like(self.capacity), *(each.scale for each in problem.balances)]) > 0
        self._is_limit = np.arange(len(self.load))[:, None] < self.limits
        self.typical = np.maximum(self.load.sum(axis=1), 1) / np.maximum(np.count_nonzero(self.load, axis=1), 1)
        shapes, shape_of = np.unique(self.load, axis=1, return_inverse=True)
        self.shapes: Singles = shapes.astype(np.float32)[:, :, None]
        self.shape_of = shape_of.ravel()
        self.member_shapes, self.member_quotas = np.nonzero(shapes[: self.quotas].T)

        edges, pairs = problem.edges, np.zeros((self.count, self.count))
        np.add.at(
            pairs, (item_of[edges.one], item_of[edges.other]), edges.apart - edges.together + edges.soft * _SOFT_STAKE
        )
        pairs = pairs + pairs.T
        np.fill_diagonal(pairs, 0)
        # Two items that each shun many are hard to separate, so they go first and the rest make way.
        foes = np.count_nonzero(pairs > 0.5, axis=1)
        hardness = np.maximum(1, np.minimum.outer(foes, foes) / _MANY_FOES)
        self.base_weights: Singles = (np.sign(pairs) * np.maximum(np.abs(pairs), 0.5) * hardness).astype(
            np.float32
        )  # below zero for partners
        self.one, self.other = np.nonzero(np.triu(pairs))
        self.stake = np.abs(pairs[self.one, self.other])
        self.shuns = pairs[self.one, self.other] > 0
        self.forbids = pairs[self.one, self.other] > 0.5

        self.site_pull: Singles = np.zeros_like(self.price)
        if problem.sites:
            site_costs = self._summed(problem.sites.cost[problem.sites.row].T) / self.unit
            self.site_pull = tempered(site_costs - site_costs.min(axis=0))
        if problem.pairing:
            pulls, (one, other, cost) = np.zeros_like(pairs), problem.pairing.pairs
            np.add.at(pulls, (item_of[one], item_of[other]), cost / self.unit)
            np.fill_diagonal(pulls, 0)
            self.base_weights += tempered(pulls + pulls.T) / np.float32(RULE_WEIGHT)

    def preference_cost(self, host: Ints) -> float:
        problem, placement = self.problem, host[self.item_of]
        cost = float(problem.sites.cost[problem.sites.row, placement].sum()) if problem.sites else 0.0
        if problem.pairing:
            one, other, costs = problem.pairing.pairs
            cost += float((placement[one] == placement[other]) @ costs) + problem.pairing.if_all_apart
        return cost

    def discontent(self, host: Ints) -> Ints:
        """The items with a preference that is not met."""
        found = [np.flatnonzero(self.site_pull[host, self.every] > 1)]
        if self.problem.pairing:
            placement, (one, other, costs) = host[self.item_of], self.problem.pairing.pairs
            unmet = (placement[one] == placement[other]) == (costs > 0)
            found += [self.item_of[one[unmet]], self.item_of[other[unmet]]]
        return np.concatenate(found)

    def by_row(self, for_limits: float, for_balances: float) -> Floats:
        return np.where(self._is_limit, for_limits, for_balances)

    def _summed(self, by_block: NDArray[np.generic]) -> NDArray[np.int64]:
        by_item = np.zeros((self.count, len(by_block)), dtype=np.result_type(by_block, np.int64))
        np.add.at(by_item, self.item_of, by_block.T)
        return np.ascontiguousarray(by_item.T)

    def hosts_of(self, placement: Ints) -> Ints:
        hosts = np.arange(-self.real, self.problem.hosts)
        hosts[self.item_of] = placement
        return hosts
