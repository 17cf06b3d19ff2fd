"""The cost functions that a policy can weigh, in the few shapes that the search knows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._model.presets import CostName
from .._model.snapshot import Host, Server
from .context import Context
from .rules.rulebook import HostRule
from .rules.selectors import Selection
from .utilization import CORE


class Spread(NamedTuple):
    """The standard deviation of each host's used share of its capacity, times the mean capacity."""

    of_server: Callable[[Server], int]
    unlisted: Callable[[Host], int]
    capacity: Callable[[Host], int]
    unit: int  # how many of the amounts above make one unit of the cost


class SiteCost(NamedTuple):
    """A cost for each server that depends on its host alone. `need` works as a filter's does."""

    name: str
    factor: float
    need: Callable[[Server], Hashable]
    cost: Callable[[Any, Host], float]


class Link(NamedTuple):
    """Relates each server on the left to each other server on the right, by id."""

    left: Sequence[str]
    right: Sequence[str]
    amount: float = 1.0


class PairCost(NamedTuple):
    """A link's amount for each related pair that shares a host, or if it `attracts`, that does not."""

    name: str
    factor: float
    attracts: bool
    links: Sequence[Link]


# What one migration of a server costs.
PRICES: Mapping[CostName, Callable[[Server], float]] = {
    "moves": lambda server: 1.0,
    "moved_memory": lambda server: server.memory_mb / 1024,
}


def spreads_of(context: Context) -> Mapping[CostName, Spread]:
    use = context.use
    return {
        "vcpu_balance": Spread(lambda s: s.vcpus, lambda h: h.unlisted_vcpus, lambda h: h.vcpu_capacity, 1),
        "memory_balance": Spread(
            lambda s: s.memory_mb, lambda h: h.unlisted_memory_mb, lambda h: h.memory_capacity_mb, 1024
        ),
        "server_count_balance": Spread(lambda s: 1, lambda h: h.unlisted_servers, lambda h: 1, 1),
        "cpu_load_balance": Spread(use.cpu, use.cpu_base, use.cpu_capacity, CORE),
        "disk_load_balance": Spread(use.disk, lambda h: 0, lambda h: 1, 1000),
        "network_load_balance": Spread(use.network, lambda h: 0, lambda h: 1, 1000),
    }


def typical_weight(context: Context, *, for_each_host: bool = False) -> float:
    """What an average server weighs in the balance costs."""
    servers, total = context.snapshot.servers, 0.0
    for name, spread in spreads_of(context).items():
        if factor := context.policy.factor(name):
            hosts = sum(bool(spread.capacity(host)) for host in filter(context.takes_servers, context.snapshot.hosts))
            weight = factor * sum(map(spread.of_server, servers)) / max(len(servers), 1) / spread.unit
            total += weight / (hosts if for_each_host else 1) if hosts else 0.0
    return total


def least_gain(context: Context) -> float:
    """What `min_gain` asks of an optional move, in units of cost."""
    policy = context.policy
    return 0.0 if policy.algorithm == "classic" else policy.min_gain * typical_weight(context, for_each_host=True)


def site_costs(context: Context) -> Iterator[SiteCost]:
    policy = context.policy
    if factor := policy.factor("cpu_packing"):
        yield SiteCost("cpu_packing", factor, lambda s: (), lambda _, host: max(0.0, 1 - context.use.cpu_share(host)))
    if factor := policy.factor("memory_packing"):
        used = {name: host.memory_capacity_mb - context.unallocated_mb[name] for name, host in context.hosts.items()}
        free = {
            name: max(0.0, 1 - used[name] / max(1, host.memory_capacity_mb)) for name, host in context.hosts.items()
        }
        yield SiteCost("memory_packing", factor, lambda s: (), lambda _, host: free[host.name])
    yield from (_of_host_rule(each) for each in context.rulebook.host_rules if each.rule.weight)
    for plugin in policy.plugins:
        if policy.verdicts and (table := policy.verdicts.costs.get(plugin.label)) is not None:
            yield _of_plugin(plugin.label, 1.0 if plugin.factor is None else plugin.factor, table)


def _of_host_rule(soft: HostRule) -> SiteCost:
    return SiteCost(
        soft.rule.label,
        soft.rule.weight or 0.0,
        lambda server: () if server.id in soft.servers else None,
        lambda _, host: float(host.name in soft.shunned),
    )


def _of_plugin(name: str, factor: float, table: Mapping[str, Mapping[str, float]]) -> SiteCost:
    """Servers with one answer share one row of the table, so the first of them stands for all."""
    first = {id(row): server_id for server_id, row in reversed(list(table.items()))}
    return SiteCost(
        name,
        factor,
        lambda server: first[id(table[server.id])] if server.id in table else None,
        lambda server_id, host: table[server_id].get(host.name, 0.0),
    )


def pair_costs(context: Context) -> Iterator[PairCost]:
    for selection in context.rulebook.pair_rules(soft=True):
        rule = selection.rule
        yield PairCost(rule.label, rule.weight or 0.0, rule.kind == "always_with", _links(context, selection))
    if (factor := context.policy.factor("traffic")) and context.snapshot.load:
        flows = [
            Link([each.source], [each.target], each.bytes_per_second / 1e6)
            for each in context.snapshot.load.traffic
            if each.bytes_per_second > 0 and each.source in context.servers and each.target in context.servers
        ]
        yield PairCost("traffic", factor, True, sorted(flows))


def _links(context: Context, selection: Selection) -> list[Link]:
    sides: dict[Hashable, tuple[list[str], list[str]]] = {}
    for side, matches in enumerate((selection.servers, selection.others)):
        for place, captures in matches:
            sides.setdefault(captures, ([], []))[side].append(context.everyone[place].id)
    return sorted(Link(sorted(left), sorted(right)) for left, right in sides.values() if left and right)
