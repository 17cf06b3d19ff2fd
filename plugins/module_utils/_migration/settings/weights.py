"""The weights from which the priority of a waiting move is summed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from ..._model.reading.records import Between

Weight = Annotated[float, Between(-(10**9), 10**9)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Urgency:
    weight: Weight = 1
    unfinished: Weight = 10_000  # 1 if a parked server or a parted pair waits for it
    drain: Weight = 300
    violation: Weight = 100
    gain: Weight = 50  # its gain over that of the plan's best move


@dataclass(frozen=True, slots=True, kw_only=True)
class Size:
    weight: Weight = 1
    memory_gib: Weight = 0
    vcpus: Weight = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    weight: Weight = 1
    projects: Mapping[str, Weight] = field(default_factory=dict)  # by id or name


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiting:
    weight: Weight = 1
    minutes: Weight = 0.1  # since the moves that it needs ended


@dataclass(frozen=True, slots=True, kw_only=True)
class Unblocking:
    weight: Weight = 1
    moves: Weight = 5
    bottleneck: Weight = 1000  # near 1 if its host, group or chain is what will make the run last


@dataclass(frozen=True, slots=True, kw_only=True)
class Weights:
    urgency: Urgency = field(default_factory=Urgency)
    size: Size = field(default_factory=Size)
    project: Project = field(default_factory=Project)
    waiting: Waiting = field(default_factory=Waiting)
    unblocking: Unblocking = field(default_factory=Unblocking)
