"""The words in which a test describes the cloud it wants."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .failures import FailureStage

Status = Literal["ACTIVE", "PAUSED", "SHUTOFF", "SUSPENDED", "SHELVED_OFFLOADED", "ERROR"]


@dataclass(frozen=True)
class Group:
    name: str
    policy: Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"] = "anti-affinity"
    max_server_per_host: int | None = None
    project: str = "admin"


@dataclass(frozen=True)
class Network:
    name: str = "private"
    segments: Sequence[Sequence[str]] = ()  # the hosts of each segment, which make it a routed network


@dataclass(frozen=True)
class Port:
    network: Network = Network()
    vnic_type: str = "normal"


@dataclass(frozen=True)
class Volume:
    boot: bool = False  # made from the server's image
    encrypted: bool = False
    size_gb: int = 1


@dataclass(frozen=True)
class Server:
    name: str
    host: str
    vcpus: int = 1
    memory_mb: int = 2048
    project: str = "admin"
    status: Status = "ACTIVE"
    locked: bool = False
    metadata: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    zone: str | None = None  # booted with this zone, and so pinned to it
    migration_seconds: float | None = None
    migration_fails: FailureStage | None = None
    disk_gb: int = 10
    ephemeral_gb: int = 0
    swap_mb: int = 0
    extra_specs: Mapping[str, str] = field(default_factory=dict)
    image: Mapping[str, str] = field(default_factory=dict)  # Glance's properties, and disk_format
    hints: Mapping[str, str | Sequence[str]] = field(default_factory=dict)  # a list names servers that boot earlier
    forced: bool = False  # booted past the scheduler's filters, though not past Placement
    ports: Sequence[Port] = ()  # these two need Settings.neutron_and_cinder
    volumes: Sequence[Volume] = ()

    @property
    def flavor_name(self) -> str:
        rest = (self.disk_gb, self.ephemeral_gb, self.swap_mb, sorted(self.extra_specs.items()))
        suffix = "" if rest == (Server.disk_gb, 0, 0, []) else f"-{zlib.crc32(repr(rest).encode()):08x}"
        return f"c{self.vcpus}-m{self.memory_mb}{suffix}"


@dataclass(frozen=True)
class Aggregate:
    name: str
    hosts: Sequence[str]
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pool:
    """A provider that shares its disk with hosts, and takes over the disks of the servers on them."""

    name: str
    hosts: Sequence[str]
    disk_gb: int
