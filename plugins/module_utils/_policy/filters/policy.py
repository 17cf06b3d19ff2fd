"""The filters that come from the policy: its rules, the filters that it picks, and its plug-ins' verdicts."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import NOWHERE, Context, Filter


def _against_rule(context: Context, places: tuple[int, ...], host: Host) -> str | None:
    rules = (context.rulebook.host_rules[place] for place in places)
    return next((f"is against the rule '{each.rule.label}'" for each in rules if host.name in each.shunned), None)


def _spread_rules(context: Context, server: Server, source: Host) -> Hashable:
    return context.rulebook.hard_spreads_of.get(server.id)


def _in_no_domain(context: Context, places: tuple[int, ...], host: Host) -> str | None:
    """Nobody knows what such a host fails with."""
    groups = (context.rulebook.spreads[place] for place in places)
    return next((f"is in no domain of the rule '{g.rule.label}'" for g in groups if host.name not in g.domain_of), None)


def _steal_need(context: Context, server: Server, source: Host) -> Hashable:
    return () if "cpu_steal" in (context.policy.filters or ()) else None


def _steals(context: Context, need: object, host: Host) -> str | None:
    share, most = 100 * context.use.steal_share(host), context.policy.thresholds.max_cpu_steal
    return f"has a CPU steal of {share:.0f}%, over max_cpu_steal ({most:g}%)" if share > most else None


def _version_need(context: Context, server: Server, source: Host) -> Hashable:
    picked = "same_hypervisor_version" in (context.policy.filters or ())
    return (source.hypervisor_version,) if picked and source is not NOWHERE else None


def _other_version(context: Context, need: tuple[int | None], host: Host) -> str | None:
    return None if host.hypervisor_version == need[0] else f"has another hypervisor version than {need[0]}"


def _verdicts(context: Context, server: Server, source: Host) -> Hashable:
    return tuple((name, of.get(server.id, frozenset())) for name, of in context.passed_by_plugins.items()) or None


def _not_passed(context: Context, verdicts: tuple[tuple[str, frozenset[str]], ...], host: Host) -> str | None:
    return next((f"was not passed by the plug-in {name}" for name, hosts in verdicts if host.name not in hosts), None)


PLUGIN_FILTER = Filter("plugin", _verdicts, _not_passed)
OPERATOR_FILTERS = (
    Filter(
        "host_rule", lambda context, server, source: context.rulebook.hard_host_rules_of.get(server.id), _against_rule
    ),
    Filter("no_domain", _spread_rules, _in_no_domain),
    Filter("cpu_steal", _steal_need, _steals),
    Filter("same_hypervisor_version", _version_need, _other_version),
    PLUGIN_FILTER,
)
