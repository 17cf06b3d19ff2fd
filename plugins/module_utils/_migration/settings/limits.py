"""The operator's settings for a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

from ..._model.reading.records import Amount, Between, Factor, Invalid
from .weights import Weights
from .windows import Windows

Count = Annotated[int, Between(1, 10**6)]
Interval = Annotated[float, Between(0.1, 30)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Each field is an option of `live_migrate`, with its type and default. Times are in seconds; 0 turns a limit off.

    Ansible cannot read the module's documentation or the role `migrate` from here. Add a new field there too:
    tests/unit/migration/test_limits.py names each place that is missing or differs.
    """

    max_parallel: Count = 2
    max_per_source: Count = 1
    max_per_target: Count = 1
    max_per_project: Amount = 0
    max_gib_in_flight: Factor = 0
    start_interval: Factor = 0
    max_failures: Amount = 0  # how many are put up with, so 0 stops at the first
    canary: bool = False
    batch_size: Amount = 0
    max_plan_age: Amount = 86400
    priority: Weights = field(default_factory=Weights)

    windows: tuple[str, ...] = ()
    time_zone: str = "UTC"
    move_timeout: Count = 900
    move_timeout_per_gib: Amount = 120
    stall_timeout: Amount | None = None  # by the size of the server
    force_complete: bool = False
    restore_after_abort: bool = True
    poll_interval: Interval = 2.0
    max_poll_interval: Interval = 15.0
    max_wait: Count = 3600

    control_aggregate: str | None = None
    control_file: str | None = None
    probe_port: Annotated[int, Between(0, 65535)] = 0
    probe_network: str | None = None
    probe_timeout: Count = 60

    def __post_init__(self) -> None:
        Windows(self.windows, self.time_zone)
        if self.probe_network and not self.probe_port:
            raise Invalid("has no effect without probe_port. Set that too.", "probe_network")

    def timeout_for(self, memory_mb: int, disk_gb: int) -> float:
        return self.move_timeout + self.move_timeout_per_gib * (memory_mb / 1024 + disk_gb)
