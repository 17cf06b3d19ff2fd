"""The order in which waiting moves are offered a start: component weight x subcomponent weight x value, summed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from .._model.reading.records import Between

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


class Traits(NamedTuple):
    """The values of a move that never change."""

    drain: bool
    violation: bool
    gain: float
    memory_gib: float
    vcpus: int
    project: tuple[str, str]  # id and name
    unblocks: int


class Priority:
    def __init__(self, weights: Weights, traits: Traits) -> None:
        self._weights = weights
        urgency, size, project = weights.urgency, weights.size, weights.project
        self._fixed = {
            "urgency.drain": urgency.weight * urgency.drain * traits.drain,
            "urgency.violation": urgency.weight * urgency.violation * traits.violation,
            "urgency.gain": urgency.weight * urgency.gain * traits.gain,
            "size.memory_gib": size.weight * size.memory_gib * traits.memory_gib,
            "size.vcpus": size.weight * size.vcpus * traits.vcpus,
            "project.projects": project.weight * sum(project.projects.get(each, 0) for each in set(traits.project)),
            "unblocking.moves": weights.unblocking.weight * weights.unblocking.moves * traits.unblocks,
        }
        self._fixed_total = sum(self._fixed.values())

    def total(self, unfinished: bool, minutes: float, bottleneck: float) -> float:
        return self._fixed_total + sum(self._changing(unfinished, minutes, bottleneck))

    def breakdown(self, unfinished: bool, minutes: float, bottleneck: float) -> dict[str, float]:
        names = "urgency.unfinished", "waiting.minutes", "unblocking.bottleneck"
        terms = self._fixed | dict(zip(names, self._changing(unfinished, minutes, bottleneck), strict=True))
        return {name: round(terms[name], 2) for name in sorted(terms) if round(terms[name], 2)}

    def _changing(self, unfinished: bool, minutes: float, bottleneck: float) -> tuple[float, float, float]:
        weights = self._weights
        return (
            weights.urgency.weight * weights.urgency.unfinished * unfinished,
            weights.waiting.weight * weights.waiting.minutes * minutes,
            weights.unblocking.weight * weights.unblocking.bottleneck * bottleneck,
        )
