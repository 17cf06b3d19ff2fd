"""Values over time, on a grid of equal steps."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

Points = dict[int, float]  # by steps before the end, so 0 is the newest

STEP_SECONDS = 60
MAX_WINDOW_STEPS = 120  # bounds an answer, which has this many points for each server


@dataclass(frozen=True)
class Grid:
    end: int  # Unix time
    step_seconds: int
    steps: int

    @classmethod
    def over(cls, end: int, minutes: float) -> Grid:
        step = max(STEP_SECONDS, math.ceil(minutes * 60 / MAX_WINDOW_STEPS))
        return cls(end, step, math.ceil(minutes * 60 / step))

    @property
    def start(self) -> int:
        return self.end - (self.steps - 1) * self.step_seconds

    def age(self, moment: float) -> int:
        """Rounded down, as a query front end may move every point back to a multiple of the step."""
        return int((self.end - moment) // self.step_seconds)


@dataclass(frozen=True)
class Series:
    labels: Mapping[str, str]
    points: Points


def highest(several: Iterable[Points]) -> Points:
    """Series of one server or host are views of the same work, so they never add up."""
    merged: Points = {}
    for points in several:
        merged |= {age: max(value, merged.get(age, value)) for age, value in points.items()}
    return merged


def total(several: Sequence[Points]) -> Points:
    """The sum at each step at which none has a gap."""
    return {age: sum(points[age] for points in several) for age in set.intersection(*map(set, several))}


def summarise(points: Points, percentile: float | None) -> float:
    if percentile is None:
        return fmean(points.values())
    ordered = sorted(points.values())
    rank = (len(ordered) - 1) * percentile / 100
    below, above = ordered[math.floor(rank)], ordered[math.ceil(rank)]
    return below + (above - below) * (rank % 1)
