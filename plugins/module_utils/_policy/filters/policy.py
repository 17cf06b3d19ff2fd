"""The filters that come from the policy: its rules, the filters that it picks, and its plug-ins' verdicts."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import NOWHERE, Context
from .definition import Filter, always, from_source


def _host_rules(context: Context, server: Server, source: None) -> Hashable:
    return rules_of.get(server.id) if (rules_of := context.rulebook.hard_host_rules_of) else None


def _against_rule(context: Context, places: tuple[int, ...], host: Host) -> str | None:
    rules = (context.rulebook.host_rules[place] for place in places)
    return next((f"is against the rule '{each.rule.label}'" for each in rules if host.name in each.shunned), None)


def _spread_rules(context: Context, server: Server, source: None) -> Hashable:
    return rules_of.get(server.id) if (rules_of := context.rulebook.hard_spreads_of) else None


def _in_no_domain(context: Context, places: tuple[int, ...], host: Host) -> str | None:
    """Nobody knows what such a host fails with."""
    groups = (context.rulebook.spreads[place] for place in places)
    return next((f"is in no domain of the rule '{g.rule.label}'" for g in groups if host.name not in g.domain_of), None)


def _failed_targets(context: Context, server: Server, source: None) -> Hashable:
    """A host that two servers of this run did not reach is closed to all."""
    policy, now, last = context.policy, context.snapshot.taken_at, server.last_migration
    if not (policy.failed_targets or (last and last.failed_targets)):
        return None
    hosts = {host for host, ids in policy.failed_targets.items() if len(ids) > 1 or server.id in ids}
    for host, at in last.failed_targets.items() if last else ():
        if (max(0.0, (now - at).total_seconds()) if now else 0) < 3600 * policy.failed_target_hours:
            hosts.add(host)
    return frozenset(hosts) or None


def _has_failed(context: Context, hosts: frozenset[str], host: Host) -> str | None:
    return "was the target of a move that failed, within failed_target_hours" if host.name in hosts else None


def _steals(context: Context, need: object, host: Host) -> str | None:
    share, most = 100 * context.use.steal_share(host), context.policy.thresholds.max_cpu_steal
    return f"has a CPU steal of {share:.0f}%, over max_cpu_steal ({most:g}%)" if share > most else None


def _version(context: Context, source: Host) -> Hashable:
    return None if source is NOWHERE else (source.hypervisor_version,)


def _other_version(context: Context, need: tuple[int | None], host: Host) -> str | None:
    return None if host.hypervisor_version == need[0] else f"has another hypervisor version than {need[0]}"


def _verdicts(context: Context, server: Server, source: None) -> Hashable:
    return tuple((name, of.get(server.id, frozenset())) for name, of in context.passed_by_plugins.items()) or None


def _not_passed(context: Context, verdicts: tuple[tuple[str, frozenset[str]], ...], host: Host) -> str | None:
    return next((f"was not passed by the plug-in {name}" for name, hosts in verdicts if host.name not in hosts), None)


PLUGIN_FILTER = Filter("plugin", _verdicts, _not_passed, at_restart=False)
POLICY_FILTERS = (
    Filter("host_rule", _host_rules, _against_rule),
    Filter("no_domain", _spread_rules, _in_no_domain, at_restart=False),
    Filter("failed_target", _failed_targets, _has_failed, at_restart=False),
    Filter("cpu_steal", always, _steals, at_restart=False, optional=True, measures="cpu_steal"),
    Filter("same_hypervisor_version", from_source, _other_version, _version, at_restart=False, optional=True),
    PLUGIN_FILTER,
)
