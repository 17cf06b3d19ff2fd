"""The table of moves: why each is made, and what became of it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.plan import Move
from ..._model.result import MoveResult, Outcome
from ..formatting import duration, page_gib
from ..review import Review
from ..verdict import Tone
from .tables import Badge, Row, Table

TONES: dict[Outcome, Tone] = {
    "unknown": "bad",
    "failed": "bad",
    "skipped": "warn",
    "not_started": "warn",
    "completed": "good",
}
_COLUMNS = {"#": "num", "Server": "name", "From": "name", "To": "name", "vCPUs": "num", "GiB": "num"}


def outcome_badge(move: MoveResult) -> Badge:
    return Badge(TONES[move.outcome], move.outcome.replace("_", " "))


def move_tables(review: Review) -> Iterator[Table]:
    plan, result = review.plan, review.result
    if result:
        reasons = [_why(move) for move in plan.moves] if plan else []
        rows = [
            _row(review, step, move, outcome_badge(move), _took(move), reasons[step - 1] if reasons else "")
            for step, move in enumerate(result.moves, 1)
        ]
        yield Table("Moves of the run", _COLUMNS | {"Outcome": "code", "Took": "num", "Purpose": "prose"}, rows)
    elif plan:
        unsafe = {each.step: Badge("bad", f"unsafe: {each.code}") for each in reversed(review.problems)}
        rows = [
            _row(review, step, move, unsafe.get(step, move.code or ""), _why(move))
            for step, move in enumerate(plan.moves, 1)
        ]
        yield Table("Planned moves, in order", _COLUMNS | {"Code": "code", "Why": "prose"}, rows)


def _row(review: Review, step: int, move: Move | MoveResult, *more: str | Badge) -> Row:
    server = review.context.servers[move.server_id]
    cells = str(step), server.name or server.id, move.source, move.target, str(server.vcpus), page_gib(server.memory_mb)
    return Row((*cells, *more), server.id)


def _why(move: Move) -> str:
    return "Cold. " * (move.kind == "cold") + "One-way. " * move.one_way + (move.reason or "")


def _took(move: MoveResult) -> str:
    return duration((move.ended_at - move.started_at).total_seconds()) if move.started_at and move.ended_at else ""
