"""What a sample can be. One beyond these limits comes from a wrong unit or a counter that jumped."""

from __future__ import annotations

import math

from .._model.load import PRESSURES
from .._model.snapshot import Host, Server

SERVER_FIGURES = ("cpu", "cpu_steal", "disk_bytes_per_second", "network_bytes_per_second")
MOST_BYTES_PER_SECOND = 1e12


def server_limit(server: Server, figure: str) -> float:
    if figure.endswith("bytes_per_second"):
        return MOST_BYTES_PER_SECOND
    return 1.5 * server.cores + 1  # QEMU's own threads count too


def host_limit(host: Host, figure: str = "cpu") -> float:
    if figure in PRESSURES:
        return 100.0
    pinned = host.resources["PCPU"].total if "PCPU" in host.resources else 0
    return 1.5 * (host.vcpus + pinned) + 8  # Placement does not know the cores that a host keeps for itself


def flaw(value: float, limit: float) -> str | None:
    if not math.isfinite(value) or value < 0:
        return "invalid"
    return "implausible" if value > limit else None
