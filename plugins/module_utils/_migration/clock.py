"""Time, passed in so that tests can simulate a night in a moment."""

from __future__ import annotations

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> datetime:
        """For records only: it can jump."""
        return datetime.now(UTC).replace(microsecond=0)

    def seconds(self) -> float:
        """For deadlines."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
