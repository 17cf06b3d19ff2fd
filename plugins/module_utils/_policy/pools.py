"""The pools of hosts that can exchange servers, and what a policy asks of each. Hosts are compared only within one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from .context import NOWHERE, Context
from .costs.definition import BalanceCost
from .costs.weighting import costs_of
from .filters.definition import Filter
from .filters.masks import FilterMasks, HostSet, connected
from .filters.policy import PLUGIN_FILTER


def is_lasting(each: Filter) -> bool:
    """Whether the filter says the same when the plan is checked later, with no load and few verdicts."""
    return not each.measures and each is not PLUGIN_FILTER


def pools_of(context: Context) -> dict[str, int]:
    """A number for each host that takes servers and is not alone in its pool. Take it from `Context.shared`.

    A way that leads in one direction only, as to a newer CPU, counts if it leads to a host that is no fuller.
    """
    masks, reach = context.shared(FilterMasks), defaultdict[str, HostSet](int)
    for host, needs in {(each.host, masks.needs_at_home[each.id]) for each in context.everyone}:
        if host in context.in_scope or host == NOWHERE.name:
            reach[host] |= masks.open_to(needs, is_lasting)
    takers = [host.name for host in masks.hosts if context.takes_servers(host)]
    sources: dict[HostSet, HostSet] = defaultdict(int)
    for host in takers:
        sources[reach[host]] |= masks.bit[host]
    ways = [reach[host] for host in reach.keys() - set(takers)]
    for host, emptier in _no_fuller(context, takers).items():
        back = sum(hosts for targets, hosts in sources.items() if targets & masks.bit[host])
        ways.append(reach[host] & (back | emptier) | masks.bit[host])
    pools = sorted(connected(each for each in ways if each.bit_count() > 1), key=lambda hosts: hosts & -hosts)
    return {host: number for number, hosts in enumerate(pools) for host in masks.names(hosts)}


def _no_fuller(context: Context, hosts: list[str]) -> dict[str, HostSet]:
    """By host: those that are no fuller than it is, in at least one balance."""
    found, bit = dict.fromkeys(hosts, 0), context.shared(FilterMasks).bit
    for each in costs_of(context, BalanceCost, with_reported=True):
        shares, so_far = _used_shares(context, each.shape, hosts), 0
        for _, group in groupby(sorted(shares, key=shares.__getitem__), shares.__getitem__):
            equals = list(group)
            so_far |= sum(map(bit.__getitem__, equals))
            found |= {host: found[host] | so_far for host in equals}
    return found


def _used_shares(context: Context, shape: BalanceCost, names: Iterable[str]) -> dict[str, float]:
    used, hosts = context.by_host(shape.of_server), (context.hosts[name] for name in names)
    return {h.name: (used[h.name] + shape.unlisted(h)) / size for h in hosts if (size := shape.capacity(h))}


def hosts_past_tolerance(context: Context) -> set[str]:
    """The hosts of each pool in which two differ by more than `tolerance`."""
    pools, found = context.shared(pools_of), set[int]()
    for each in costs_of(context, BalanceCost) or costs_of(context, BalanceCost, with_reported=True):
        by_pool = defaultdict(list)
        for host, share in _used_shares(context, each.shape, pools).items():
            by_pool[pools[host]].append(share)
        # A count or a rate has no capacity, so there the busiest host stands for 100%.
        is_share = any(each.shape.capacity(context.hosts[host]) > 1 for host in pools)
        for pool, shares in by_pool.items():
            if 100 * (max(shares) - min(shares)) > context.policy.tolerance * (1 if is_share else max(shares)) + 1e-9:
                found.add(pool)
    return {host for host, pool in pools.items() if pool in found}


def typical_weight(context: Context, *, for_each_host: bool = False) -> float:
    """What an average server weighs in the balance costs."""
    pools, total = context.shared(pools_of), 0.0
    servers = [each for each in context.snapshot.servers if each.host in pools or each.host in context.drained]
    for each in costs_of(context, BalanceCost):
        hosts = sum(bool(each.shape.capacity(context.hosts[host])) for host in pools)
        weight = each.factor * sum(map(each.shape.of_server, servers)) / max(len(servers), 1) / each.shape.unit
        total += weight / (hosts if for_each_host else 1) if hosts else 0.0
    return total


def least_gain(context: Context) -> float:
    """What `min_gain` asks of an optional move, in units of cost."""
    return context.policy.effective_min_gain * typical_weight(context, for_each_host=True)
