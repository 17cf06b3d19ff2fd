"""The geometry of a maintenance night: a row for each wave, with its moves and then its service."""

from __future__ import annotations

from typing import NamedTuple

from ..._model.plan import Plan
from ..night import about, night_sentences, slots
from ..review import Review


class WaveRow(NamedTuple):
    hosts: tuple[str, ...]
    moves: int
    stopped: list[str]  # the servers' names
    ends: str
    # In hundredths of the night.
    begins: float
    moving: float
    servicing: float


class Night(NamedTuple):
    sentence: str
    rows: list[WaveRow]
    left_out: list[str]  # why each host that is in no wave cannot be emptied


def night(review: Review, plan: Plan) -> Night:
    found, servers = slots(plan), review.context.servers
    scale = 100 / max(1, found[-1].ends)
    rows = [
        WaveRow(
            wave.hosts,
            wave.moves,
            [servers[each].name if each in servers else each for each in wave.stop],
            about(ends),
            *(round(seconds * scale, 2) for seconds in (begins, emptied - begins, ends - emptied)),
        )
        for wave, begins, emptied, ends in found
    ]
    left_out = [each.reason for each in plan.unresolved if each.code == "maintenance"]
    return Night(" ".join(night_sentences(plan)), rows, left_out)
