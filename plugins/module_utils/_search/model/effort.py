"""How long a search may go on, and how it tells of its progress."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

_SECONDS_BETWEEN_REPORTS = 5.0


def work_of(cells: float, tables: int = 1) -> float:
    """Work is counted in iterations of local search on 30 hosts and 250 servers. This turns tables into that unit."""
    return (cells + 40_000 * tables) / 68_000


@dataclass
class Timer:
    """The clock never steers a search, so results repeat unless `time_limit` cuts one short."""

    time_limit: float | None = None
    progress: Callable[[str], None] = lambda line: None
    clock: Callable[[], float] = time.monotonic
    ran_out: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self._started = self._reported = self.clock()
        self._doing, self._kept_back = "", 0.0

    def keep_back_for_the_end(self) -> None:
        """Call it when the search starts. Checking and explaining a plan take about half as long as getting here."""
        self._kept_back = min(self.clock() - self._started, self.time_limit or 0) / 2

    def out_of_time(self) -> bool:
        """Every long loop asks this, so it also keeps the progress lines coming."""
        seconds = self._seconds()
        self.ran_out |= self.time_limit is not None and seconds + self._kept_back >= self.time_limit
        return self.ran_out

    def report(self, line: str) -> None:
        self._doing = line
        self._seconds()

    def _seconds(self) -> float:
        if (now := self.clock()) - self._reported >= _SECONDS_BETWEEN_REPORTS and self._doing:
            self._reported = now
            self.progress(f"{now - self._started:.0f} s: {self._doing}")
        return now - self._started


@dataclass(frozen=True)
class Effort:
    factor: float = 1.0  # on the work budget
    workers: int = 1
    timer: Timer = field(default_factory=Timer)
