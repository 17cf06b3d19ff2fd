"""Blocks that must move together, and the tables of a few hosts on which packing works."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..local.items import Singles, joined_blocks
from ..model.problem import Floats, Ints, Mask, Problem, by_host
from ..model.tallies import DomainCounts
from ..model.walk import blocks_by_host


def bundle_numbers(problem: Problem, placement: Ints) -> Ints:
    """Blocks share a number if they share a host and a rule or a soft group would have them stay together."""
    numbers, affinity_class = joined_blocks(problem, placement), problem.plain.affinity_class
    for blocks in blocks_by_host(problem, placement.tolist()):
        ruled = [block for block in blocks if affinity_class[block]]
        for one, other in sorted(problem.affinity.related([affinity_class[block] for block in ruled])):
            apart, together, soft = problem.affinity.between(affinity_class[ruled[one]], affinity_class[ruled[other]])
            if not apart and (together or soft < 0):
                numbers[numbers == numbers[ruled[other]]] = numbers[ruled[one]]
    return numbers


@dataclass(frozen=True)
class Neighbourhood:
    """Some hosts and the bundles on them, here called items. Those that have foes come first.

    One more host, last, stands for the rest of the cloud. No item can enter it.
    """

    hosts: Ints
    blocks: Ints
    item_of: Ints  # by position in `blocks`
    block_home: Ints  # likewise
    host: Ints  # by item
    home: Ints
    load: Ints  # row x item: the resources, and then the quotas
    capacity: Ints  # row x host
    resources: int
    site: Singles  # host x item: the cost of its being there, in mean moves; infinite where it may not be
    foes: Mask  # item x item, for the first items

    def with_placeholders(self, size: Ints, host: Ints, open_hosts: Mask) -> Neighbourhood:
        """Adds items of this size that move between the open hosts for nothing."""
        load = np.zeros((len(self.load), len(host)), dtype=np.int64)
        load[: self.resources] = size[:, None]
        site = np.full((len(self.site), len(host)), np.inf, dtype=np.float32)
        site[:-1][open_hosts] = 0
        site[host, np.arange(len(host))] = 0
        return replace(
            self,
            host=np.append(self.host, host),
            home=np.append(self.home, np.full(len(host), len(self.hosts))),
            load=np.hstack([self.load, load]),
            site=np.hstack([self.site, site]),
        )


def neighbourhood_of(problem: Problem, bundle: Ints, placement: Ints, hosts: Ints, cost: Floats) -> Neighbourhood:
    """What is wrong in `placement` counts as right in the neighbourhood, but cannot be made worse."""
    local = np.full(problem.hosts, len(hosts))
    local[hosts] = np.arange(len(hosts))
    blocks = np.flatnonzero(local[placement] < len(hosts))
    unruled = np.bincount(bundle, problem.affinity_class > 0)[bundle[blocks]] == 0
    blocks = blocks[np.lexsort((bundle[blocks], unruled))]
    is_first = np.diff(bundle[blocks], prepend=-1) != 0
    firsts, item_of = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    host, home = local[placement[blocks[firsts]]], local[problem.home[blocks]]

    quotas, limits = problem.quota_rows(blocks)
    load = np.add.reduceat(np.vstack([problem.demand[:, blocks], quotas]), firsts, axis=1)
    capacity = np.vstack([problem.capacity[:, hosts], limits[:, hosts]])
    used = by_host(host, load, len(hosts))
    takes = ~problem.drained[hosts] & (used <= capacity).all(axis=0)

    away = np.arange(len(hosts) + 1)[:, None] != home
    site = np.add.reduceat(away * (cost[blocks] / cost.mean()), firsts, axis=1).astype(np.float32)
    may_enter = np.zeros(site.shape, dtype=bool)
    allowed = _open_hosts(problem, placement, blocks, hosts)
    may_enter[:-1] = np.logical_and.reduceat(allowed, firsts, axis=1) & takes[:, None]
    may_enter[:-1] &= (load[:, None] <= capacity[:, :, None]).all(axis=0)
    foes, stuck = _foes(problem, blocks[: np.count_nonzero(~unruled)], firsts, host)
    may_enter[:, stuck] = False
    may_enter[host, np.arange(len(host))] = True
    site[~may_enter] = np.inf
    capacity = np.column_stack([np.maximum(capacity, used), np.full(len(load), 1 << 40)])
    return Neighbourhood(
        hosts, blocks, item_of, home, host, home[firsts], load, capacity, len(problem.demand), site, foes
    )


def _open_hosts(problem: Problem, placement: Ints, blocks: Ints, hosts: Ints) -> Mask:
    """host x block. Two blocks may each be offered the last place of a domain, or the last move of a project."""
    is_open = problem.allowed[:, hosts][problem.kind[blocks]].T
    if sites := problem.sites:
        is_open &= sites.hard[sites.row[blocks], placement[blocks]] >= sites.hard[np.ix_(sites.row[blocks], hosts)].T
    if limits := problem.allowances:
        is_open &= ~limits.held_back(placement != problem.home, np.arange(problem.blocks), problem.blocks)[blocks]
    if spreads := problem.spreads:
        domains = DomainCounts(spreads, placement)
        for column, block in enumerate(blocks.tolist()):
            if spreads.shares[block]:
                broken, costs = domains.changes(block, placement.item(block), hosts)
                is_open[:, column] &= (costs <= 0) & (broken <= 0)
    return np.asarray(is_open)


def _foes(problem: Problem, blocks: Ints, firsts: Ints, host: Ints) -> tuple[Mask, Ints]:
    """Which items may not come together, and which must stay put because they are with a foe already."""
    firsts = firsts[firsts < len(blocks)]
    distinct, class_of = np.unique(problem.affinity_class[blocks], return_inverse=True)
    classes: list[int] = distinct.tolist()
    enmity = np.zeros((len(classes), len(classes)), dtype=np.int8)  # 2 under a rule, 1 in a soft group
    for one, other in [*problem.affinity.related(classes), *((each, each) for each in range(len(classes)))]:
        if one <= other and classes[one]:
            apart, _, soft = problem.affinity.between(classes[one], classes[other])
            enmity[one, other] = enmity[other, one] = 2 if apart else soft > 0
    pairs = np.maximum.reduceat(np.maximum.reduceat(enmity[np.ix_(class_of, class_of)], firsts), firsts, axis=1)
    beside = host[: len(firsts), None] == host[: len(firsts)]
    return (pairs > 0) & ~beside, np.flatnonzero(np.triu((pairs == 2) & beside, 1).any(axis=0))
