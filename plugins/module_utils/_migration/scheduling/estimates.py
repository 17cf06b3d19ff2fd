"""How long a migration will take, learnt from Nova's history and from this run."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..._model.snapshot import Server
from ..compute import Migration

# Before anything is known: about a 2 Gbit/s copy, and Nova's own steps.
DEFAULT_SECONDS = 20.0
DEFAULT_SECONDS_PER_GIB = 4.0
_SAMPLES_KEPT = 100
_MIN_SAMPLES = 6
# How much of a flavor's disk a live move copies: all of a full one, part of a thin one, none of a shared one.
_DISK_SHARES = (1.0, 0.25, 0.0)


class _Sample(NamedTuple):
    memory_mb: int
    disk_gb: int
    seconds: float


class _Line(NamedTuple):
    fixed: float = DEFAULT_SECONDS
    per_gib: float = DEFAULT_SECONDS_PER_GIB
    disk_share: float = 1.0

    def seconds(self, memory_mb: int, disk_gb: int) -> float:
        return max(1.0, self.fixed + self.per_gib * (memory_mb / 1024 + self.disk_share * disk_gb))


def size_of(server: Server) -> tuple[int, int]:
    return server.memory_mb, server.resources.get("DISK_GB", 0)


class Estimates:
    def __init__(self, history: Iterable[Migration] = (), servers: Mapping[str, Server] | None = None) -> None:
        """`history` is oldest first."""
        self._samples: deque[_Sample] = deque(maxlen=_SAMPLES_KEPT)
        self._line = _Line()
        for each in history:
            if each.status == "completed" and each.updated_at and (server := (servers or {}).get(each.server_id)):
                self._samples.append(_Sample(*size_of(server), (each.updated_at - each.created_at).total_seconds()))
        self._fit()

    def seconds(self, memory_mb: int, disk_gb: int, *, cold: bool = False) -> float:
        """The history is of live moves, so it says nothing of how much disk a cold one copies."""
        return (self._line._replace(disk_share=1.0) if cold else self._line).seconds(memory_mb, disk_gb)

    def learn(self, memory_mb: int, disk_gb: int, seconds: float) -> None:
        self._samples.append(_Sample(memory_mb, disk_gb, seconds))
        self._fit()

    def _fit(self) -> None:
        if self._samples:
            self._line = min((_line_through(self._samples, share) for share in _DISK_SHARES), key=self._misfit)

    def _misfit(self, line: _Line) -> tuple[float, float]:
        """Of lines that fit alike, as all do with few samples, the best has the likeliest speed."""
        errors = (
            abs(line.seconds(each.memory_mb, each.disk_gb) / max(1.0, each.seconds) - 1) for each in self._samples
        )
        return round(statistics.median(errors), 1), abs(math.log(max(line.per_gib, 1e-9) / DEFAULT_SECONDS_PER_GIB))


def _line_through(samples: Iterable[_Sample], disk_share: float) -> _Line:
    """By medians, since a busy guest or a wait in Nova's queue makes a few samples wild."""
    by_size = sorted((each.memory_mb / 1024 + disk_share * each.disk_gb, each.seconds) for each in samples)
    half = len(by_size) // 2
    pairs = zip(by_size[:half], by_size[-half:], strict=False)
    slopes = [(large[1] - small[1]) / (large[0] - small[0]) for small, large in pairs if large[0] > small[0]]
    if len(by_size) >= _MIN_SAMPLES and len(slopes) > half // 2 and (per_gib := statistics.median(slopes)) > 0:
        return _Line(
            max(0.0, statistics.median(seconds - per_gib * gib for gib, seconds in by_size)), per_gib, disk_share
        )
    pace = statistics.median(seconds / (DEFAULT_SECONDS + DEFAULT_SECONDS_PER_GIB * gib) for gib, seconds in by_size)
    return _Line(pace * DEFAULT_SECONDS, pace * DEFAULT_SECONDS_PER_GIB, disk_share)
