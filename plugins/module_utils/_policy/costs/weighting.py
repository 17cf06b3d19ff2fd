"""The costs that one policy weighs: its cost functions, soft rules and plug-ins."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from ..._model.snapshot import Server
from ..context import Context
from ..rules.rulebook import HostRule
from ..rules.selectors import Selection
from .definition import BalanceCost, HostCost, Link, MoveCost, PairCost, Shape, Weighted
from .registry import COSTS


def costs_of(context: Context, shape: type[Shape], *, with_reported: bool = False) -> list[Weighted[Shape]]:
    """Those of one shape that have a factor."""
    costs = context.shared(_all_costs)
    return [each for each in costs if isinstance(each.shape, shape) and (each.factor or with_reported)]


def move_price(context: Context, server: Server) -> float:
    return sum(each.factor * each.shape.price(server) for each in context.shared(_move_costs))


def _move_costs(context: Context) -> list[Weighted[MoveCost]]:
    return costs_of(context, MoveCost)


def _all_costs(context: Context) -> list[Weighted[Any]]:
    return list(_weighted(context))


def _weighted(context: Context) -> Iterator[Weighted[Any]]:
    policy = context.policy
    for selection in context.rulebook.pair_rules(soft=True):
        rule = selection.rule
        yield Weighted(rule.label, rule.weight or 0.0, PairCost(_links(context, selection), rule.kind == "always_with"))
    for each in COSTS:
        shape: Any = each.build(context) if policy.factor(each.name) or each.always_reported else None
        if isinstance(shape, BalanceCost) and not policy.balance_stopped:
            shape = _without_stopped(shape)
        if shape is not None:
            yield Weighted(each.name, policy.factor(each.name), shape, each.move_code)
    for soft in context.rulebook.host_rules:
        if soft.rule.weight:
            yield Weighted(soft.rule.label, soft.rule.weight, _of_host_rule(soft))
    for plugin in policy.plugins:
        if policy.verdicts and (table := policy.verdicts.costs.get(plugin.label)) is not None:
            yield Weighted(plugin.label, 1.0 if plugin.factor is None else plugin.factor, _of_plugin(table))


def _without_stopped(shape: BalanceCost) -> BalanceCost:
    return shape._replace(of_server=lambda server: 0 if server.is_stopped else shape.of_server(server))


def _of_host_rule(soft: HostRule) -> HostCost:
    return HostCost(lambda s: () if s.id in soft.servers else None, lambda _, host: float(host.name in soft.shunned))


def _of_plugin(table: Mapping[str, Mapping[str, float]]) -> HostCost:
    """Servers with one answer share one row of the table, so the first of them stands for all."""
    first = {id(row): server_id for server_id, row in reversed(list(table.items()))}
    return HostCost(
        lambda server: first[id(table[server.id])] if server.id in table else None,
        lambda server_id, host: table[server_id].get(host.name, 0.0),
    )


def _links(context: Context, selection: Selection) -> list[Link]:
    sides: dict[Hashable, tuple[list[str], list[str]]] = {}
    for side, matches in enumerate((selection.servers, selection.others)):
        for place, captures in matches:
            sides.setdefault(captures, ([], []))[side].append(context.everyone[place].id)
    return sorted(Link(sorted(left), sorted(right)) for left, right in sides.values() if left and right)
