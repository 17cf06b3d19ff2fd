"""A policy that holds none of the original's text, and asks the same of the renamed cloud.

No renaming keeps what any pattern matches and captures, so each server's new name says which rules selected it:
`server-07.r2a-5` is on the first side of rule 2, with the fifth set of captures.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from .._model.maintenance import Maintenance
from .._model.nova_settings import NovaSettings
from .._model.policy import Exclusions, Failover, Policy
from .._model.rules import Domains, Rule, Scope
from .._policy.budgets import project_limits
from .._policy.context import Context
from .._policy.failures import ZONE, standby_hosts
from .._policy.filters.numa import huge_page_hosts
from .._policy.maintenance import WaveRules
from .._policy.new_servers import unplaced_server
from .._policy.rules.selectors import Match, Selection
from .._policy.scope import hosts_in_scope, hosts_matching, project_ids
from .aliases import Aliases


class OperatorRules:
    def __init__(self, context: Context, aliases: Aliases) -> None:
        self._context, self._aliases = context, aliases
        self.marks: dict[str, str] = defaultdict(str)  # by server id: the end of its name
        self.policy = self._policy(context.policy)

    def _policy(self, policy: Policy) -> Policy:
        context, aliases = self._context, self._aliases
        named = {each for entry in policy.project_max_moves for each in project_ids(context.snapshot, entry, "")}
        limits = {aliases["project"](p): limit for p, limit in project_limits(context).items() if p and p in named}
        space = policy.make_space
        if space:
            new = unplaced_server(context.snapshot, space, "make_space", "policy: make_space")
            flavor, project = aliases["flavor"].of(new.flavor), aliases["project"].of(new.project_id)
            space = replace(space, flavor=flavor, project=project, zone=aliases["zone"].of(space.zone))
        return replace(
            policy,
            rules=tuple(self._rule(number, each) for number, each in enumerate(context.rulebook.selections)),
            project_max_moves=limits,
            drain=tuple(map(aliases.host, policy.drain)),
            failed_targets={
                aliases.host(host): tuple(
                    aliases.server(each) if each in context.servers else "unknown" for each in ids
                )
                for host, ids in policy.failed_targets.items()
                if host in context.hosts
            },
            move_only=policy.move_only and tuple(aliases.server(e) for e in policy.move_only if e in context.servers),
            make_space=space,
            failover=self._failover(policy.failover) if isinstance(policy.failover, Failover) else policy.failover,
            maintenance=policy.maintenance and self._maintenance(policy.maintenance),
            scope=self._scope(policy.scope),
            exclude=self._exclusions(),
            huge_page_hosts=policy.huge_page_hosts and (self._either(huge_page_hosts(context)),),
            nova=self._nova(policy.nova),
            verdicts=None,
        )

    def _failover(self, settings: Failover) -> Failover:
        domains, standby = settings.domains, self._context.shared(standby_hosts)
        return Failover(
            domain=self._domains(domains) if domains and domains != ZONE else domains,
            standby=(self._either(standby),) if standby else (),
        )

    def _maintenance(self, settings: Maintenance) -> Maintenance:
        context, series = self._context, self._aliases.server
        for server_id in (selected := context.shared(WaveRules).selected):
            self.marks[server_id] += ".s"

        def known(hosts: Iterable[str]) -> tuple[str, ...]:
            return tuple(self._aliases.host(host) for host in hosts if host in context.hosts)

        named = hosts_matching("maintenance.hosts", settings.hosts or (), context.hosts)
        return replace(
            settings,
            hosts=settings.hosts and (self._either(named),),
            within=settings.domains and self._domains(settings.domains),
            stop=rf"{series.prefix}\d{{{series.width}}}.*\.s\b.*" if selected else None,
            done=known(settings.done),
            waves=tuple(map(known, settings.waves)),
        )

    def _exclusions(self) -> Exclusions:
        """By id, but for the servers that drain_excluded may move: it moves none that an id excludes."""
        context, series = self._context, self._aliases.server
        by_id = context.excluded_by_id if context.policy.drain_excluded else context.excluded
        for server_id in (others := context.excluded.keys() - by_id.keys()):
            self.marks[server_id] += ".x"
        names = (rf"{series.prefix}\d{{{series.width}}}.*\.x\b.*",) if others else ()
        return Exclusions(names=names, ids=tuple(sorted(map(series, by_id))))

    def _rule(self, number: int, selection: Selection) -> Rule:
        rule = selection.rule
        captures: dict[tuple[str | None, ...], int] = {}
        servers = self._side(f"r{number}a", selection.servers, rule, captures)
        other: Any
        if rule.hosts:
            other = self._scope(rule.hosts)
        elif rule.domains:
            other = self._domains(rule.domains)
        else:
            same = rule.others == rule.servers
            other = servers if same else self._side(f"r{number}b", selection.others, rule, captures)
        return replace(rule, name=self._aliases["rule"](str(number)), servers=servers, **{rule.kind: other})

    def _side(self, mark: str, matches: list[Match], rule: Rule, captures: dict[tuple[str | None, ...], int]) -> str:
        """Marks the servers, and gives the pattern that finds them."""
        series, listed = self._aliases.server, self._context.snapshot.servers
        pattern = rule.servers if isinstance(rule.servers, str) else rule.servers.name
        groups = re.compile(pattern or "").groups
        for place, captured in matches:
            number = captures.setdefault(captured[:groups], len(captures) + 1)
            self.marks[listed[place].id] += f".{mark}-{number}" if groups else f".{mark}"
        capture = r"-(\d+)" if groups else ""
        return rf"{series.prefix}\d{{{series.width}}}.*\.{mark}{capture}\b.*"

    def _scope(self, scope: Scope) -> Scope:
        aliases = self._aliases
        hosts = scope.hosts and (self._either(hosts_in_scope(self._context.snapshot, Scope(hosts=scope.hosts))),)
        return Scope(
            zones=scope.zones and tuple(map(aliases["zone"], scope.zones)),
            aggregates=scope.aggregates and tuple(map(aliases["aggregate"], scope.aggregates)),
            hosts=hosts,
        )

    def _either(self, hosts: Iterable[str]) -> str:
        return "|".join(sorted(map(self._aliases.host, hosts)))

    def _domains(self, domains: Domains) -> Domains:
        if domains.key:
            return replace(domains, key=self._aliases["key"](domains.key))
        names = (each.name for each in self._context.snapshot.aggregates)
        matched = filter(re.compile(domains.aggregates or "").fullmatch, names)
        return replace(domains, aggregates="|".join(map(self._aliases["aggregate"], matched)))

    def _nova(self, nova: NovaSettings) -> NovaSettings:
        filters = nova.enabled_filters and tuple(map(self._aliases.scheduler_filter, nova.enabled_filters))
        cells = self._parts("cell", self._context.cell_of)
        storage = self._parts("storage", self._context.storage_of if nova.storage_domains else {})
        names = (each.name for each in self._context.snapshot.aggregates)
        pools = tuple(self._aliases["aggregate"](name) for name in names if name in nova.blazar_free_pools)
        return replace(nova, enabled_filters=filters, blazar_free_pools=pools, cells=cells, storage_domains=storage)

    def _parts(self, kind: str, part_of: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        hosts = defaultdict(list)
        for host, part in part_of.items():
            hosts[self._aliases[kind](part)].append(host)
        return {part: (self._either(each),) for part, each in hosts.items()}
