"""A cloud at one moment: hosts, servers and server groups."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal

from .errors import suggest
from .host_config import HostConfig, NoNodes, SchedulerConfig
from .kubernetes import MAX_CLUSTERS, Cluster
from .load import Load
from .numa import MAX_NODES, GuestNode, NumaNode
from .reading.records import Amount, AtMostItems, Between, Factor, Invalid, ReadBy, check_format, read_record
from .scheduling import (
    Aggregate,
    ChildProvider,
    CpuModel,
    Flavor,
    Image,
    Inventory,
    LeftOut,
    Names,
    Ratio,
    SharedPool,
    Units,
)

FORMAT = 1
MAX_HOSTS = 20_000
MAX_SERVERS = 200_000
WHAT_IF = "what-if"  # no gathered cloud has this id, so live_migrate refuses the plan

# What keeps a server in place, though neither its flavor nor its image shows it.
Hazard = Literal[
    "direct_port",
    "indirect_port",
    "accelerator_port",
    "ports_unknown",
    "encrypted_volume",
    "volumes_unknown",
    "numa",
    "huge_pages",
]
Unread = Literal["ports", "volumes", "topology"]


@lru_cache(maxsize=64)
def _status(text: str) -> str:
    """Any state of Nova's, present or future. A mistyped ACTIVE would silently hold its server in place."""
    status = unicodedata.normalize("NFKC", text).strip().upper()
    nearest = difflib.get_close_matches(status, ("ACTIVE", "PAUSED"), n=1, cutoff=0.8)
    if nearest and nearest[0] != status:
        raise Invalid(f"{text[:60]!r} is not a status of Nova's. Did you mean {nearest[0]!r}?")
    return status


def _microversion(text: str) -> str:
    if not re.fullmatch(r"\d{1,4}\.\d{1,4}", text):
        raise Invalid(f"expected a version such as '2.96', found {text[:60]!r}.")
    return text


@dataclass(frozen=True, slots=True, kw_only=True)
class CloudIdentity:
    """Tells one cloud and region from another. Only `id` is compared; the rest is for people."""

    id: str
    name: str | None = None
    region: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Host:
    SPARSE_FROM = "unlisted_servers"

    name: str
    vcpus: Amount
    memory_mb: Amount
    cpu_allocation_ratio: Ratio = 1.0
    ram_allocation_ratio: Ratio = 1.0
    reserved_vcpus: Amount = 0
    reserved_memory_mb: Amount = 0
    # Placement's usage less that of the listed servers: leaks, resizes and migrations in flight.
    unlisted_vcpus: Amount = 0
    unlisted_memory_mb: Amount = 0
    zone: str | None = None
    enabled: bool = True
    up: bool = True
    hypervisor_hostname: str | None = None
    provider_id: str | None = None
    unlisted_servers: Amount = 0  # on their way in or out, which Nova counts too
    resources: Mapping[str, Inventory] = field(default_factory=dict)  # every class but VCPU and MEMORY_MB
    units: Mapping[str, Units] = field(default_factory=dict)  # of any class, where they are not the default
    traits: Names = ()
    children: tuple[ChildProvider, ...] = ()
    hypervisor_type: str | None = None
    hypervisor_version: int | None = None
    cpu_model: str | None = None
    host_ip: str | None = None
    numa_nodes: Annotated[tuple[NumaNode, ...], AtMostItems(MAX_NODES)] = ()  # in Nova's order; none if not known
    numa_packing: bool = False  # packing_host_numa_cells_allocation_strategy
    pci_devices: bool = False  # Nova tracks some, and so tries the nodes in an order that we cannot tell
    no_numa_nodes: NoNodes | None = None  # why a host that was read has none
    inventory_name: str | None = None  # in Ansible's inventory
    config: HostConfig | None = None  # none if the host was not read
    hypervisor_cpu: str | None = None  # what it can give a guest, as an id in cpu_models
    removed: bool = False  # by a what-if. It stays listed, as the source of the moves that empty it

    @property
    def vcpu_capacity(self) -> int:
        return max(0, int((self.vcpus - self.reserved_vcpus) * self.cpu_allocation_ratio))

    @property
    def memory_capacity_mb(self) -> int:
        return max(0, int((self.memory_mb - self.reserved_memory_mb) * self.ram_allocation_ratio))


