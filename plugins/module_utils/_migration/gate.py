"""Whether the run may start moves at all: failures, the operator, the window and the pace."""

from __future__ import annotations

import math

from .._policy.facts import Refusal
from .clock import Clock
from .control import Order
from .dispatch import Dispatcher
from .limits import Limits
from .windows import Windows


class Gate:
    """A halt starts nothing more. A voluntary stop or a pause still finishes what is half done."""

    def __init__(self, limits: Limits, clock: Clock, dispatcher: Dispatcher, failures: int, proven: bool) -> None:
        self._limits, self._clock, self._dispatcher = limits, clock, dispatcher
        self._windows = Windows(limits.windows, limits.time_zone)
        self.halt: Refusal | None = None
        self.stop: Refusal | None = None
        self.pause: str | None = None
        self.proven = proven or not limits.canary  # whether a first move has gone well
        self.next_start = -math.inf
        self._failures = failures
        self._seconds_left = math.inf
        self._unfinished: set[int] = set()

    def halt_for(self, code: str, reason: str) -> None:
        self.halt = self.halt or Refusal(code, reason)

    def count_failure(self, step: int) -> None:
        self._failures += 1
        if not self.proven:
            self.halt_for("failure", f"the canary, move {step}, failed")
        elif self._failures > self._limits.max_failures:
            self.halt_for("failure", f"move {step} failed")

    def heed(self, order: Order) -> None:
        self.pause = order.source if order.action == "pause" else None
        if order.action == "stop":
            self.stop = self.stop or Refusal("operator", order.source)

    def note_start(self) -> None:
        self.next_start = self._clock.seconds() + self._limits.start_interval

    def is_open(self, in_flight: int) -> bool:
        """Call before each `may_start` round, since it reads the clock."""
        self._seconds_left = self._windows.seconds_left(self._clock.now())
        self._unfinished = self._dispatcher.unfinished() if self.stop or self.pause else set()
        return not self.halt and (self.proven or not in_flight) and self._clock.seconds() >= self.next_start

    def may_start(self, step: int) -> bool:
        if (self.stop or self.pause) and step not in self._unfinished:
            return False
        return self.fits_window(step)

    def fits_window(self, step: int) -> bool:
        """A server is parked, or parted from its partner, only if there is time to finish."""
        if self._seconds_left == math.inf:
            return True
        steps = self._dispatcher.with_all_it_takes([step])
        seconds = sum(map(self._dispatcher.seconds, steps)) + self._limits.start_interval * (len(steps) - 1)
        return seconds <= self._seconds_left

    def verdict(self) -> Refusal | None:
        """Why no waiting move will ever start, if that is so. Only for when none is in flight."""
        if self.halt:
            return self.halt
        self.is_open(0)
        wanted = self._unfinished if self.stop else self._dispatcher.waiting.keys()
        if any(self.fits_window(step) for step in self._dispatcher.ready() if step in wanted):
            return None
        closed = (
            "the maintenance window is closed"
            if not self._seconds_left
            else "no move left would end inside the maintenance window"
        )
        return self.stop or Refusal("window", closed)
