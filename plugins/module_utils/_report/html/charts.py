"""The geometry of line charts, which the template draws as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..formatting import axis_label, number

LEFT, RIGHT, TOP, BOTTOM = 52, 386, 10, 134  # of the plot, in a drawing of 400 by 170

Points = Sequence[tuple[float, float]]


class Tick(NamedTuple):
    at: float
    label: str


class Chart(NamedTuple):
    title: str
    sentence: str
    x_label: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: dict[str, str]  # paths, by class
    mark: tuple[float, float] | None


def step_chart(
    title: str,
    sentence: str,
    x_label: str,
    lines: Mapping[str, Points],
    *,
    unit: str = "",
    from_zero: bool = True,
    mark: tuple[float, float] | None = None,
) -> Chart:
    """Each value holds until the next point. The x axis counts from 0."""
    xs, ys = zip(*(point for points in lines.values() for point in points), strict=True)
    end, levels = max(1, *xs), _levels(min(*ys, 0) if from_zero else min(ys), max(ys))
    x, y = _scale(0, end, LEFT, RIGHT), _scale(levels[0], levels[-1], BOTTOM, TOP)
    return Chart(
        title,
        sentence,
        x_label,
        [Tick(x(each), number(each)) for each in _levels(0, end, 6) if each <= end and each == int(each)],
        [Tick(y(each), axis_label(each, levels[1] - levels[0]) + unit) for each in levels],
        {name: _path([(x(a), y(b)) for a, b in points]) for name, points in lines.items()},
        (x(mark[0]), y(mark[1])) if mark else None,
    )


def _levels(low: float, high: float, most: int = 4) -> list[float]:
    """Round values that enclose the range."""
    span = max(high - low, abs(high) * 1e-6) if high > low else max(1, abs(high) / 10)
    power = 10.0 ** math.floor(math.log10(max(span / most, 0.001)))
    step = next(each * power for each in (1, 2, 5, 10) if each * power * most >= span)
    if low == int(low) and high == int(high):
        step = max(step, 1)
    first = math.floor(low / step)
    return [each * step for each in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)


def _path(points: Points) -> str:
    (x, y), *rest = dict.fromkeys(points)
    return f"M{x} {y}" + "".join(f"H{x}V{y}" for x, y in rest)
