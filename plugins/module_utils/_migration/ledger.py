"""The outcomes and problems of a run, from which its result is drawn at any moment."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from .._model.errors import InputError
from .._model.plan import Figures, Plan
from .._model.result import FailedCheck, MoveResult, Outcome, Result, SeenServer, Statistics, Status
from .._model.snapshot import CloudIdentity, Snapshot
from .._policy.context import Refusal
from .clock import Clock


class Ledger:
    def __init__(self, plan: Plan, cloud: CloudIdentity | None, clock: Clock, save: Callable[[Result], object]) -> None:
        self.moves = {
            step: MoveResult(
                server_id=move.server_id,
                server_name=move.server_name,
                source=move.source,
                target=move.target,
                kind=move.kind,
                project_id=move.project_id,
                project_name=move.project_name,
                vcpus=move.vcpus,
                memory_mb=move.memory_mb,
                outcome="not_started",
                code="waiting",
                reason="its turn had not come",
            )
            for step, move in enumerate(plan.moves, 1)
        }
        self.problems: list[FailedCheck] = []
        self.warnings: list[str] = []
        self.before: Figures | None = None
        self.after: Figures | None = None
        self.predicted = plan.after
        self.emptied_hosts: tuple[str, ...] = ()
        self.statistics: Statistics | None = None
        self.stopped_by: str | None = None
        self.check_only = False
        self._servers: tuple[SeenServer, ...] | None = None
        self._cloud, self._clock, self._save = cloud, clock, save
        self._started_at = clock.now()

    def record(
        self, step: int, outcome: Outcome, code: str | None = None, reason: str | None = None, **seen: Any
    ) -> None:
        seen = {"stopped_by": None, "stop_reason": None} | seen
        self.note(step, outcome=outcome, code=code, reason=reason, **seen)

    def note(self, step: int, **seen: Any) -> None:
        self.moves[step] = replace(self.moves[step], **seen)

    def steps(self, *outcomes: Outcome) -> list[int]:
        return [step for step, move in self.moves.items() if move.outcome in outcomes]

    def leave(self, steps: Iterable[int], code: str, reason: str) -> None:
        for step in steps:
            self.record(step, "not_started", code, reason)

    def leave_stopped(self, steps: Iterable[int], stop: Refusal) -> None:
        """Each move keeps the stop's code, because only the moves reach a later batch."""
        reason = f"the run stopped: {stop.reason}"
        for step in steps:
            self.record(step, "not_started", "run_stopped", reason, stopped_by=stop.code, stop_reason=stop.reason)

    def note_servers(self, snapshot: Snapshot, moved_since: Iterable[int] = ()) -> None:
        """`moved_since` are the steps that may have been made after the snapshot was taken."""
        later = {move.server_id: move for step in sorted(moved_since) if (move := self.moves[step]).host}
        self._servers = tuple(
            SeenServer(
                id=server.id,
                name=server.name,
                host=(move and move.host) or server.host,
                status=(move and move.server_status) or server.status,
                vcpus=server.vcpus,
                memory_mb=server.memory_mb,
                project_id=server.project_id,
            )
            for server in snapshot.servers
            for move in [later.get(server.id)]
        )

    def save(self, *, ended: bool = False) -> Result:
        """A file that cannot be written is a problem, not an exception: moves in flight must still be watched."""
        try:
            self._save(result := self._result(ended))
        except InputError as error:
            if all(problem.code != "result_file" for problem in self.problems):
                self.problems.append(FailedCheck(code="result_file", reason=str(error).rstrip(".")))
            return self._result(ended)
        return result

    def _result(self, ended: bool) -> Result:
        return Result(
            status=self._status(ended),
            cloud=self._cloud,
            started_at=self._started_at,
            ended_at=self._clock.now() if ended else None,
            before=self.before,
            after=self.after,
            predicted=self.predicted,
            emptied_hosts=self.emptied_hosts,
            statistics=self.statistics,
            stopped_by=self.stopped_by,
            moves=tuple(self.moves.values()),
            problems=tuple(self.problems),
            warnings=tuple(self.warnings),
            servers=self._servers,
        )

    def _status(self, ended: bool) -> Status:
        if self.problems or self.steps("failed") or (self.steps("unknown") and not self.check_only):
            return "failed"
        # Not complete until the post-checks have passed.
        checked = ended and self.stopped_by != "cancelled"
        return "complete" if checked and not self.steps("skipped", "not_started", "unknown") else "partial"
