"""Findings on hosts that could not be drained, and on failures that could not be absorbed."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from .._checking.replay import Replay
from .._model.audit import Finding, Severity
from .._model.errors import abridge, counted
from .._model.rules import Domains
from .._model.snapshot import Server
from .._policy.failures import ZONE, Failure, down_hosts, failures_of, restart_zone
from .._policy.filters.definition import binds_all
from .._policy.filters.masks import FilterMasks
from .._policy.pins import pinned_servers
from .._policy.remedies import remedy_for
from .._policy.restarts import RestartSearch
from .commands import Commands


class Losses:
    def __init__(self, cloud: Replay, commands: Commands) -> None:
        self._cloud, self._context, self._commands = cloud, cloud.context, commands
        self._restarts = RestartSearch(cloud.context, cloud.servers_on, cloud.numa_shares)

    def findings(self, racks: Domains | None) -> Iterator[Finding]:
        yield from self._of_down_hosts()
        yield from self._drains()
        for failed in failures_of(self._context, None):
            # A server that could migrate within its zone could restart there too.
            if self._cannot_leave[failed.name] or self._context.policy.cross_zones:
                yield from self._of_failure(failed, "failover", True)
        if racks:
            setting = {"domain": racks.key or {"aggregates": racks.aggregates}}
            for failed in (each for each in failures_of(self._context, racks) if each.hosts[1:]):
                yield from self._of_failure(failed, "failover_domain", setting)
        if len(zones := [each for each in failures_of(self._context, ZONE) if not each.host]) > 1:
            yield from (finding for failed in zones for finding in self._of_zone(failed))

    def _of_down_hosts(self) -> Iterator[Finding]:
        if (failed := down_hosts(self._context)) and (servers := self._restarts.stranded(failed)):
            yield Finding(
                code="cannot_restart",
                severity="critical",
                reason=f"Of the servers that are down, {len(servers)} could restart nowhere: {_names(servers)}.",
                remedy="Bring one of those hosts up, or add a host that may take these servers.",
                hosts=tuple(sorted({server.host for server in servers})),
                server_ids=tuple(server.id for server in servers),
            )

    def _of_failure(self, failed: Failure, code: str, setting: object) -> Iterator[Finding]:
        if servers := self._restarts.stranded(failed):
            if self._context.policy.failover and (failed.host or failed in self._restarts.failures):
                remedy = "Make a plan with your policy, and apply it. If it cannot make room, add a host or a standby."
            else:
                remedy = f"Set 'failover: {json.dumps(setting)}' in your policy, so that a plan makes room. "
                remedy += "If it cannot, add a host."
            yield Finding(
                code=code,
                severity=self._severity(failed),
                reason=f"If {failed.name} failed, {len(servers)} of its servers would stay down: {_names(servers)}.",
                remedy=remedy,
                command=self._commands.plan({"failover": setting}),
                hosts=failed.hosts,
                server_ids=tuple(server.id for server in servers),
            )

    def _of_zone(self, failed: Failure) -> Iterator[Finding]:
        if servers := self._restarts.stranded(failed):
            tied = sum(restart_zone(each, self._context.hosts[each.host]) is not None for each in servers)
            yield Finding(
                code="failover_zone",
                severity=self._severity(failed),
                reason=f"If {failed.name} failed, {counted(len(servers), 'server')} could not restart elsewhere: "
                f"{_names(servers)}. That zone is, or may be, the only one allowed for {tied} of them.",
                remedy="Servers that are tied to a zone need copies in another, which their owners must make. "
                "For the others, add hosts to another zone.",
                hosts=failed.hosts,
            )

    def _severity(self, failed: Failure) -> Severity:
        """Few clouds are built to lose more than a host, unless their policy says so."""
        return "warning" if failed.host or failed in self._restarts.failures else "note"

    @cached_property
    def _cannot_leave(self) -> dict[str, list[Server]]:
        """By host: the servers that find no target, even if nothing holds them."""
        search = RestartSearch(self._context, self._cloud.servers_on, self._cloud.numa_shares, live=True)
        return {each.name: search.stranded(each) for each in failures_of(self._context, None)}

    def _drains(self) -> Iterator[Finding]:
        """One finding for each cause, since a cause such as stopped servers is on most hosts of a large cloud."""
        context, masks = self._context, self._context.shared(FilterMasks)
        pinned, by_cause = context.shared(pinned_servers), defaultdict[tuple[str, str], list[Server]](list)
        for server in map(context.servers.__getitem__, pinned):
            if server.host in self._cannot_leave:
                by_cause[remedy_for(server.status, pinned[server.id].code), pinned[server.id].code].append(server)
        for (remedy, _), servers in by_cause.items():
            yield _undrainable(servers, f"{servers[0].name} cannot move: {pinned[servers[0].id].reason}", remedy)
        no_target, no_room = list[Server](), list[Server]()
        for server in (each for servers in self._cannot_leave.values() for each in servers if each.id not in pinned):
            others = masks.open_to(masks.needs_at_home[server.id], binds_all) & ~masks.bit[server.host]
            (no_room if others else no_target).append(server)
        for servers, why in (no_target, "no other host may take"), (no_room, "no host that it may go to could take"):
            if servers:
                remedy = "Plan the drain of such a host. The plan may make room, or says what to change."
                command = self._commands.plan(drain_hosts=servers[0].host)
                yield _undrainable(servers, f"{why} {servers[0].name}", remedy, command)


def _undrainable(servers: Sequence[Server], example: str, remedy: str, command: str | None = None) -> Finding:
    hosts = sorted({server.host for server in servers})
    return Finding(
        code="cannot_drain",
        severity="warning" if command else "note",
        reason=f"{abridge(hosts)} could not be drained today, because of {counted(len(servers), 'server')}. "
        f"For example, {example}.",
        remedy=remedy,
        command=command,
        hosts=tuple(hosts),
        server_ids=tuple(server.id for server in servers),
    )


def _names(servers: Sequence[Server]) -> str:
    return abridge(server.name for server in servers)
