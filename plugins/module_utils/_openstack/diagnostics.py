"""Servers' counters, from Nova's diagnostics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from .._metrics.diagnostics import Reading
from .._migration.clock import Clock
from .._model.snapshot import Server
from .connection import Api, ApiError
from .paging import Json
from .parallel import read_each

MOST_FAILURES_PER_HOST = 2  # each can cost minutes of Nova's RPC timeouts

# The list of devices, their counters, and the counters' unit.
_FIGURES = {
    "cpu": ("cpu_details", ("time",), 1e-9),
    "disk_bytes_per_second": ("disk_details", ("read_bytes", "write_bytes"), 1),
    "network_bytes_per_second": ("nic_details", ("rx_octets", "tx_octets"), 1),
}


def read_counters(compute: Api, clock: Clock, servers: Sequence[Server]) -> dict[str, Reading | str]:
    host_of = {server.id: server.host for server in servers}
    failures: Counter[str] = Counter()

    def read(server_id: str) -> Reading | str:
        if failures[host := host_of[server_id]] >= MOST_FAILURES_PER_HOST:
            return f"{host} does not answer."
        try:
            reply = compute.get(f"/servers/{server_id}/diagnostics")
        except ApiError as error:
            failures[host] += error.transient or error.status is None
            return str(error)
        return Reading(clock.seconds(), _counters(reply))

    return read_each(read, host_of)


def _counters(reply: Json) -> dict[str, list[float]]:
    """Only the figures that every device has: part of a sum would look idle. libvirt gives -1 for what it lacks."""
    found = {}
    for figure, (devices, keys, unit) in _FIGURES.items():
        values = [device.get(key) for device in reply.get(devices) or () for key in keys]
        if values and all(isinstance(value, int) and value >= 0 for value in values):
            found[figure] = [value * unit for value in values]
    return found
