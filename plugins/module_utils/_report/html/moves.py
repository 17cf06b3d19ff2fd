"""The table of moves: why each is made, and what became of it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.plan import Move
from ..._model.result import PREVIEWED, MoveResult, Outcome
from ..._model.snapshot import Server
from ..formatting import duration, page_counted, page_gib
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
MOVE_COLUMNS = {"Server": "name", "Project": "name", "Size": "code", "From": "name", "To": "name"}


def outcome_badge(move: MoveResult) -> Badge:
    return Badge(TONES[move.outcome], move.outcome.replace("_", " "))


def move_tables(review: Review) -> Iterator[Table]:
    """The outcome comes before the names, which can be long."""
    plan, result = review.plan, review.result
    if result:
        rows = [
            Row((str(step), outcome_badge(made), *move_cells(review, made), _took(made), _why(move)), move.server_id)
            for step, (move, made) in enumerate(review.subject.moves, 1)
            if made
        ]
        columns = {"#": "num", "Outcome": "code", **MOVE_COLUMNS, "Took": "num", "Purpose": "prose"}
        yield Table("Moves of the run", columns, rows)
    elif plan:
        unsafe = {each.step: Badge("bad", f"unsafe: {each.code}") for each in reversed(review.problems)}
        rows = [
            Row((str(step), unsafe.get(step, move.code or ""), *move_cells(review, move), _why(move)), move.server_id)
            for step, move in enumerate(plan.moves, 1)
        ]
        yield Table("Planned moves, in order", {"#": "num", "Code": "code", **MOVE_COLUMNS, "Why": "prose"}, rows)


def move_cells(review: Review, move: Move | MoveResult) -> tuple[str, ...]:
    server = review.context.servers[move.server_id]
    return server.name or server.id, move.project, size(server), move.source, move.target


def size(server: Server) -> str:
    return f"{page_counted(server.vcpus or server.resources.get('PCPU', 0), 'vCPU')}, {page_gib(server.memory_mb)} GiB"


def _why(move: Move) -> str:
    return "Cold. " * (move.kind == "cold") + "One-way. " * move.one_way + (move.reason or "")


def next_step(move: MoveResult) -> str:
    """For a move that was not completed. The runbook has more for each code."""
    if move.server_status == "ERROR" or move.code in ("server_error", "inconsistent"):
        return (
            "Do not reboot it yet: its guest may still run. Find it with virsh list on both hosts, "
            'and follow "A server in ERROR" in the runbook.'
        )
    if move.outcome == "unknown":
        return "Leave it alone until its migration has ended. Then apply the plan again, which finds out what happened."
    if move.outcome == "failed":
        if move.code in ("power_state_changed", "state_changed"):
            return "Check its guest now: read its console log, and tell its owner."
        return "Find the cause with openstack server event list and in Nova's logs, then plan again."
    if move.outcome == "skipped":
        return "Plan again if the move still matters."
    return "" if move.code in PREVIEWED else "Deal with what stopped the run, then apply or plan again."


def _took(move: MoveResult) -> str:
    return duration((move.ended_at - move.started_at).total_seconds()) if move.started_at and move.ended_at else ""
