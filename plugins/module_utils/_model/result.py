"""What became of each move of a plan."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from .plan import MAX_MOVES, Figures
from .records import AtMostItems, check_format, read_record
from .snapshot import CloudIdentity

FORMAT = 1

Outcome = Literal["completed", "failed", "skipped", "not_started", "unknown"]
Status = Literal["complete", "partial", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveResult:
    server_id: str
    server_name: str = ""
    source: str
    target: str
    kind: Literal["live", "cold"] = "live"
    outcome: Outcome
    code: str | None = None
    reason: str | None = None
    migration_id: str | None = None  # the uuid of Nova's record
    host: str | None = None  # where the server was last seen, once its move had been requested
    server_status: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """A failed check, or something else that fails the run without being one move's outcome."""

    code: str
    reason: str
    step: int | None = None  # from 1; none for a fault of the whole plan
    server_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    format: int = FORMAT
    status: Status
    cloud: CloudIdentity | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None  # none while the run lasts, and so also after it was killed
    before: Figures | None = None
    after: Figures | None = None
    moves: Annotated[tuple[MoveResult, ...], AtMostItems(MAX_MOVES)]
    problems: tuple[Problem, ...] = ()
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)


def read_result(data: object, origin: str = "result") -> Result:
    return read_record(Result, data, origin)
