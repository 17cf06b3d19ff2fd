"""How long a migration will take, learnt from Nova's history and from this run."""

from __future__ import annotations

import statistics
from collections import deque
from collections.abc import Iterable, Mapping

from .._model.snapshot import Server
from .compute import Migration

# Before anything is known: about a 2 Gbit/s copy, and Nova's own steps.
DEFAULT_SECONDS = 20.0
DEFAULT_SECONDS_PER_GIB = 4.0
_SAMPLES_KEPT = 100
_FEWEST_FOR_A_LINE = 6


class Estimates:
    def __init__(self, history: Iterable[Migration] = (), servers: Mapping[str, Server] | None = None) -> None:
        """`history` is oldest first."""
        self._samples: deque[tuple[float, float]] = deque(maxlen=_SAMPLES_KEPT)
        self._fixed, self._per_gib = DEFAULT_SECONDS, DEFAULT_SECONDS_PER_GIB
        for each in history:
            if each.status == "completed" and each.updated_at and (server := (servers or {}).get(each.server_id)):
                self._samples.append((server.memory_mb / 1024, (each.updated_at - each.created_at).total_seconds()))
        self._fit()

    def seconds(self, memory_mb: int) -> float:
        return max(1.0, self._fixed + self._per_gib * memory_mb / 1024)

    def learn(self, memory_mb: int, seconds: float) -> None:
        self._samples.append((memory_mb / 1024, seconds))
        self._fit()

    def _fit(self) -> None:
        """By medians, since a busy guest or a wait in Nova's queue makes a few samples wild."""
        if not self._samples:
            return
        by_size = sorted(self._samples)
        half = len(by_size) // 2
        pairs = zip(by_size[:half], by_size[-half:], strict=False)
        slopes = [(large[1] - small[1]) / (large[0] - small[0]) for small, large in pairs if large[0] > small[0]]
        if len(by_size) >= _FEWEST_FOR_A_LINE and len(slopes) > half // 2 and statistics.median(slopes) > 0:
            self._per_gib = statistics.median(slopes)
            self._fixed = max(0.0, statistics.median(seconds - self._per_gib * gib for gib, seconds in by_size))
        else:
            pace = statistics.median(s / (DEFAULT_SECONDS + DEFAULT_SECONDS_PER_GIB * gib) for gib, s in by_size)
            self._fixed, self._per_gib = pace * DEFAULT_SECONDS, pace * DEFAULT_SECONDS_PER_GIB
