"""Ends a migration that has passed its deadline or has stalled."""

from __future__ import annotations

import contextlib
import math

from .._model.errors import CloudError
from .compute import Migration
from .limits import Limits
from .surroundings import Surroundings

_ASK_AGAIN_SECONDS = 15


class Intervention:
    """Nova's 202 to an abort promises nothing, so only the record tells whether it worked."""

    def __init__(self, world: Surroundings, limits: Limits, timeout: float) -> None:
        self.cause: str | None = None
        self._compute, self._clock, self._limits, self._timeout = world.compute, world.clock, limits, timeout
        self._least_left = math.inf
        self._progressed = self._since = 0.0
        self._stalled = self._accepted = False
        self._asked = -math.inf

    @property
    def waited(self) -> float:
        return self._clock.seconds() - self._since if self.cause else 0.0

    @property
    def story(self) -> str:
        stalled = f"it made no progress for {self._limits.stall_timeout} s"
        why = stalled if self.cause == "stalled" else f"it passed its deadline of {self._timeout:.0f} s"
        remedy = "forced to complete" if self._limits.force_complete else "aborted"
        return f"{why} and was {remedy}" if self._accepted else f"{why} and could not be {remedy}"

    def note_progress(self, bytes_left: int | None) -> None:
        """A busy guest dirties memory as fast as it is copied, so only a new low counts."""
        now = self._clock.seconds()
        # 0 also means not yet counted, and no later figure could beat it.
        if bytes_left and bytes_left < self._least_left:
            self._least_left, self._progressed, self._stalled = bytes_left, now, False
        elif bytes_left:
            self._stalled = 0 < self._limits.stall_timeout <= now - self._progressed

    def act(self, record: Migration, elapsed: float) -> None:
        now = self._clock.seconds()
        if not self.cause and (self._stalled or elapsed >= self._timeout):
            self.cause, self._since = "stalled" if self._stalled else "timeout", now
        # Only while it runs: Nova before Yoga leaves the server MIGRATING if a queued migration is aborted.
        if self.cause and not self._accepted and record.status == "running" and now - self._asked >= _ASK_AGAIN_SECONDS:
            self._asked = now
            with contextlib.suppress(CloudError):  # it may have just ended; if not, it is asked again
                (self._compute.force_complete if self._limits.force_complete else self._compute.abort)(record)
                self._accepted = True
