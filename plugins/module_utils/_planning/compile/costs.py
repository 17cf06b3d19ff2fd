"""The search's view of the balances, and of what a move must earn."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from ..._policy.context import Context
from ..._policy.costs.definition import BalanceCost, MoveCost, Weighted
from ..._policy.costs.weighting import costs_of
from ..._policy.filters.masks import FilterMasks
from ..._policy.pools import least_gain, typical_weight
from ..._search.model.balance import Balance
from ..._search.model.problem import Floats, Mask
from .blocks import Blocks, numbered

# So that no move is ever free, as a share of what a typical server weighs in the balance costs.
_LEAST_PRICE = 1e-6
# Whatever the policy weighs, a large disk or a paused guest makes a move dearer, by too little to be worth another.
_MOST_SURCHARGE = 0.05
_DISK_GB_FOR_HALF_OF_IT = 500


def balances(blocks: Blocks, costs: Iterable[Weighted[BalanceCost]], pools: Mapping[str, Hashable]) -> list[Balance]:
    hosts, found = blocks.context.shared(FilterMasks).hosts, []
    pool = numbered(pools.get(host.name) for host in hosts)
    for each in costs:
        capacity = np.array([each.shape.capacity(host) if host.name in pools else 0 for host in hosts], dtype=np.int64)
        if capacity.any():
            scale = np.where(capacity > 0, capacity[capacity > 0].mean() / np.maximum(capacity, 1), 0.0)
            load, base = blocks.sum_of(each.shape.of_server), np.array([each.shape.unlisted(host) for host in hosts])
            found.append(Balance.of(each.name, each.factor, load, base, scale / each.shape.unit, pool))
    return found


def policy_prices(blocks: Blocks) -> Floats:
    """By block: what the policy's costs charge for a move."""
    costs = costs_of(blocks.context, MoveCost)
    return sum((each.factor * blocks.sum_of(each.shape.price, float) for each in costs), np.zeros(len(blocks.members)))


def prices(context: Context, blocks: Blocks, movable: Mask) -> Floats:
    """What each block's move must earn: its costs, and never less than `min_gain` asks."""
    size = blocks.sum_of(lambda server: 1)
    each = policy_prices(blocks) / size
    least = max(least_gain(context), _LEAST_PRICE * (typical_weight(context) or 1.0))
    # Below that least, the policy's costs still tell which of two moves is better.
    lesser = np.minimum(each, least)
    each = np.maximum(each, least) + _MOST_SURCHARGE * np.maximum(lesser - lesser.min(initial=least, where=movable), 0)
    disk = blocks.sum_of(lambda server: server.resources.get("DISK_GB", 0)) / size
    each *= 1 + _MOST_SURCHARGE * disk / (disk + _DISK_GB_FOR_HALF_OF_IT)
    paused = blocks.sum_of(lambda server: server.status == "PAUSED")
    dearest = each.max(initial=0.0, where=movable) * (1 + _MOST_SURCHARGE)
    return np.asarray(each * (size - paused) + np.maximum(dearest, each) * paused)
