"""The order in which waiting moves are offered a start: component weight x subcomponent weight x value, summed."""

from __future__ import annotations

from typing import NamedTuple

from ..settings.weights import Weights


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
