"""The part of a snapshot that no API shows. A plan carries it, since it is applied with no inventory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

from .host_config import HostConfig, NoNodes, SchedulerConfig
from .numa import MAX_NODES, GuestNode, NumaNode
from .reading.records import AtMostItems, Invalid
from .scheduling import CpuModel
from .snapshot import MAX_HOSTS, MAX_SERVERS, Host, Server, Snapshot


@dataclass(frozen=True, slots=True, kw_only=True)
class HostFacts:
    """Of all the hosts that are alike in them. The other keys are a Host's."""

    SPARSE_FROM = "config"

    hosts: tuple[str, ...]
    config: HostConfig | None = None
    hypervisor_cpu: str | None = None
    numa_nodes: Annotated[tuple[NumaNode, ...], AtMostItems(MAX_NODES)] = ()
    numa_packing: bool = False
    pci_devices: bool = False
    no_numa_nodes: NoNodes | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class GuestFacts:
    SPARSE_FROM = "cpu_model"

    id: str
    host: str
    cpu_model: str | None = None
    numa_nodes: Annotated[tuple[GuestNode, ...], AtMostItems(MAX_NODES)] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Hypervisors:
    scheduler: SchedulerConfig | None = None
    hosts: Annotated[tuple[HostFacts, ...], AtMostItems(MAX_HOSTS)] = ()
    servers: Annotated[tuple[GuestFacts, ...], AtMostItems(MAX_SERVERS)] = ()
    cpu_models: Annotated[tuple[CpuModel, ...], AtMostItems(MAX_HOSTS)] = ()

    def __post_init__(self) -> None:
        named = {each.hypervisor_cpu for each in self.hosts} | {each.cpu_model for each in self.servers}
        if missing := set(filter(None, named)) - {each.id for each in self.cpu_models}:
            raise Invalid(f"lacks {min(missing)[:60]!r}. Plan again.", "cpu_models")


def host_keys(source: Host | HostFacts) -> dict[str, Any]:
    return {each.name: getattr(source, each.name) for each in fields(HostFacts) if each.name != "hosts"}


def hypervisors_of(snapshot: Snapshot, movers: Collection[str], hosts: Collection[str]) -> Hypervisors | None:
    """Of every host that was read, of the `movers`, and of the NUMA guests on `hosts`."""
    alike = defaultdict(list)
    for host in snapshot.hosts:
        if host.config or host.numa_nodes:
            alike[HostFacts(hosts=(), **host_keys(host))].append(host.name)
    if not (alike or snapshot.scheduler):
        return None

    def is_wanted(server: Server) -> bool:
        return bool((server.cpu_model and server.id in movers) or (server.numa_nodes and server.host in hosts))

    servers = tuple(
        GuestFacts(id=each.id, host=each.host, cpu_model=each.cpu_model, numa_nodes=each.numa_nodes)
        for each in filter(is_wanted, snapshot.servers)
    )
    cpus = {each.hypervisor_cpu for each in alike} | {each.cpu_model for each in servers}
    return Hypervisors(
        scheduler=snapshot.scheduler,
        hosts=tuple(replace(facts, hosts=tuple(names)) for facts, names in alike.items()),
        servers=servers,
        cpu_models=tuple(each for each in snapshot.cpu_models if each.id in cpus),
    )
