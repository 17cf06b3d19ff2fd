"""Prices the moves of many blocks to every host of their region at once."""

from __future__ import annotations

import numpy as np

from ..model.effort import work_of
from ..model.problem import Floats, Ints
from ..model.walk import Walk

_FEW_HOSTS = 64


class MoveCosts:
    """Tell it of each move with `update`."""

    def __init__(self, walk: Walk) -> None:
        problem = self.problem = walk.problem
        self.walk, self.where = walk, np.array(walk.where, dtype=np.int64)
        self.region = problem.region if problem.hosts > _FEW_HOSTS else np.zeros_like(problem.region)
        self.work = 0.0
        self._hosts: dict[int, tuple[Ints, Ints]] = {}
        self.free = np.array([room.free for room in walk.rooms]).T.copy()
        self.levels = [np.array(each.levels) for each in walk.balances]

    def update(self, block: int, source: int, target: int) -> None:
        self.where[block] = target
        for host in source, target:
            self.free[:, host] = self.walk.rooms[host].free
            for levels, running in zip(self.levels, self.walk.balances, strict=True):
                levels[host] = running.levels[host]

    def hosts_near(self, host: int) -> tuple[Ints, Ints]:
        """The hosts of its region, and by host of the cloud its place among them, or -1."""
        if (region := self.region.item(host)) not in self._hosts:
            inside = self.region == region
            self._hosts[region] = np.flatnonzero(inside), np.where(inside, inside.cumsum() - 1, -1)
        return self._hosts[region]

    def of(self, blocks: Ints) -> Floats:
        """block x host of their region: what a move would add to the cost, before its price. Infinite if it cannot be.

        It knows nothing of quotas, domains, or the pairs that cost something. A partner's host may be closed wrongly.
        """
        problem, source = self.problem, self.where[blocks]
        hosts, place = self.hosts_near(source.item(0))
        costs = np.zeros((len(blocks), len(hosts)))
        self.work += work_of(costs.size * (1 + len(self.levels)))
        for running, levels in zip(self.walk.balances, self.levels, strict=True):
            balance = running.balance
            gaps, share = levels - np.array(running.means)[balance.pool], 1 / balance.sizes[balance.pool]
            load, scale = balance.load[blocks], balance.scale[hosts]
            fall = load * balance.scale[source]
            left = running.squares + fall * (fall * (1 - share[source]) - 2 * gaps[source])
            # The squares after a move are a sum of products of a figure of the block and one of the target.
            pools = np.unique(balance.pool[source])[:, None]
            of_blocks = [left, load * load, 2 * load, *(2 * load * fall * (balance.pool[source] == pools))]
            of_hosts = [np.ones(len(hosts)), scale**2 * (1 - share[hosts]), scale * gaps[hosts]]
            of_hosts += [*(scale * share[hosts] * (balance.pool[hosts] == pools))]
            costs += balance.costs(np.array(of_blocks).T @ np.array(of_hosts))
        costs -= sum([running.cost for running in self.walk.balances])
        if sites := problem.sites:
            rows = sites.row[blocks]
            costs += sites.cost.take(rows, axis=0).take(hosts, axis=1) - sites.cost[rows, source, None]
        if problem.pairing:
            self._add_pairs(costs, blocks.tolist(), place)
        is_open = problem.allowed.take(problem.kind[blocks], axis=0)
        for row, affinity_class in zip(is_open, problem.affinity_class[blocks].tolist(), strict=True):
            for foes in problem.foes[affinity_class]:
                row[self.where[foes]] = False
        is_open = is_open.take(hosts, axis=1)
        for demand, free in zip(problem.demand[:, blocks], np.maximum(self.free[:, hosts], 0), strict=True):
            if demand.max() > free.min():
                is_open &= demand[:, None] <= free
        is_open[np.arange(len(blocks)), place[source]] = False
        return np.where(is_open, costs, np.inf)

    def _add_pairs(self, costs: Floats, blocks: list[int], place: Ints) -> None:
        walk, pairing = self.walk, self.problem.pairing
        for row, block in enumerate(blocks):
            if pairing and pairing.links[block]:
                if at_source := walk.pair_cost(block, walk.where[block]):
                    costs[row] -= at_source
                for host in {walk.where[friend] for friend in pairing.friends[block]}:
                    if (column := place.item(host)) >= 0:
                        costs[row, column] += walk.pair_cost(block, host)