@dataclass(frozen=True, slots=True, kw_only=True)
class LastMigration:
    SPARSE_FROM = "failed_targets"

    at: datetime
    completed: bool = True
    failed_targets: Mapping[str, datetime] = field(default_factory=dict)  # since it came to its host, and when
    failures: Amount = 0  # in a row, up to this one


@dataclass(frozen=True, slots=True, kw_only=True)
class Server:
    SPARSE_FROM = "power_state"

    id: str
    name: str
    host: str
    vcpus: Amount  # this and memory_mb are what it asks of Placement, so pinned CPUs are under `resources`
    memory_mb: Amount
    status: Annotated[str, ReadBy(_status)] = "ACTIVE"
    locked: bool = False
    task_state: str | None = None
    project_id: str | None = None
    power_state: str | None = None  # only if it is neither running nor paused
    busy_since: datetime | None = None  # with a task_state: when Nova last changed its record
    resources: Mapping[str, Amount] = field(default_factory=dict)  # every class but VCPU and MEMORY_MB
    flavor: str | None = None
    image: str | None = None  # none if its properties are not known
    volume_backed: bool = False
    other_disks: bool = False  # an ephemeral disk, swap or a config drive
    pinned_zone: str | None = None
    unpinned: bool = False  # known to be pinned to no zone
    scheduler_hints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    segments: tuple[str, ...] = ()  # the aggregates of the hosts that reach each of its routed subnets
    hazards: tuple[Hazard, ...] = ()
    unread: tuple[Unread, ...] = ()
    numa_nodes: Annotated[
        tuple[GuestNode, ...], AtMostItems(MAX_NODES)
    ] = ()  # none if it has none, or they are not known
    cpu_model: str | None = None  # the CPU that its guest sees, if libvirt was read
    last_migration: LastMigration | None = None
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def cores(self) -> int:
        """The vCPUs that the guest sees, shared and pinned."""
        return self.vcpus + self.resources.get("PCPU", 0)

    @property
    def is_stopped(self) -> bool:
        """It holds its room, and uses none of it."""
        return self.status in ("SHUTOFF", "SUSPENDED", "SHELVED")

    @property
    def has_host_disk(self) -> bool:
        """Whether Nova keeps a disk of it in the host's own storage, be that files, LVM or RBD."""
        return not self.volume_backed or self.other_disks or bool(self.resources.get("DISK_GB"))


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerGroup:
    id: str
    name: str
    policy: Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]
    members: tuple[str, ...] = ()  # may name servers that are on no host, and so not in the snapshot
    max_server_per_host: Annotated[int, Between(1, MAX_SERVERS)] = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    SPARSE_FROM = "scheduler"

    format: int = FORMAT
    taken_at: datetime | None = None
    cloud: CloudIdentity | None = None
    compute_api_version: Annotated[str, ReadBy(_microversion)] | None = None
    history_hours: Factor | None = None  # how far back `last_migration` was looked for
    waited_for_migrations: bool = False
    attachments_read: bool = False  # ports and volumes, but for each server's `unread`
    hosts: Annotated[tuple[Host, ...], AtMostItems(MAX_HOSTS)]
    servers: Annotated[tuple[Server, ...], AtMostItems(MAX_SERVERS)]
    server_groups: Annotated[tuple[ServerGroup, ...], AtMostItems(MAX_SERVERS)] = ()
    aggregates: Annotated[tuple[Aggregate, ...], AtMostItems(MAX_HOSTS)] = ()
    flavors: Annotated[tuple[Flavor, ...], AtMostItems(MAX_SERVERS)] = ()
    images: Annotated[tuple[Image, ...], AtMostItems(MAX_SERVERS)] = ()
    cpu_models: Annotated[tuple[CpuModel, ...], AtMostItems(MAX_HOSTS)] = ()
    shared_pools: Annotated[tuple[SharedPool, ...], AtMostItems(MAX_HOSTS)] = ()
    project_names: Mapping[str, str] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    load: Load | None = None
    scheduler: SchedulerConfig | None = None  # as read on the controllers
    kubernetes: Annotated[tuple[Cluster, ...], AtMostItems(MAX_CLUSTERS)] = ()

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)
        names = _unique((host.name for host in self.hosts), "hosts", "name")
        ids = _unique((server.id for server in self.servers), "servers", "id")
        _unique((group.id for group in self.server_groups), "server_groups", "id")
        _check_references(self.servers, "servers", "host", names)
        _check_references(
            self.servers, "servers", "flavor", _unique((each.id for each in self.flavors), "flavors", "id")
        )
        _check_references(self.servers, "servers", "image", _unique((each.id for each in self.images), "images", "id"))
        models = _unique((each.id for each in self.cpu_models), "cpu_models", "id")
        _check_references(self.hosts, "hosts", "cpu_model", models)
        _check_references(self.hosts, "hosts", "hypervisor_cpu", models)
        _check_references(self.servers, "servers", "cpu_model", models)
        _unique((cluster.name for cluster in self.kubernetes), "kubernetes", "name")
        self._check_segments()
        self._check_nodes()
        if self.cloud is None:  # written by hand; in a gathered snapshot, tenants choose the names
            self._check_members(ids)
            for index, cluster in enumerate(self.kubernetes):
                if unknown := {node.server_id for node in cluster.nodes} - ids:
                    problem = f"no server has the id {min(unknown)[:80]!r}. {suggest(min(unknown), ids)}"
                    raise Invalid(problem, "kubernetes", index, "nodes")

    def with_clusters(self, clusters: tuple[Cluster, ...]) -> Snapshot:
        """They may be older, and have nodes whose servers are gone, which a snapshot that is read must not."""
        twin = copy(self)
        object.__setattr__(twin, "kubernetes", clusters)
        return twin

    def project_of(self, server: Server) -> str:
        """Its name, or else its id."""
        return self.project_names.get(server.project_id or "", server.project_id or "")

    def size_and_owner(self, server: Server) -> dict[str, Any]:
        """The fields that a move repeats of its server."""
        owner = {"project_id": server.project_id, "project_name": self.project_names.get(server.project_id or "")}
        return {"vcpus": server.vcpus, "memory_mb": server.memory_mb, **owner}

    def _check_segments(self) -> None:
        known = {aggregate.name for aggregate in self.aggregates}
        for index, server in enumerate(self.servers):
            for name in server.segments:
                if name not in known:
                    problem = f"{name[:80]!r} is not among the aggregates. {suggest(name, known)}"
                    raise Invalid(problem, "servers", index, "segments")

    def _check_nodes(self) -> None:
        nodes = {host.name: [node.id for node in host.numa_nodes] for host in self.hosts}
        for index, ids in enumerate(nodes.values()):
            if len(set(ids)) < len(ids):
                raise Invalid("an id is used twice. Give each node its own.", "hosts", index, "numa_nodes")
        for index, server in enumerate(self.servers):
            for node in server.numa_nodes:
                if (known := nodes[server.host]) and node.host_node not in known:
                    problem = f"{server.host} has no node {node.host_node}. Set host_node to one of {known}."
                    raise Invalid(problem, "servers", index, "numa_nodes")

    def _check_members(self, ids: set[str]) -> None:
        """An unknown member is allowed, so one that was meant to be known would silently leave its group."""
        id_of = {server.name: server.id for server in self.servers}
        for index, group in enumerate(self.server_groups):
            for member in (each for each in group.members if each not in ids):
                path = "server_groups", index, "members"
                if member in id_of:
                    raise Invalid(f"{member!r} is a server's name. Write its id, {id_of[member]!r}.", *path)
                if ids.intersection(member.replace(",", " ").split()):
                    raise Invalid(f"{member[:60]!r} is read as one id. Write a list, such as [s1, s2].", *path)


def _check_references(records: Iterable[object], section: str, key: str, known: set[str]) -> None:
    for index, record in enumerate(records):
        if (value := getattr(record, key)) is not None and value not in known:
            raise Invalid(f"{value!r} is not among the {key}s. {suggest(value, known)}", section, index, key)


def _unique(values: Iterable[str], section: str, key: str) -> set[str]:
    seen: set[str] = set()
    for index, value in enumerate(values):
        if value in seen:
            raise Invalid(f"{value!r} is used twice. Give each its own {key}.", section, index, key)
        seen.add(value)
    return seen


def read_snapshot(data: object, origin: str = "snapshot") -> Snapshot:
    return read_record(Snapshot, data, origin)
