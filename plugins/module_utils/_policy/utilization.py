"""How busy servers and hosts are: as measured, and by their allocation where a figure is missing."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from .._model.load import HostUse, Load, ServerUse
from .._model.snapshot import Host, Server, Snapshot

CORE = 1000  # CPU is counted in thousandths of a core, and I/O in kB/s
_UNMEASURED, _UNMEASURED_HOST = ServerUse(), HostUse()
_FIGURES: dict[str, Callable[[ServerUse], float | None]] = {
    "cpu": lambda use: use.cpu,
    "disk": lambda use: use.disk_bytes_per_second,
    "network": lambda use: use.network_bytes_per_second,
    "cpu_steal": lambda use: use.cpu_steal,
}


def _is_known(sample: float | None) -> bool:
    return sample is not None and sample >= 0


class Utilization:
    """With no CPU figure at all, a host's use is the share of its vCPUs that is allocated."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._load, self._servers = snapshot.load or Load(), snapshot.servers
        self._samples = {
            name: {
                server.id: sample or 0.0
                for server in (snapshot.servers if snapshot.load else ())
                if _is_known(sample := figure(self._load.servers.get(server.id, _UNMEASURED)))
            }
            for name, figure in _FIGURES.items()
        }
        self.cpu_is_measured = bool(self._samples["cpu"]) or any(_is_known(h.cpu) for h in self._load.hosts.values())

    def cpu(self, server: Server) -> int:
        if not self.cpu_is_measured:
            return server.vcpus * CORE
        return round(self._figure("cpu", server, server.cores) * CORE)

    def disk(self, server: Server) -> int:
        return round(self._figure("disk", server, server.cores * self._usual["disk"]) / 1000)

    def network(self, server: Server) -> int:
        return round(self._figure("network", server, server.cores * self._usual["network"]) / 1000)

    def _figure(self, name: str, server: Server, allocated: float) -> float:
        return self._samples[name].get(server.id, 0.0 if server.is_stopped else allocated)

    @cached_property
    def _usual(self) -> dict[str, float]:
        """I/O has no allocation, so a server with no figure gets the mean of the others' for each of its cores."""
        cores = {server.id: server.cores for server in self._servers}
        return {
            name: sum(samples.values()) / max(1, sum(cores[each] for each in samples))
            for name, samples in self._samples.items()
        }

    def cpu_capacity(self, host: Host) -> int:
        if not self.cpu_is_measured:
            return host.vcpu_capacity * CORE
        return (host.vcpus + (pinned.total if (pinned := host.resources.get("PCPU")) else 0)) * CORE

    def cpu_base(self, host: Host) -> int:
        """What the host uses beyond its servers. Below zero only if it was measured and none of them was."""
        measured = self._load.hosts.get(host.name, _UNMEASURED_HOST).cpu
        if measured is None or measured < 0:
            return host.unlisted_vcpus * CORE
        beyond = round(measured * CORE) - self._cpu_of_servers[host.name]
        return max(beyond, 0) if any(s.id in self._samples["cpu"] for s in self._servers_on[host.name]) else beyond

    def cpu_share(self, host: Host) -> float:
        return (self.cpu_base(host) + self._cpu_of_servers[host.name]) / max(1, self.cpu_capacity(host))

    def stayed(self, host: Host, minutes: float, holds: Callable[[float], bool]) -> bool:
        """Whether the host's CPU share has met a test for that long. An allocation is no passing peak."""
        if not holds(self.cpu_share(host)):
            return False
        if not (self.cpu_is_measured and minutes):
            return True
        if not (recent := self._load.hosts.get(host.name, _UNMEASURED_HOST).recent_cpu):
            return self._load.window_seconds is None or self._load.window_seconds >= minutes * 60
        steps, capacity = math.ceil(minutes * 60 / self._load.step_seconds), max(1, self.cpu_capacity(host))
        return len(recent) >= steps and all(each >= 0 and holds(each * CORE / capacity) for each in recent[-steps:])

    def steal_share(self, host: Host) -> float:
        """Of its servers' cores, as far as their steal was measured."""
        steal = self._samples["cpu_steal"]
        measured = [server for server in self._servers_on[host.name] if server.id in steal]
        return sum(steal[server.id] for server in measured) / max(1, sum(server.cores for server in measured))

    def pressure(self, host: Host, figure: str) -> float | None:
        sample: float | None = getattr(self._load.hosts.get(host.name, _UNMEASURED_HOST), figure)
        return sample if _is_known(sample) else None

    def coverage(self, servers: Sequence[Server]) -> dict[str, float]:
        """For each figure, the share of the running servers that have it."""
        running = [server.id for server in servers if not server.is_stopped]
        return {
            name: sum(each in samples for each in running) / len(running) if running else 1.0
            for name, samples in self._samples.items()
        }

    @cached_property
    def _servers_on(self) -> dict[str, list[Server]]:
        found = defaultdict(list)
        for server in self._servers:
            found[server.host].append(server)
        return found

    @cached_property
    def _cpu_of_servers(self) -> Counter[str]:
        return Counter({host: sum(map(self.cpu, servers)) for host, servers in self._servers_on.items()})
