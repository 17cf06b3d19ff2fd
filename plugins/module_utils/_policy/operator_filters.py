"""The filters that come from the policy: its rules, the filters that it picks, and its plug-ins' verdicts."""

from __future__ import annotations

from collections.abc import Hashable

from .._model.snapshot import Host, Server
from .facts import NOWHERE, Facts, Filter


def _against_rule(facts: Facts, places: tuple[int, ...], host: Host) -> str | None:
    rules = (facts.rulebook.host_rules[place] for place in places)
    return next((f"is against the rule '{each.rule.label}'" for each in rules if host.name in each.shunned), None)


def _spread_rules(facts: Facts, server: Server, source: Host) -> Hashable:
    return facts.rulebook.hard_spreads_of.get(server.id)


def _in_no_domain(facts: Facts, places: tuple[int, ...], host: Host) -> str | None:
    """Nobody knows what such a host fails with."""
    groups = (facts.rulebook.spreads[place] for place in places)
    return next((f"is in no domain of the rule '{g.rule.label}'" for g in groups if host.name not in g.domain_of), None)


def _steal_need(facts: Facts, server: Server, source: Host) -> Hashable:
    return () if "cpu_steal" in (facts.policy.filters or ()) else None


def _steals(facts: Facts, need: object, host: Host) -> str | None:
    share, most = 100 * facts.use.steal_share(host), facts.policy.thresholds.max_cpu_steal
    return f"has a CPU steal of {share:.0f}%, over max_cpu_steal ({most:g}%)" if share > most else None


def _version_need(facts: Facts, server: Server, source: Host) -> Hashable:
    picked = "same_hypervisor_version" in (facts.policy.filters or ())
    return (source.hypervisor_version,) if picked and source is not NOWHERE else None


def _other_version(facts: Facts, need: tuple[int | None], host: Host) -> str | None:
    return None if host.hypervisor_version == need[0] else f"has another hypervisor version than {need[0]}"


def _verdicts(facts: Facts, server: Server, source: Host) -> Hashable:
    return tuple((name, of.get(server.id, frozenset())) for name, of in facts.passed_by_plugins.items()) or None


def _not_passed(facts: Facts, verdicts: tuple[tuple[str, frozenset[str]], ...], host: Host) -> str | None:
    return next((f"was not passed by the plug-in {name}" for name, hosts in verdicts if host.name not in hosts), None)


PLUGIN_FILTER = Filter("plugin", _verdicts, _not_passed)
OPERATOR_FILTERS = (
    Filter("host_rule", lambda facts, server, source: facts.rulebook.hard_host_rules_of.get(server.id), _against_rule),
    Filter("no_domain", _spread_rules, _in_no_domain),
    Filter("cpu_steal", _steal_need, _steals),
    Filter("same_hypervisor_version", _version_need, _other_version),
    PLUGIN_FILTER,
)
