"""The geometry of a run's timeline: a bar for each move, in as many lanes as ran at once."""

from __future__ import annotations

import heapq
from datetime import datetime
from typing import NamedTuple

from ..._model.result import Result
from ..formatting import duration, moment, page_counted
from .charts import Tick
from .moves import TONES

_LEFT, _RIGHT, _HEIGHT, _TOP = 14, 626, 112, 16  # in a drawing of 640 by 150
_STEPS_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200)
_MOST_TICKS, _DAY = 6, 86_400
_LINE, _LETTER = 18, 8  # the room that a label needs


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    tone: str
    sign: str  # so that colour is not the only signal
    label: str
    title: str


class Timeline(NamedTuple):
    sentence: str
    ticks: list[Tick]
    bars: list[Bar]


def timeline(result: Result) -> Timeline | None:
    started = sorted((move.started_at, step) for step, move in enumerate(result.moves, 1) if move.started_at)
    if not started:
        return None
    origin = started[0][0]
    last = max(each for each in (started[-1][0], result.ended_at, *(move.ended_at for move in result.moves)) if each)
    spans = [(start, max(start, result.moves[step - 1].ended_at or last)) for start, step in started]
    lanes, seconds = _lanes(spans), max(1.0, (last - origin).total_seconds())
    pitch, scale = min(38.0, _HEIGHT / (max(lanes) + 1)), (_RIGHT - _LEFT) / seconds
    bars = []
    for (_, step), (start, end), lane in zip(started, spans, lanes, strict=True):
        move, took = result.moves[step - 1], (end - start).total_seconds()
        name = move.server_name or move.server_id
        title = f"{step}. {name} to {move.target}: {move.outcome}, "
        width = max(took * scale - 1, 1 if move.outcome == "completed" else 3)
        fits = pitch >= _LINE and len(name) * _LETTER + _LINE < width
        bars.append(
            Bar(
                x=round(_LEFT + (start - origin).total_seconds() * scale, 1),
                y=round(_TOP + lane * pitch, 1),
                width=round(width, 1),
                height=round(pitch * 0.8, 2),
                tone=TONES[move.outcome],
                sign={"completed": "", "failed": "✕"}.get(move.outcome, "?"),
                label=name if fits else "",
                title=title + (duration(took) if move.ended_at else "no end seen"),
            )
        )
    days = _DAY * (1 + int(seconds) // (_DAY * _MOST_TICKS))
    gap = next((each for each in _STEPS_SECONDS if seconds / each <= _MOST_TICKS), days)
    ticks = [Tick(round(_LEFT + each * scale, 1), duration(each)) for each in range(0, int(seconds) + 1, gap)]
    sentence = f"{page_counted(len(bars), 'move')} started from {moment(origin)}, up to {max(lanes) + 1} at once."
    if any(bar.sign for bar in bars):
        sentence += " ✕ failed, ? end not known."
    return Timeline(sentence, ticks, sorted(bars, key=lambda bar: bool(bar.sign)))


def _lanes(spans: list[tuple[datetime, datetime]]) -> list[int]:
    """The first free lane for each span. They come in order of their start."""
    busy: list[tuple[datetime, int]] = []
    free: list[int] = []
    lanes = []
    for start, end in spans:
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lanes.append(heapq.heappop(free) if free else len(busy))
        heapq.heappush(busy, (end, lanes[-1]))
    return lanes
