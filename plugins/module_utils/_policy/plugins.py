"""Asks the operator's filters, costs and balancer, once for each plan, and keeps their answers as data."""

from __future__ import annotations

import math
import runpy
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.plan import Move
from .._model.plugins import Plugin, Verdicts
from .._model.snapshot import Server
from .context import NOWHERE, Context
from .filters.definition import Filter
from .filters.masks import FilterMasks
from .filters.needs import Needs
from .filters.policy import PLUGIN_FILTER
from .isolation import PluginFailure, run_apart
from .pins import pins

MAX_COST = 10**6
_FUNCTIONS = {"filter": "filter_hosts", "cost": "host_costs", "balancer": "mark_hosts"}

_Offers = Mapping[str, tuple[str, ...]]  # by server: hosts


def with_verdicts(context: Context, servers: Sequence[Server] | None = None) -> Context:
    """Asks about these servers, or else all that can move. Verdicts that the policy came with count for nothing."""
    policy = context.policy
    if not policy.plugins:
        return replace(context, policy=replace(policy, verdicts=None)) if policy.verdicts else context
    for plugin in policy.plugins:
        if not Path(plugin.file).is_file():
            raise InputError(f"The plug-in {plugin.label} is not there: {plugin.file} is no file. Check the path.")
    offers = _offers(
        context, [s for s in context.snapshot.servers if not pins(context, s)] if servers is None else servers
    )
    verdicts = Verdicts(
        filters={p.label: _ask(p, context, _passed, offers) for p in policy.plugins if p.kind == "filter"},
        costs={p.label: _ask(p, context, _costs, offers) for p in policy.plugins if p.kind == "cost"},
    )
    for plugin in policy.plugins:
        if plugin.kind == "balancer" and policy.balancer == "plugin":
            verdicts = replace(verdicts, **_ask(plugin, context, _marks, offers))
    return replace(context, policy=replace(policy, verdicts=verdicts))


def verdicts_for(context: Context, moves: Sequence[Move]) -> Verdicts | None:
    """All that a later check needs: that each filter passed the targets of these moves."""
    if not context.policy.plugins:
        return None
    targets: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for move in moves:
        targets[move.server_id] += (move.target,)
    return Verdicts(filters={name: dict(targets) for name in context.passed_by_plugins})


def _is_built_in(each: Filter) -> bool:
    return each is not PLUGIN_FILTER and not each.last_resort


def _offers(context: Context, servers: Iterable[Server]) -> _Offers:
    """The hosts that the built-in filters leave to each server, and its own."""
    masks, offers = context.shared(FilterMasks), {}

    @cache
    def passed(needs: Needs) -> tuple[str, ...]:
        return tuple(masks.names(masks.open_to(needs, _is_built_in)))

    for server in servers:
        source = context.hosts.get(server.host, NOWHERE)
        hosts = passed(masks.needs(server, source))
        offers[server.id] = hosts if source is NOWHERE or server.host in hosts else (*hosts, server.host)
    return offers


class _PluginCall:
    """A plug-in's function, in its own process."""

    def __init__(self, plugin: Plugin, context: Context) -> None:
        name = _FUNCTIONS[plugin.kind]
        if not callable(function := runpy.run_path(plugin.file).get(name)):
            raise PluginFailure(f"defines no function {name}")
        self.facts = asdict(context.snapshot)
        self.function = partial(function, facts=self.facts, options=dict(plugin.options))
        self._hosts = {host["name"]: host for host in self.facts["hosts"]}
        self._servers = {server["id"]: server for server in (*self.facts["servers"], *map(asdict, context.unplaced))}

    def for_each(self, offers: _Offers, read: Callable[[Any, tuple[str, ...]], Any]) -> dict[str, Any]:
        """Equal answers become one object, which they stay on the way back."""
        answers: dict[str, Any] = {}
        distinct: dict[Hashable, Any] = {}
        for server, hosts in offers.items():
            answer = read(self.function(server=self._servers[server], hosts=list(map(self._hosts.get, hosts))), hosts)
            key = (*answer, *answer.values()) if isinstance(answer, dict) else answer
            answers[server] = distinct.setdefault(key, answer)
        return answers


def _ask(plugin: Plugin, context: Context, question: Callable[[_PluginCall, _Offers], Any], offers: _Offers) -> Any:
    try:
        return run_apart(lambda: question(_PluginCall(plugin, context), offers), plugin.time_limit, plugin.file)
    except PluginFailure as failure:
        raise InputError(
            f"The {plugin.kind} plug-in {plugin.label} ({plugin.file}) {failure}. Fix the plug-in."
        ) from None


def _all_are(kind: type, values: Iterable[object]) -> bool:
    """By type, since a large cloud has millions of values, and checking them counts against the time limit."""
    return all(issubclass(each, kind) for each in set(map(type, values)))


def _are_costs(values: Sequence[Any]) -> bool:
    return _all_are(Real, values) and all(map(float(MAX_COST).__ge__, map(math.fabs, values)))


def _names(answer: object, among: Collection[str]) -> set[str]:
    if isinstance(answer, str | bytes | Mapping) or not isinstance(answer, Iterable):
        raise PluginFailure(f"returned a {type(answer).__name__}, not a list of host names")
    names = list(answer)
    if not _all_are(str, names):
        raise PluginFailure("returned a list of something other than host names")
    if unknown := (distinct := set(names)).difference(among):
        raise PluginFailure(f"returned {min(unknown)[:60]!r}, which is not among the hosts that it was given")
    return distinct


def _passed(call: _PluginCall, offers: _Offers) -> dict[str, tuple[str, ...]]:
    return call.for_each(offers, lambda answer, hosts: tuple(filter(_names(answer, hosts).__contains__, hosts)))


def _costs(call: _PluginCall, offers: _Offers) -> dict[str, dict[str, float]]:
    def read(answer: object, hosts: tuple[str, ...]) -> dict[str, float]:
        if not isinstance(answer, Mapping):
            raise PluginFailure(f"returned a {type(answer).__name__}, not a dict of host names and costs")
        _names(answer.keys(), hosts)
        costs: list[Any] = list(map(answer.get, hosts))
        if not _are_costs(costs):
            host = next(host for host in hosts if not _are_costs([answer.get(host)]))
            raise PluginFailure(f"gave {host} no cost that is a number within {MAX_COST:,} of zero")
        return dict(compress(zip(hosts, map(float, costs), strict=True), costs))

    return call.for_each(offers, read)


def _marks(call: _PluginCall, offers: _Offers) -> dict[str, tuple[str, ...]]:
    hosts, answer = [host["name"] for host in call.facts["hosts"]], call.function()
    if not isinstance(answer, Mapping) or answer.keys() != {"over_used", "under_used"}:
        raise PluginFailure("returned something other than a dict with the keys over_used and under_used")
    marks = {key: _names(names, hosts) for key, names in answer.items()}
    if both := marks["over_used"] & marks["under_used"]:
        raise PluginFailure(f"marked {min(both)} as both over-used and under-used")
    return {key: tuple(sorted(names)) for key, names in marks.items()}
