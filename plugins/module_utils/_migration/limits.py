"""How much a run may do at once, and how long it waits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from .._model.records import Amount, Between

Count = Annotated[int, Between(1, 10**6)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """The fields are options of `live_migrate`. Times are in seconds."""

    max_parallel: Count = 2
    max_per_source: Count = 1
    max_per_target: Count = 1
    batch_size: Amount = 0  # 0 is the whole plan
    move_timeout: Count = 900
    move_timeout_per_gib: Amount = 120
    poll_interval: Annotated[float, Between(0.1, 30)] = 2.0

    def timeout_for(self, memory_mb: int) -> float:
        return self.move_timeout + self.move_timeout_per_gib * memory_mb / 1024
