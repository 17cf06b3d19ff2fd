"""A clock on which a night passes in a moment."""

import heapq
import itertools
from datetime import UTC, datetime, timedelta

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock

START = datetime(2026, 3, 1, 2, tzinfo=UTC)


class SimulatedClock(Clock):
    def __init__(self):
        self._seconds, self._events, self._order = 0.0, [], itertools.count()

    def now(self):
        return START + timedelta(seconds=int(self._seconds))

    def seconds(self):
        return self._seconds

    def after(self, seconds, action):
        heapq.heappush(self._events, (self._seconds + seconds, next(self._order), action))

    def sleep(self, seconds):
        until = self._seconds + seconds
        assert until < 10**6, "a wait is not bounded"
        while self._events and self._events[0][0] <= until:
            self._seconds, _, action = heapq.heappop(self._events)
            action()
        self._seconds = until
