"""The time in the cloud. It stamps its changes by its own clock, and this machine's may differ."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime


class CloudClock:
    """Set by each fresh token. Without Keystone it is set by a Date header, or else shows this machine's time."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._reading: tuple[datetime, float] | None = None

    def now(self) -> datetime:
        """A little behind, never ahead: stamps are cut to whole seconds, and take time to arrive."""
        if self._reading is None:
            return datetime.now(UTC)
        moment, read_at = self._reading
        return moment + timedelta(seconds=self._monotonic() - read_at)

    def set(self, moment: datetime) -> None:
        self._reading = moment.astimezone(UTC), self._monotonic()

    def notice(self, date_header: str | None) -> None:
        if date_header and self._reading is None:
            with suppress(ValueError):
                self.set(parsedate_to_datetime(date_header).replace(tzinfo=UTC))
