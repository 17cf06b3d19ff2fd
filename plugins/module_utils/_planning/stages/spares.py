"""Which hosts may be emptied, and which of the empty ones must stay on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ..._checking.failover import Failures
from ..._checking.replay import Replay
from ..._policy.balancers import Marking
from ..._policy.context import Context


class EmptyHosts(NamedTuple):
    off: tuple[str, ...] = ()
    spare: tuple[str, ...] = ()


def empties_hosts(context: Context) -> bool:
    return context.policy.goal == "consolidate" or context.policy.balancer == "power_saving"


def candidates(context: Context, marking: Marking) -> set[str]:
    """Usage that no listed server explains may be a server on its way in. A closed host that is empty is not ours."""
    occupied = {server.host for server in context.snapshot.servers}
    return {
        name
        for name in (context.in_scope if context.policy.goal == "consolidate" else marking.under_used) - context.drained
        if (host := context.hosts[name]).up
        and (host.enabled or name in occupied)
        and not (host.unlisted_vcpus or host.unlisted_memory_mb or host.unlisted_servers)
    }


def empty_hosts(cloud: Replay, among: Collection[str]) -> EmptyHosts:
    """Spares are the largest, zone by zone in turn; then come those that failover needs."""
    hosts = sorted(
        (cloud.context.hosts[name] for name in among if not cloud.servers_on[name]),
        key=lambda host: (-host.memory_capacity_mb, -host.vcpu_capacity, host.name),
    )
    seen, turn = Counter[str | None](), {}
    for host in filter(cloud.context.takes_servers, hosts):
        turn[host.name] = seen[host.zone]
        seen[host.zone] += 1
    usable = sorted(turn, key=turn.__getitem__)
    off = {host.name for host in hosts}.difference(usable[: cloud.context.policy.spare_hosts])
    if cloud.context.policy.failover:
        off = _not_needed(cloud, off, usable)
    return EmptyHosts(tuple(sorted(off)), tuple(sorted(host.name for host in hosts if host.name not in off)))


def _not_needed(cloud: Replay, off: set[str], usable: list[str]) -> set[str]:
    exposed = dict(Failures(cloud, off).exposed())
    for name in usable:
        if exposed and name in off:
            failures = Failures(cloud, off - {name})
            left = {host: servers for host in exposed if (servers := failures.stranded(host))}
            if sum(map(len, left.values())) < sum(map(len, exposed.values())):
                off, exposed = off - {name}, left
    return off
