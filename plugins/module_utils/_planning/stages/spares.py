"""Which hosts may be emptied, and which of the empty ones must stay on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..._checking.replay import Replay
from ..._model.snapshot import Server
from ..._policy.context import Context
from ..._policy.failures import Failure, standby_hosts
from ..._policy.restarts import RestartSearch, exposure_of


class EmptyHosts(NamedTuple):
    off: tuple[str, ...] = ()
    spare: tuple[str, ...] = ()


def can_be_emptied(context: Context, among: Iterable[str]) -> frozenset[str]:
    """Usage that no listed server explains may be a server on its way in. A closed host that is empty is not ours."""
    occupied = {server.host for server in context.snapshot.servers}
    return frozenset(
        name
        for name in among
        if (host := context.hosts[name]).up
        and name not in context.drained
        and name not in context.blazar.hosts
        and name not in context.shared(standby_hosts)
        and (host.enabled or name in occupied)
        and not (host.unlisted_vcpus or host.unlisted_memory_mb or host.unlisted_servers)
    )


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
    off = frozenset(host.name for host in hosts).difference(usable[: cloud.context.policy.spare_hosts])
    if cloud.context.policy.failover:
        off = _not_needed(cloud, off, usable)
    return EmptyHosts(tuple(sorted(off)), tuple(sorted(host.name for host in hosts if host.name not in off)))


def _not_needed(cloud: Replay, off: frozenset[str], usable: list[str]) -> frozenset[str]:
    """Hosts that were empty before the plan are the first to stay on, and the last to be let go again."""
    if not (unsure := [name for name in usable if name in off]):
        return off
    search, hosts = RestartSearch(cloud.context, cloud.servers_on, cloud.numa_shares), cloud.context.hosts
    occupied, exposed, kept = {server.host for server in cloud.context.snapshot.servers}, dict(search.exposed(off)), []

    def stranded(among: Iterable[Failure], without: frozenset[str]) -> dict[Failure, list[Server]]:
        return {failed: servers for failed in among if (servers := search.stranded(failed, without))}

    at_risk = list(exposed)
    for name in sorted(unsure, key=occupied.__contains__):
        if any(failed.crosses_zones or hosts[failed.hosts[0]].zone == hosts[name].zone for failed in exposed):
            left = stranded(exposed, off - {name})
            if exposure_of(left.values())[:2] < exposure_of(exposed.values())[:2]:
                off, exposed = off - {name}, left
                kept.append(name)
    for name in reversed(kept[:-1]):  # a later one may do its work too
        if exposure_of(stranded(at_risk, off | {name}).values()).is_within(exposure_of(exposed.values())):
            off |= {name}
    return off
