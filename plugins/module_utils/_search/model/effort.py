"""How long a search may go on, and how it tells of its progress."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

_SECONDS_BETWEEN_REPORTS = 5.0


@dataclass
class Timer:
    """The clock never steers a search, so results repeat unless `time_limit` cuts one short."""

    time_limit: float | None = None
    progress: Callable[[str], None] = lambda line: None
    clock: Callable[[], float] = time.monotonic
    ran_out: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self._started = self._reported = self.clock()

    def out_of_time(self) -> bool:
        self.ran_out |= self.time_limit is not None and self.clock() - self._started >= self.time_limit
        return self.ran_out

    def report(self, line: str) -> None:
        if (now := self.clock()) - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            self.progress(f"{now - self._started:.0f} s: {line}")


@dataclass(frozen=True)
class Effort:
    factor: float = 1.0  # on the work budget
    workers: int = 1
    timer: Timer = field(default_factory=Timer)
