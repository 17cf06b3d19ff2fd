"""Improves the end state of a whole cloud by single moves and swaps, without tables of all its blocks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..model.effort import work_of
from ..model.problem import Floats, Ints, Problem
from ..model.walk import placed
from ..ordering.descent import Descent

_BULK_POWER = 0.85
_LEAST_BULK = 0.1
_MOST_PARTNERS = 1000
_WORTH_ANOTHER_PASS = 0.0005  # as a share of the cost


def settled(
    problem: Problem, placement: Ints, work: float, out_of_time: Callable[[], bool], *, by_bulk: bool = False
) -> tuple[Ints, float]:
    """A better end state, and the work done. Swaps end when `work` is done.

    The largest gain is usually that of the largest block, though smaller ones might even out more resources at once.
    So `by_bulk` takes first the moves that gain most for their size.
    """
    descent = Descent(walk := placed(problem, placement), out_of_time, redirects=True)
    if by_bulk:
        bulk = np.sum([each.factor * each.top_scale * each.load for each in problem.balances], axis=0)
        descent.outlay = np.maximum(bulk / max(bulk.mean(), 1e-9), _LEAST_BULK) ** _BULK_POWER
    descent.run()
    while problem.balances and descent.costs.work < work:
        before = walk.score.cost
        if _Swaps(descent).run(work):
            descent.run()
        if before - walk.score.cost <= _WORTH_ANOTHER_PASS * before:
            break
    return np.array(walk.where, dtype=np.int64), descent.costs.work


class _Swaps:
    """Two hosts can even out one resource by a swap, and keep the others as they are."""

    def __init__(self, descent: Descent) -> None:
        self.descent, self.walk, self.problem, self.costs = descent, descent.walk, descent.problem, descent.costs
        self.offered = [self._offered(host) for host in range(self.problem.hosts)]

    def _offered(self, host: int) -> Ints:
        blocks = self.descent.examples([host])
        return blocks[~self.problem.bound[blocks]]

    def run(self, work: float) -> bool:
        """Returns whether it made any."""
        swapped = False
        for host in np.argsort(-np.square(self._gaps()).sum(axis=0), kind="stable").tolist():
            while (
                len(self.offered[host])
                and self.costs.work < work
                and not self.descent.is_over()
                and self._swap_from(host)
            ):
                swapped = True
        return swapped

    def _gaps(self) -> Floats:
        """balance x host: how far the host is from the mean of its pool, weighed by what that costs."""
        rows = [
            (levels - np.array(each.means)[each.balance.pool]) * each.balance.slope(each.squares) ** 0.5
            for each, levels in zip(self.walk.balances, self.costs.levels, strict=True)
        ]
        return np.array(rows)

    def _partners(self, host: int) -> Ints:
        """Blocks of the hosts that are off in the most opposite way."""
        hosts, gaps = self.costs.hosts_near(host)[0], self._gaps()
        found, count = [np.zeros(0, dtype=np.int64)], 0
        for other in hosts[np.argsort(gaps[:, host] @ gaps[:, hosts], kind="stable")].tolist():
            if other != host and count < _MOST_PARTNERS:
                found.append(self.offered[other])
                count += len(found[-1])
        return np.concatenate(found)

    def _swap_from(self, host: int) -> bool:
        own, others = self.offered[host], self._partners(host)
        if not len(others) or (costs := self._net_costs(host, own, others)).min() >= 0:
            return False
        row, column = divmod(int(costs.argmin()), len(others))
        pair, there = (own.item(row), others.item(column)), self.walk.where[others.item(column)]
        if not (self._try(*pair) or self._try(*pair[::-1])):
            return False
        self.offered[host], self.offered[there] = self._offered(host), self._offered(there)
        return True

    def _net_costs(self, host: int, own: Ints, others: Ints) -> Floats:
        """own x others; infinite unless both fit afterwards, and one of them fits at once."""
        problem, there, own = self.problem, self.costs.where[others], own[:, None]
        costs = self._site_cost(own, there) - self._site_cost(own, np.array(host))
        costs += self._site_cost(others, np.array(host)) - self._site_cost(others, there)
        self.costs.work += work_of(costs.size * (2 + len(problem.balances)), 2)
        for running, levels in zip(self.walk.balances, self.costs.levels, strict=True):
            balance, scale = running.balance, running.balance.scale
            gaps, share = levels - np.array(running.means)[balance.pool], 1 / balance.sizes[balance.pool]
            curve, rise = scale**2 * (1 - share), 2 * scale * gaps
            shared = 2 * scale[host] * scale[there] * share[host] * (balance.pool[there] == balance.pool[host])
            flow = (balance.load[own] - balance.load[others]).astype(np.float64)
            squares = flow * (flow * (curve[host] + curve[there] + shared) + (rise[there] - rise[host]))
            costs += balance.costs(squares + running.squares) - running.cost
        is_open = problem.allowed[problem.kind[own], there] & problem.allowed[problem.kind[others], host]
        own_fits, others_fit = np.ones_like(is_open), np.ones(len(others), dtype=bool)
        for demand, free in zip(problem.demand, self.costs.free, strict=True):
            is_open &= (demand[own] <= free[there] + demand[others]) & (demand[others] <= free[host] + demand[own])
            own_fits &= demand[own] <= free[there]
            others_fit &= demand[others] <= free[host]
        return np.where(is_open & (own_fits | others_fit), costs, np.inf)

    def _site_cost(self, blocks: Ints, hosts: Ints) -> Floats:
        problem = self.problem
        price = problem.price[blocks] * (problem.home[blocks] != hosts)
        return np.asarray(price + problem.sites.cost[problem.sites.row[blocks], hosts] if problem.sites else price)

    def _try(self, first: int, second: int) -> bool:
        walk, descent, made = self.walk, self.descent, list[tuple[int, int]]()
        before = walk.score
        for block, target in (first, walk.where[second]), (second, walk.where[first]):
            if descent.can_go(block) and walk.admits(block, target):
                made.append((block, walk.where[block]))
                descent.make(block, target)
        if len(made) == 2 and (walk.hard, walk.score.cost + 1e-6) < before:
            return True
        for block, source in reversed(made):
            descent.make(block, source)
        return False
