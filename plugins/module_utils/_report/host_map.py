"""Each host with its servers, what they are allocated and what they were measured to use."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._model.load import HostUse, Load, ServerUse
from .._model.plan import HostLoad
from .._model.snapshot import Host, Server, Snapshot


class MeasuredUse(NamedTuple):
    """None where nothing was measured."""

    cpu: float | None  # busy cores
    disk: float | None  # bytes a second
    network: float | None


class ServerEntry(NamedTuple):
    server: Server
    use: MeasuredUse


@dataclass(frozen=True, slots=True)
class HostEntry:
    host: Host
    servers: tuple[ServerEntry, ...]
    allocated: HostLoad
    use: MeasuredUse

    @property
    def free_memory_mb(self) -> int:
        return self.host.memory_capacity_mb - self.allocated.memory_mb


SORT_KEYS: Mapping[str, Callable[[HostEntry], float | None]] = {
    "servers": lambda entry: entry.allocated.servers,
    "vcpus_used": lambda entry: entry.allocated.vcpus,
    "memory_used": lambda entry: entry.allocated.memory_mb,
    "memory_free": lambda entry: entry.free_memory_mb,
    "load": lambda entry: entry.use.cpu,
    "disk": lambda entry: entry.use.disk,
    "network": lambda entry: entry.use.network,
}


def host_entries(snapshot: Snapshot, moved: Mapping[str, str] | None = None) -> list[HostEntry]:
    """In the snapshot's order. `moved` puts servers, by id, on other hosts."""
    load, moved = snapshot.load or Load(), moved or {}
    servers_on: dict[str, list[ServerEntry]] = {host.name: [] for host in snapshot.hosts}
    for server in snapshot.servers:
        servers_on[moved.get(server.id, server.host)].append(ServerEntry(server, server_use(load, server)))
    return [_entry(host, servers_on[host.name], load.hosts.get(host.name) or HostUse()) for host in snapshot.hosts]


def server_use(load: Load, server: Server) -> MeasuredUse:
    use = load.servers.get(server.id) or ServerUse()
    return MeasuredUse(*map(known_sample, (use.cpu, use.disk_bytes_per_second, use.network_bytes_per_second)))


def in_order(entries: Iterable[HostEntry], sort_by: str = "name", reverse: bool = False) -> list[HostEntry]:
    """Hosts with no figure to sort by come last, either way. Servers go by name."""
    by_name = [
        replace(entry, servers=tuple(sorted(entry.servers, key=lambda each: _natural(each.server.name))))
        for entry in sorted(entries, key=lambda entry: _natural(entry.host.name))
    ]
    if sort_by == "name":
        return by_name[::-1] if reverse else by_name
    figure, sign = SORT_KEYS[sort_by], -1 if reverse else 1
    return sorted(by_name, key=lambda entry: (figure(entry) is None, sign * (figure(entry) or 0)))


def _entry(host: Host, servers: list[ServerEntry], own: HostUse) -> HostEntry:
    allocated = HostLoad(
        servers=len(servers),
        vcpus=host.unlisted_vcpus + sum(each.server.vcpus for each in servers),
        memory_mb=host.unlisted_memory_mb + sum(each.server.memory_mb for each in servers),
    )
    cpu = known_sample(own.cpu)
    use = MeasuredUse(
        _total(each.use.cpu for each in servers) if cpu is None else cpu,
        _total(each.use.disk for each in servers),
        _total(each.use.network for each in servers),
    )
    return HostEntry(host, tuple(servers), allocated, use)


def known_sample(sample: float | None) -> float | None:
    """A negative sample means that nothing was measured."""
    return None if sample is None or sample < 0 else sample


def _total(samples: Iterable[float | None]) -> float | None:
    known = [sample for sample in samples if sample is not None]
    return sum(known) if known else None


def _natural(name: str) -> str:
    """So that cmp2 comes before cmp10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
