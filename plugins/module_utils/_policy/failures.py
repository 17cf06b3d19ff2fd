"""The sets of hosts that can fail together, and where their servers may restart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from .._model.policy import Failover
from .._model.rules import Domains
from .._model.snapshot import Host, Server
from .context import Context
from .filters.placement import DISABLED_TRAIT
from .rules.rulebook import domains_of
from .scope import hosts_matching

ZONE = Domains(key="zone")  # Nova's own zones, which include the default one that has no aggregate


class Failure(NamedTuple):
    name: str  # a host's, or such as "rack r1"
    hosts: tuple[str, ...]
    crosses_zones: bool = False  # its servers may restart in other zones, if they are tied to none

    @property
    def host(self) -> str:
        """Empty for a domain."""
        return self.name if self.hosts == (self.name,) else ""


def failover_of(context: Context) -> Failover:
    return settings if isinstance(settings := context.policy.failover, Failover) else Failover()


def failures_of(context: Context, domains: Domains | None) -> list[Failure]:
    """Each domain with a running host in scope. A host that is in no domain fails alone."""
    running = sorted(name for name, host in context.hosts.items() if host.up)
    if domains == ZONE:
        domain_of = {name: zone for name in running if (zone := context.hosts[name].zone)}
    else:
        domain_of = domains_of(context.snapshot, domains, "policy: failover.domain") if domains else {}
    members, kind = defaultdict(list), domains and (domains.key or "aggregate")
    for name in running:
        members[f"{kind} {domain_of[name]}" if name in domain_of else name].append(name)
    return [
        Failure(name, tuple(hosts), domains == ZONE or len({context.hosts[each].zone for each in hosts}) > 1)
        for name, hosts in members.items()
        if context.in_scope.intersection(hosts)
    ]


def standby_hosts(context: Context) -> Collection[str]:
    """Take it from `Context.shared`."""
    return hosts_matching("failover.standby", failover_of(context).standby, context.hosts)


def is_refuge(context: Context, host: Host) -> bool:
    """Masakari enables a standby host before it restarts servers there."""
    is_enabled = host.enabled and DISABLED_TRAIT not in context.traits_of[host.name]
    return host.up and host.name not in context.drained and (is_enabled or host.name in context.shared(standby_hosts))


def restart_zone(server: Server, source: Host) -> tuple[str | None] | None:
    """None if it is known that any zone will do."""
    return None if server.unpinned and not server.pinned_zone else (server.pinned_zone or source.zone,)


def down_hosts(context: Context) -> Failure | None:
    """The failure that has happened already."""
    hosts = tuple(sorted(name for name in context.in_scope if not context.hosts[name].up))
    return Failure("the hosts that are down", hosts, crosses_zones=True) if hosts else None
