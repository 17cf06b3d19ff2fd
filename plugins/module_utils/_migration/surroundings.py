"""All that a run reaches outside itself, so that tests can simulate it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .._model.result import Result
from . import probe
from .clock import Clock
from .compute import Compute


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    compute: Compute
    clock: Clock = field(default_factory=Clock)
    progress: Callable[[str], None]
    save: Callable[[Result], object]
    cancelled: Callable[[], bool] = lambda: False
    knock: probe.Knock = probe.knock
