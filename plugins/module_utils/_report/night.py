"""A plan's waves on the clock, for the log and for the page."""

from __future__ import annotations

from typing import NamedTuple

from .._model.errors import counted
from .._model.maintenance import Maintenance, Wave
from .._model.plan import Plan
from .formatting import duration


class Slot(NamedTuple):
    """In seconds from the start of the night."""

    wave: Wave
    begins: int
    emptied: int
    ends: int


def slots(plan: Plan) -> list[Slot]:
    settings, found = (plan.policy and plan.policy.maintenance) or Maintenance(), list[Slot]()
    for wave in plan.waves:
        begins = found[-1].ends if found else 0
        emptied = begins + (wave.move_seconds or 0)
        found.append(Slot(wave, begins, emptied, emptied + 60 * settings.service_minutes))
    return found


def about(seconds: float) -> str:
    """An estimate has no seconds."""
    return duration(60 * max(round(seconds / 60), seconds > 0))


def night_sentences(plan: Plan) -> list[str]:
    """Only for a plan with waves."""
    last, moves = slots(plan)[-1], sum(wave.moves for wave in plan.waves)
    least = plan.lower_bounds and plan.lower_bounds.wave_moves
    hosts = counted(sum(len(wave.hosts) for wave in plan.waves), "host")
    bound = "" if least is None else f" (lower bound {least})"
    sentences = [f"{hosts} in {counted(len(plan.waves), 'wave')}, with {counted(moves, 'move')}{bound}."]
    if all(wave.move_seconds is not None for wave in plan.waves):
        tasks = about(last.ends - last.emptied)
        sentences.append(f"Expected length: {about(last.ends)}, with {tasks} for your tasks in each wave.")
    if extra := len(plan.moves) - moves:
        sentences.append(f"Evening the cloud out afterwards takes {counted(extra, 'more move')}.")
    return sentences
