"""Seeded clouds shaped like a public one: four generations of hosts, each with about 90 mostly small servers."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal, NamedTuple

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import Load, ServerUse, Traffic
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.scheduling import (
    Aggregate,
    CpuModel,
    Flavor,
    Image,
    Inventory,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Host, Server, ServerGroup, Snapshot


class _Generation(NamedTuple):
    threads: int
    gib: int
    new_feature: str  # a server can move only to a CPU that has all the features of its own
    has_fast_disk: bool


class _Size(NamedTuple):
    vcpus: int
    gib: int
    disk_gb: int

    def flavor(self, needs_fast_disk: bool) -> str:
        return f"{'fast' if needs_fast_disk else 'plain'}.{self.vcpus}.{self.gib}"


_GENERATIONS = (
    _Generation(48, 256, "avx", False),
    _Generation(64, 384, "avx2", False),
    _Generation(96, 512, "avx512f", True),
    _Generation(128, 768, "amx", True),
)
_PER_THOUSAND = {
    _Size(1, 1, 10): 220,
    _Size(1, 2, 20): 260,
    _Size(2, 4, 40): 280,
    _Size(2, 8, 40): 90,
    _Size(4, 8, 80): 80,
    _Size(4, 16, 80): 35,
    _Size(8, 16, 160): 15,
    _Size(8, 32, 160): 12,
    _Size(16, 64, 320): 6,
    _Size(32, 128, 640): 2,
}
_GROUP_SHARES: dict[Literal["anti-affinity", "soft-anti-affinity", "soft-affinity"], float] = {
    "anti-affinity": 0.6,
    "soft-anti-affinity": 0.35,
    "soft-affinity": 0.05,
}
_ROLES = ("api", "build", "database", "kube", "proxy", "queue", "search", "store")
_FAST_DISK = "CUSTOM_FAST_DISK"
_NEEDS_FAST_DISK = 0.1  # of the servers on a host that has one
_HOSTS_IN_A_RACK = 10
_PROJECTS_FOR_A_HOST = 2
_LARGEST_GROUP = 20
_IMAGE = Image(id="linux", properties={})


@dataclass(frozen=True, kw_only=True)
class MixedCloud:
    """The same fields give the same snapshot. It breaks no rule, and no two members of a group share a host."""

    hosts: int = 50
    new_hosts: int = 0  # further hosts, empty and of the newest generation
    fill: float = 0.93  # the mean share of memory in use
    fill_range: float = 0.04  # each host's share is within this of the mean
    zones: int = 2
    groups_per_host: int = 4
    stuck: float = 0.02  # the share of servers that are stopped or locked
    load: bool = False
    seed: int = 1

    def snapshot(self) -> Snapshot:
        rng = random.Random(f"mixed {self.seed}")
        ages = [*rng.choices(_GENERATIONS, k=self.hosts), *[_GENERATIONS[-1]] * self.new_hosts]
        hosts = tuple(self._host(number, generation) for number, generation in enumerate(ages))
        # Sorted by a random id, so that their order tells nothing of their hosts.
        servers = tuple(sorted(self._servers(hosts[: self.hosts], rng), key=lambda server: server.id))
        return Snapshot(
            hosts=hosts,
            servers=servers,
            server_groups=tuple(_groups(servers, self.groups_per_host * self.hosts, rng)),
            aggregates=tuple(_racks(hosts)),
            flavors=tuple(_flavors()),
            images=(_IMAGE,),
            cpu_models=tuple(_cpu_models()),
            load=_load(servers, rng) if self.load else None,
        )

    def _host(self, number: int, generation: _Generation) -> Host:
        return Host(
            name=host_name(number),
            zone=f"zone{number // _HOSTS_IN_A_RACK % self.zones}",
            vcpus=generation.threads,
            cpu_allocation_ratio=4.0,
            memory_mb=generation.gib * 1024,
            reserved_memory_mb=16 * 1024,
            resources={"DISK_GB": Inventory(total=16 * generation.gib)},
            traits=(_FAST_DISK,) if generation.has_fast_disk else (),
            cpu_model=generation.new_feature,
            hypervisor_type="QEMU",
            hypervisor_version=8_002_000,
        )

    def _servers(self, hosts: Sequence[Host], rng: random.Random) -> Iterator[Server]:
        projects = [f"project{number}" for number in range(max(10, _PROJECTS_FOR_A_HOST * len(hosts)))]
        zipf, counts = list(accumulate(1 / rank for rank, _ in enumerate(projects, 1))), Counter[str]()
        for host in hosts:
            for size in _sizes_on(host, min(1.0, self.fill + rng.uniform(-1, 1) * self.fill_range), rng):
                (project,) = rng.choices(projects, cum_weights=zipf)
                counts[service := f"{project}-{rng.choice(_ROLES)}"] += 1
                server = Server(
                    id=f"{rng.getrandbits(128):032x}",
                    name=f"{service}-{counts[service]}",
                    host=host.name,
                    vcpus=size.vcpus,
                    memory_mb=size.gib * 1024,
                    resources={"DISK_GB": size.disk_gb},
                    project_id=project,
                    flavor=size.flavor(_FAST_DISK in host.traits and rng.random() < _NEEDS_FAST_DISK),
                    image=_IMAGE.id,
                )
                yield _stuck(server, rng) if rng.random() < self.stuck else server


def host_name(number: int) -> str:
    return f"compute{number:05}"


def _sizes_on(host: Host, fill: float, rng: random.Random) -> Iterator[_Size]:
    vcpus, gib = host.vcpu_capacity, fill * host.memory_capacity_mb / 1024
    while fitting := [size for size in _PER_THOUSAND if size.vcpus <= vcpus and size.gib <= gib]:
        (size,) = rng.choices(fitting, [_PER_THOUSAND[each] for each in fitting])
        vcpus, gib = vcpus - size.vcpus, gib - size.gib
        yield size


def _stuck(server: Server, rng: random.Random) -> Server:
    if rng.random() < 1 / 4:
        return replace(server, locked=True)
    return replace(server, status="SHUTOFF", power_state="shutdown")


def _groups(servers: Sequence[Server], count: int, rng: random.Random) -> Iterator[ServerGroup]:
    """Each holds servers of one service, and most hold two or three."""
    services: dict[str, dict[str, str]] = defaultdict(dict)
    for server in servers:
        services[server.name.rpartition("-")[0]][server.host] = server.id
    spread = [name for name, by_host in services.items() if len(by_host) > 1]
    for name in rng.sample(spread, min(count, len(spread))):
        size = min(_LARGEST_GROUP, 1 + int(1.8 * rng.paretovariate(1.5)))
        (policy,) = rng.choices(list(_GROUP_SHARES), list(_GROUP_SHARES.values()))
        yield ServerGroup(id=name, name=name, policy=policy, members=tuple(services[name].values())[:size])


def _racks(hosts: Sequence[Host]) -> Iterator[Aggregate]:
    for rack, first in enumerate(range(0, len(hosts), _HOSTS_IN_A_RACK)):
        names = tuple(host.name for host in hosts[first : first + _HOSTS_IN_A_RACK])
        yield Aggregate(name=f"rack{rack}", hosts=names, metadata={"rack": str(rack)})


def _flavors() -> Iterator[Flavor]:
    for size in _PER_THOUSAND:
        for specs in ({}, {f"trait:{_FAST_DISK}": "required"}):
            name = size.flavor(bool(specs))
            yield Flavor(id=name, name=name, vcpus=size.vcpus, memory_mb=size.gib * 1024, extra_specs=specs)


def _cpu_models() -> Iterator[CpuModel]:
    for features in accumulate((each.new_feature,) for each in _GENERATIONS):
        yield CpuModel(id=features[-1], arch="x86_64", vendor="Intel", features=features)


def _load(servers: Sequence[Server], rng: random.Random) -> Load:
    """Most servers are nearly idle, and a few are very busy. Traffic stays within a project."""
    uses, projects = {}, defaultdict(list)
    for server in (each for each in servers if not each.is_stopped):
        projects[server.project_id].append(server.id)
        uses[server.id] = ServerUse(
            cpu=round(server.vcpus * rng.betavariate(0.4, 3), 3),
            disk_bytes_per_second=round(rng.lognormvariate(12, 2)),
            network_bytes_per_second=round(rng.lognormvariate(11, 2)),
        )
    pairs = [rng.sample(ids, 2) for ids in projects.values() for _ in range(len(ids) // 2)]
    traffic = (Traffic(source=a, target=b, bytes_per_second=round(rng.lognormvariate(10, 2))) for a, b in pairs)
    return Load(window_seconds=3600, servers=uses, traffic=tuple(traffic))
