"""What a host's stand-in hypervisor reports. Both the tests and the lab's Nova import this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

PATH = "/lab/hardware"  # served beside Nova's API


@dataclass(frozen=True)
class Hardware:
    # Placement's fields by class, laid over the lab's usual inventory. None takes the class away.
    inventories: Mapping[str, Mapping[str, float] | None] = field(default_factory=dict)
    traits: Sequence[str] = ()
    hypervisor_type: str = "fake"
    hypervisor_version: int = 1000
    cpu_features: Sequence[str] = ("pge", "clflush")
    qcow2: bool = False  # raw images always boot
    host_ip: str = "127.0.0.1"
