"""Telling a copy that advances from one that only sends the same pages again."""

from __future__ import annotations

from ..._model.host_config import HostConfig
from ..compute import TransferProgress

GIB = 2**30
# Nova raises the downtime that it allows once every live_migration_downtime_delay seconds for each GiB, and counts
# memory and each copied disk as 2 GiB at least. A busy guest may need that step, so by default it is waited for.
_NOVA_LEAST_GIB = 2
_SECONDS_AFTER_THE_STEP = 300


class StallMeter:
    """Only bytes sent for the first time count. What remains of a busy guest is a sawtooth, whose lows are chance."""

    def __init__(self, stall_timeout: int | None, memory_mb: int, source: HostConfig) -> None:
        self._seconds_per_gib = source.live_migration_downtime_delay
        self.has_stalled = False
        self.disk_bytes = 0  # the size of the disks' first pass
        self._stall_timeout, self._memory_gib = stall_timeout, memory_mb / 1024
        self._most_disk_remaining = self._copied = -1
        self._progressed_at = self._sent_at = 0.0
        self._sent = -1
        self.is_sending = True  # though perhaps the same pages again

    @property
    def patience(self) -> float:
        if self._stall_timeout is not None:
            return self._stall_timeout
        if not self.is_sending:  # more downtime cannot help
            return _SECONDS_AFTER_THE_STEP
        return _SECONDS_AFTER_THE_STEP + self._seconds_per_gib * self.nova_gib

    @property
    def nova_gib(self) -> float:
        """The size by which Nova scales its times."""
        return sum(max(_NOVA_LEAST_GIB, each) for each in (self._memory_gib, self.disk_bytes / GIB) if each)

    def note(self, progress: TransferProgress, now: float) -> None:
        # A disk's total grows with every write, so a guest that only keeps a log would seem to advance for ever.
        if progress.disk_total and progress.disk_remaining > self._most_disk_remaining:
            self._most_disk_remaining, self.disk_bytes = progress.disk_remaining, progress.disk_total
        copied = min(progress.memory_processed, progress.memory_total) + min(progress.disk_processed, self.disk_bytes)
        if copied > self._copied:
            self._copied, self._progressed_at = copied, now
        if (sent := progress.memory_processed + progress.disk_processed) != self._sent:
            self._sent, self._sent_at = sent, now
        self.is_sending = now - self._sent_at < _SECONDS_AFTER_THE_STEP
        self.has_stalled = 0 < self.patience <= now - self._progressed_at
