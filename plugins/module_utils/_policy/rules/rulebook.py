"""The operator's rules, with the servers and hosts that each one names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._model.errors import InputError, suggest
from ..._model.policy import Policy
from ..._model.rules import Domains, Rule
from ..._model.snapshot import Server, Snapshot
from ..scope import hosts_in_scope
from .matching import Matcher
from .selectors import Selection, Selectors
from .spread_groups import ClusterGroups, SpreadGroup


class HostRule(NamedTuple):
    rule: Rule
    servers: frozenset[str]
    shunned: frozenset[str]  # the hosts on which they break it


class Rulebook:
    def __init__(self, policy: Policy, snapshot: Snapshot, servers: Sequence[Server]) -> None:
        self._snapshot, self._servers = snapshot, servers
        selectors = Selectors(snapshot, servers)
        self.selections = [selectors.selection(rule, f"rules[{number}]") for number, rule in enumerate(policy.rules)]
        self.host_rules = list(self._host_rules())
        self.clusters = ClusterGroups(snapshot, policy.kubernetes_workloads)
        self.spreads = [*self._spreads(), *self.clusters.groups]

    @cached_property
    def hard_host_rules_of(self) -> dict[str, tuple[int, ...]]:
        """By server: places in `host_rules`."""
        return _by_server([() if each.rule.weight else each.servers for each in self.host_rules])

    @cached_property
    def hard_spreads_of(self) -> dict[str, tuple[int, ...]]:
        """By server: places in `spreads`."""
        return _by_server([() if each.rule.weight else each.members for each in self.spreads])

    def broken_on(self, server_id: str, host: str) -> list[int]:
        """The hard rules on hosts that the server would break there, as places in `host_rules`."""
        return [each for each in self.hard_host_rules_of.get(server_id, ()) if host in self.host_rules[each].shunned]

    def pair_rules(self, *, soft: bool) -> list[Selection]:
        return [each for each in self.selections if each.rule.others is not None and bool(each.rule.weight) == soft]

    def _host_rules(self) -> Iterator[HostRule]:
        everywhere = frozenset(host.name for host in self._snapshot.hosts)
        for number, (rule, matches, _) in enumerate(self.selections):
            if rule.hosts:
                named = hosts_in_scope(self._snapshot, rule.hosts, f"rules[{number}].{rule.kind}")
                servers = frozenset(self._servers[index].id for index, _ in matches)
                yield HostRule(rule, servers, named if rule.kind == "avoid" else everywhere - named)

    def _spreads(self) -> Iterator[SpreadGroup]:
        for number, (rule, matches, _) in enumerate(self.selections):
            if rule.domains:
                domain_of = domains_of(self._snapshot, rule.domains, f"policy: rules[{number}].spread")
                groups = defaultdict(list)
                for index, captures in matches:
                    groups[captures].append(self._servers[index].id)
                for members in sorted(map(sorted, groups.values())):
                    yield SpreadGroup(rule, dict.fromkeys(members, 1), domain_of)


def _by_server(selected: Sequence[Collection[str]]) -> dict[str, tuple[int, ...]]:
    places: dict[str, tuple[int, ...]] = {}
    for place, servers in enumerate(selected):
        places |= {server: (*places.get(server, ()), place) for server in servers}
    return places


def domains_of(snapshot: Snapshot, domains: Domains, origin: str) -> dict[str, str]:
    hosts, found = {host.name for host in snapshot.hosts}, dict[str, str]()
    names = [each.name for each in snapshot.aggregates]
    matched = set(Matcher().names(domains.aggregates or "", names, origin, "aggregate"))
    for aggregate in snapshot.aggregates:
        if domains.key:
            domain = aggregate.metadata.get(domains.key)
        else:
            domain = aggregate.name if aggregate.name in matched else None
        for host in sorted(hosts.intersection(aggregate.hosts)):
            if domain and found.setdefault(host, domain) != domain:
                raise InputError(f"{origin}: {host} is in both {found[host]!r} and {domain!r}. Take it out of one.")
    if found:
        return found
    if domains.key:
        keys = {key for each in snapshot.aggregates for key in each.metadata}
        raise InputError(f"{origin}: no host is in an aggregate with the key '{domains}'. {suggest(domains.key, keys)}")
    raise InputError(f"{origin}: no host is in an aggregate that '{domains}' matches. {suggest(str(domains), names)}")
