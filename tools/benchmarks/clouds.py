"""Seeded clouds shaped like ECMWF's Climate Data Store, in copies of 30 hosts and 250 servers."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Host, Server, Snapshot

HOSTS_IN_A_COPY = 30
SERVERS_IN_A_COPY = 250
NORMAL_FILL = 0.75
TIGHT_FILL = 0.9

RULES = (
    {"name": "archives apart", "servers": "archive-.*", "never_with": "archive-.*"},
    {"name": "production away from archives", "servers": "prod_.*", "never_with": "archive-.*"},
    {"name": "shop workers apart", "servers": "prod_shop-worker-.*", "never_with": "prod_shop-worker-.*"},
    {"name": "workers with their stores", "servers": r"(\w+)-worker-(\d+)", "always_with": r"(\w+)-store-(\d+)"},
    {"name": "databases apart", "servers": r"(\w+)-db-.*", "never_with": r"(\w+)-db-.*"},
)


class _Flavor(NamedTuple):
    vcpus: int
    gib: int


_ARCHIVE, _WORKER, _STORE, _DATABASE = _Flavor(16, 64), _Flavor(8, 32), _Flavor(4, 8), _Flavor(4, 16)
_GIB_BY_VCPUS = {1: (2,), 2: (4, 8), 4: (8, 16), 8: (16, 32), 16: (32, 64)}
_FLAVORS = [_Flavor(vcpus, gib) for vcpus, sizes in _GIB_BY_VCPUS.items() for gib in sizes]
_PAIRS_BY_PROJECT = {"prod_shop": 16, "prod_wiki": 6, "test_shop": 4}
_PROJECTS = (*_PAIRS_BY_PROJECT, "test_wiki", "dev_shop")
_ARCHIVES = 12
_DATABASES_IN_A_PROJECT = 3
_HOST = Host(name="", vcpus=48, memory_mb=190 * 1024, cpu_allocation_ratio=2.0)
_RANDOM_TRIES = 200


class _Room:
    """What is still free on each host."""

    def __init__(self, hosts: Sequence[Host]) -> None:
        self.vcpus = {host.name: host.vcpu_capacity for host in hosts}
        self.memory_mb = {host.name: host.memory_capacity_mb for host in hosts}

    def fits(self, host: str, vcpus: int, memory_mb: int) -> bool:
        return vcpus <= self.vcpus[host] and memory_mb <= self.memory_mb[host]

    def take(self, server: Server) -> Server:
        self.vcpus[server.host] -= server.vcpus
        self.memory_mb[server.host] -= server.memory_mb
        return server


class _CleanCopy:
    """Lays out the servers of one copy so that every rule holds."""

    def __init__(self, hosts: Sequence[Host], first_number: int, rng: random.Random) -> None:
        self.rng, self.first_number, self.room = rng, first_number, _Room(hosts)
        self.hosts = [host.name for host in hosts]
        self.archive_hosts, self.production_hosts = self.hosts[:_ARCHIVES], self.hosts[_ARCHIVES:]

    def servers(self, fill: float) -> list[Server]:
        servers = list(self._under_rules())
        gib_left = (fill * len(self.hosts) * _HOST.memory_mb - sum(each.memory_mb for each in servers)) / 1024
        while missing := SERVERS_IN_A_COPY - len(servers):
            # Sizes near the mean that is still needed are likelier, which steers the copy towards its fill.
            weights = [(abs(each.gib - gib_left / missing) + 4) ** -1.5 for each in _FLAVORS]
            (flavor,), project = self.rng.choices(_FLAVORS, weights), self.rng.choice(_PROJECTS)
            hosts = self.production_hosts if project.startswith("prod_") else self.hosts
            if roomy := [host for host in hosts if self.room.fits(host, flavor.vcpus, flavor.gib * 1024)]:
                servers.append(self._server(f"{project}-app", len(servers), flavor, self._emptiest_first(roomy)[0]))
                gib_left -= flavor.gib
        return servers

    def _under_rules(self) -> Iterator[Server]:
        for number, host in enumerate(self.archive_hosts):
            yield self._server("archive", number, _ARCHIVE, host)
        for project, pairs in _PAIRS_BY_PROJECT.items():
            hosts = self.production_hosts if project.startswith("prod_") else self.archive_hosts
            for number, host in enumerate(self._emptiest_first(hosts)[:pairs]):
                yield self._server(f"{project}-worker", number, _WORKER, host)
                yield self._server(f"{project}-store", number, _STORE, host)
            for number, host in enumerate(self.rng.sample(hosts, _DATABASES_IN_A_PROJECT)):
                yield self._server(f"{project}-db", number, _DATABASE, host)

    def _emptiest_first(self, hosts: list[str]) -> list[str]:
        return sorted(self.rng.sample(hosts, len(hosts)), key=lambda host: -self.room.memory_mb[host])

    def _server(self, role: str, number: int, flavor: _Flavor, host: str) -> Server:
        # The planner sorts servers by id, so an id must not tell what its server is.
        return self.room.take(
            Server(
                id=f"{self.rng.getrandbits(128):032x}",
                name=f"{role}-{self.first_number + number}",
                host=host,
                vcpus=flavor.vcpus,
                memory_mb=flavor.gib * 1024,
            )
        )


def clean_cloud(seed: int, copies: int = 1, fill: float = NORMAL_FILL) -> Snapshot:
    """A cloud that breaks no rule, with about `fill` of its memory in use."""
    rng = random.Random(f"layout {seed}")
    hosts = tuple(replace(_HOST, name=f"host{number:05}") for number in range(copies * HOSTS_IN_A_COPY))
    servers: list[Server] = []
    for first in range(0, len(hosts), HOSTS_IN_A_COPY):
        servers += _CleanCopy(hosts[first : first + HOSTS_IN_A_COPY], len(servers), rng).servers(fill)
    return Snapshot(hosts=hosts, servers=tuple(servers))


def scattered_cloud(seed: int, copies: int = 1, fill: float = NORMAL_FILL) -> Snapshot:
    """The clean cloud's servers, each on a random host that has room, whatever the rules say."""
    clean, rng = clean_cloud(seed, copies, fill), random.Random(f"scatter {seed}")
    room, names = _Room(clean.hosts), [host.name for host in clean.hosts]
    servers = []
    for server in sorted(clean.servers, key=lambda each: (-each.memory_mb, each.id)):
        candidates = chain((rng.choice(names) for _ in range(_RANDOM_TRIES)), names)
        host = next(host for host in candidates if room.fits(host, server.vcpus, server.memory_mb))
        servers.append(room.take(replace(server, host=host)))
    return replace(clean, servers=tuple(servers))
