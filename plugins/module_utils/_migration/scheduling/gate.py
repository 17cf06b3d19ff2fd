"""Whether the run may start moves at all: failures, the operator, the window and the pace."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from ..._model.result import MoveResult
from ..._policy.context import Refusal
from ..clock import Clock
from ..settings.limits import Limits
from ..settings.windows import Windows
from .control import Command
from .dispatch import Dispatcher

# After these, other moves can go on, if the server is unharmed on its source, or gone.
_HARMLESS_FAILURES = frozenset(
    ["request_refused", "refused", "migration_failed", "cancelled", "timeout", "stalled", "server_deleted"]
)


def halt_after(moves: Mapping[int, MoveResult], limits: Limits) -> Refusal | None:
    """Why these outcomes allow no further start."""
    failures = 0
    for step, move in moves.items():
        if move.outcome == "unknown" and move.code != "in_flight":
            return Refusal("failure", f"move {step} ended as {move.code}")
        if move.outcome != "failed":
            continue
        if move.code not in _HARMLESS_FAILURES or move.host not in (None, move.source) or move.server_status == "ERROR":
            return Refusal("failure", f"move {step} ended as {move.code}")
        if limits.canary and all(each.outcome != "completed" for each in moves.values()):
            return Refusal("failure", f"the canary, move {step}, failed")
        if (failures := failures + 1) > limits.max_failures:
            return Refusal("failure", f"move {step} failed")
    return None


class Gate:
    """A halt starts nothing more. A voluntary stop or a pause still finishes what is half done."""

    def __init__(
        self, limits: Limits, clock: Clock, dispatcher: Dispatcher, batch: Collection[int], proven: bool
    ) -> None:
        self._limits, self._clock, self._dispatcher, self._batch = limits, clock, dispatcher, frozenset(batch)
        self._windows = Windows(limits.windows, limits.time_zone)
        self.halt: Refusal | None = None
        self.stop: Refusal | None = None
        self.pause: str | None = None
        self.proven = proven or not limits.canary  # whether a first move has gone well
        self.next_start = -math.inf
        self._seconds_left = math.inf
        self._unfinished: set[int] = set()

    def halt_for(self, code: str, reason: str) -> None:
        self.halt = self.halt or Refusal(code, reason)

    @property
    def has_work(self) -> bool:
        return not self._batch.isdisjoint(self._dispatcher.waiting)

    def left_to_finish(self) -> set[int]:
        """What later batches must still do before a voluntary stop can take effect, if the window allows."""
        unfinished = self._dispatcher.unfinished()
        if self.halt or not self._batch.isdisjoint(unfinished):
            return set()
        self.is_open(0)
        return unfinished if any(map(self.fits_window, unfinished)) else set()

    def obey(self, command: Command) -> None:
        self.pause = command.source if command.action == "pause" else None
        if command.action == "stop":
            self.stop = self.stop or Refusal("operator", command.source)

    def note_start(self) -> None:
        self.next_start = self._clock.seconds() + self._limits.start_interval

    def is_open(self, in_flight: int) -> bool:
        """Call before each `may_start` round, since it reads the clock."""
        self._seconds_left = self._windows.seconds_left(self._clock.now())
        self._unfinished = self._dispatcher.unfinished() if self.stop or self.pause else set()
        return not self.halt and (self.proven or not in_flight) and self._clock.seconds() >= self.next_start

    def may_start(self, step: int) -> bool:
        if step not in self._batch or ((self.stop or self.pause) and step not in self._unfinished):
            return False
        return self.fits_window(step)

    def fits_window(self, step: int) -> bool:
        """A server is parked, or parted from its partner, only if there is time to finish."""
        if self._seconds_left == math.inf:
            return True
        steps = self._dispatcher.with_all_it_takes([step])
        seconds = sum(map(self._dispatcher.seconds, steps)) + self._limits.start_interval * (len(steps) - 1)
        return seconds <= self._seconds_left

    def why_no_start(self) -> Refusal | None:
        """Why no waiting move will ever start, if that is so. Only for when none is in flight."""
        if self.halt:
            return self.halt
        self.is_open(0)
        wanted = self._unfinished & self._batch if self.stop else self._batch
        if any(self.fits_window(step) for step in self._dispatcher.ready() if step in wanted):
            return None
        if self._seconds_left:
            return self.stop or Refusal("window", "no move left would end inside the maintenance window")
        return self.stop or Refusal("window", "the maintenance window is closed")
