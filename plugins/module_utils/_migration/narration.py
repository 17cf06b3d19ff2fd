"""Lines of progress, and the statistics behind them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .._model.errors import abridge
from .._model.result import MoveResult, Statistics
from .clock import Clock
from .watching.watch import Watch

# With room for one more look at the cloud, a line comes at least every 30 seconds.
HEARTBEAT_SECONDS = 20


class Narrator:
    def __init__(self, clock: Clock, progress: Callable[[str], None], total: int, finished: int) -> None:
        self._clock, self._progress, self._total, self._finished = clock, progress, total, finished
        self._began = self._last_line = clock.seconds()
        self._durations: list[float] = []
        self._memory_mb = 0

    @property
    def due_in(self) -> float:
        return self._last_line + HEARTBEAT_SECONDS - self._clock.seconds()

    def say(self, line: str) -> None:
        self._last_line = self._clock.seconds()
        self._progress(line)

    def count(self, memory_mb: int, seconds: float) -> None:
        self._durations.append(seconds)
        self._memory_mb += memory_mb

    def outcome(self, move: MoveResult, took: float | None = None) -> None:
        detail = f": {move.reason}" if move.reason else "" if took is None else f" in {took:.0f} s"
        detail += ", forced" if move.forced and move.outcome == "completed" else ""
        self._finished += 1
        # The outcome comes first, so that no server's name can make a line begin like another.
        count = f"[{self._finished}/{self._total}]"
        self.say(f"{count} {move.outcome}  {move.source} -> {move.target}  {move.server_name}{detail}")

    def heartbeat(self, watches: Iterable[Watch], waiting: int, seconds_left: float, held_by: str | None) -> None:
        flying = abridge(f"{watch.move.server_name} ({watch.elapsed:.0f} s)" for watch in watches)
        state = held_by or f"about {seconds_left / 60:.0f} min left"
        self.say(f"in flight: {flying or 'none'}; {waiting} waiting; {state}")

    def statistics(self, seconds_left: float) -> Statistics:
        elapsed = self._clock.seconds() - self._began
        return Statistics(
            seconds=round(elapsed),
            completed=len(self._durations),
            mean_seconds=round(sum(self._durations) / max(1, len(self._durations)), 1),
            gib_per_minute=round(self._memory_mb / 1024 / max(elapsed / 60, 1e-9), 1),
            seconds_left=round(seconds_left),
        )
