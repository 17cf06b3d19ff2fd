"""How many servers that do not exist yet would fit on a host."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from .._model.snapshot import Server
from .._policy.context import Context
from .._policy.numa.guests import guest_of, shares_at_start, small_memory_of
from .numa import claim
from .replay import Replay


class Fit(NamedTuple):
    servers: int
    runs_out: str  # a resource class, or "servers", "small_pages" or "numa_nodes"


class Room:
    """`asked` has the new servers as `unplaced`. It heeds no filter, and `cloud` must no longer change."""

    def __init__(self, cloud: Replay, asked: Context) -> None:
        self._cloud, self._asked = cloud, asked
        self._free, self._has_nodes = cache(self._free_on), bool(cloud.context.shared(shares_at_start))

    def fit(self, server: Server, host: str) -> Fit:
        fit = min(
            Fit(max(0, free) // amount, name)
            for name, amount in amounts_of(self._asked, server).items()
            if amount and (free := self._free(host, name)) is not None
        )
        if fit.servers and self._has_nodes and (guest := guest_of(self._asked, server)):
            held = dict(self._cloud.numa_shares.get(host, {}))
            for slot in range(fit.servers):
                if host not in self._cloud.numa_shares or not (shares := claim(self._asked.hosts[host], held, guest)):
                    return Fit(slot, "numa_nodes")
                held[f"slot {slot}"] = shares
        return fit

    def _free_on(self, host: str, name: str) -> int | None:
        """None if the host sets no limit."""
        cloud, described = self._cloud, self._asked.hosts[host]
        if name == "VCPU":
            return cloud.free_vcpus(host)
        if name == "MEMORY_MB":
            return cloud.free_memory_mb(host)
        if name == "small_pages":
            return cloud.free_small_memory_mb(host)
        if name == "servers":
            limit = cloud.context.instance_limit(described)
            return None if limit is None else limit - len(cloud.servers_on[host]) - described.unlisted_servers
        return cloud.free(host, name) or 0


def amounts_of(context: Context, server: Server) -> dict[str, int]:
    sizes = {"VCPU": server.vcpus, "MEMORY_MB": server.memory_mb, "servers": 1}
    return {**sizes, **server.resources, "small_pages": small_memory_of(context, server)}
