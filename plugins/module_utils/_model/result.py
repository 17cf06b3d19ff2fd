"""What became of each move of a plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from .plan import MAX_MOVES, Figures
from .reading.records import AtMostItems, check_format, read_record
from .snapshot import MAX_SERVERS, CloudIdentity

FORMAT = 1

Outcome = Literal["completed", "failed", "skipped", "not_started", "unknown"]
Probe = Literal["answered", "silent", "not_probeable"]
Status = Literal["complete", "partial", "failed"]

PREVIEWED = ("check_mode", "failed_earlier")  # the codes of moves that check mode would have made


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveResult:
    server_id: str
    server_name: str = ""
    source: str
    target: str
    kind: Literal["live", "cold"] = "live"
    project_id: str | None = None  # this and memory_mb count against the policy's limits when planning again
    project_name: str | None = None
    vcpus: int | None = None
    memory_mb: int | None = None
    outcome: Outcome
    code: str | None = None
    reason: str | None = None
    stopped_by: str | None = None  # with the code run_stopped: the code of the stop that kept it from starting
    stop_reason: str | None = None
    migration_id: str | None = None  # the uuid of Nova's record
    host: str | None = None  # where the server was last seen, once its move had been requested
    server_status: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    adopted: bool = False  # it was already in flight when this run began
    aborted: bool = False  # by us
    forced: bool = False  # to complete, by us
    state_restored: bool = False  # we set it ACTIVE again, after our abort had left it in ERROR
    guest_running: bool | None = None  # asked only of a server in ERROR
    probe: Probe | None = None
    estimated_seconds: int | None = None
    priority: float | None = None  # when it started, or when the run ended
    priority_terms: Mapping[str, float] = field(default_factory=dict)

    @property
    def project(self) -> str:
        return self.project_name or self.project_id or ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Statistics:
    """Of the latest batch."""

    seconds: int
    completed: int
    mean_seconds: float
    gib_per_minute: float
    seconds_left: int


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedCheck:
    """A failed check, or something else that fails the run without being one move's outcome."""

    code: str
    reason: str
    step: int | None = None  # from 1; none for a fault of the whole plan
    server_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SeenServer:
    id: str
    name: str
    host: str
    status: str
    vcpus: int
    memory_mb: int
    project_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    SPARSE_FROM = "servers"

    format: int = FORMAT
    status: Status
    cloud: CloudIdentity | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None  # none while the run lasts, and so also after it was killed
    before: Figures | None = None
    after: Figures | None = None
    predicted: Figures | None = None  # the plan's `after`
    emptied_hosts: tuple[str, ...] = ()  # those of the plan's that were seen to be empty at the end
    stopped_by: str | None = None
    statistics: Statistics | None = None
    moves: Annotated[tuple[MoveResult, ...], AtMostItems(MAX_MOVES)]
    problems: tuple[FailedCheck, ...] = ()
    warnings: tuple[str, ...] = ()
    # Every server of the cloud as last seen, since others move, create and delete them too. None until the run ends.
    servers: Annotated[tuple[SeenServer, ...], AtMostItems(MAX_SERVERS)] | None = None

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)


def given_up(moves: Iterable[MoveResult]) -> list[str]:
    """The ids of the servers whose last attempt did not end well."""
    last = {move.server_id: move.outcome for move in moves if move.outcome not in ("skipped", "not_started")}
    return [server_id for server_id, outcome in last.items() if outcome != "completed"]


def read_result(data: object, origin: str = "result") -> Result:
    return read_record(Result, data, origin)
