"""Following one requested move to its end."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._model.errors import CloudError
from .._model.plan import Move
from .._model.result import Outcome, Probe, Problem
from .compute import Migration, ServerState
from .intervention import Intervention
from .limits import Limits
from .surroundings import Surroundings

# For what should follow at once: a record after a request, the end of a rollback, the release of the source.
SETTLE_SECONDS = 300

_FAILURES = {
    "error": "the migration ended in error",
    "failed": "the migration failed and was rolled back",
    "cancelled": "the migration was aborted",
    "reverted": "the migration was reverted",
}


class Ending(NamedTuple):
    outcome: Outcome
    code: str | None = None
    reason: str | None = None


class Watch:
    def __init__(
        self,
        world: Surroundings,
        limits: Limits,
        move: Move,
        before: ServerState,
        older: Collection[str],
        address: str | None = None,
        adopted: bool = False,
    ) -> None:
        """`older` holds the ids of the server's migrations from before the request. The guest answered on `address`."""
        self.move, self.adopted, self.memory_mb = move, adopted, before.memory_mb
        self.record: Migration | None = None
        self.server: ServerState | None = before
        self.request_error: str | None = None
        self.source_released = False
        self.took = 0.0
        self.probe: Probe | None = "not_probeable" if limits.probe_port and not address else None
        self._world, self._limits, self._compute, self._clock = world, limits, world.compute, world.clock
        self._older, self._address = older, address
        self._timeout = limits.timeout_for(before.memory_mb + 1024 * before.disk_gb * (move.kind == "cold"))
        self._intervention = Intervention(world, limits, self._timeout)
        self._statuses_before = self._statuses_expected(before)
        self._began = self._last_read = self._clock.seconds()
        self._ended: float | None = None
        self._arrived_at: float | None = None
        self._readable = True

    @property
    def elapsed(self) -> float:
        return self._clock.seconds() - self._began

    @property
    def in_doubt(self) -> bool:
        """Whether the move may have gone wrong, so that no other should start yet."""
        if not self._readable or (self.server and self.server.status == "ERROR"):
            return True
        if self._intervention.cause or self.probe == "silent":
            return True
        if self.record is None:
            return self.request_error is not None
        return self.record.status in _FAILURES or (self.record.has_succeeded and not self._arrived())

    def poll(self) -> Ending | None:
        """None while the move goes on."""
        try:
            ending = self._look()
        except CloudError as error:
            self._readable = False
            if self.elapsed < self._timeout or self._clock.seconds() - self._last_read < SETTLE_SECONDS:
                return None
            return Ending("unknown", "cloud_unreachable", f"its end could not be seen: {str(error).rstrip('.')}")
        self._readable, self._last_read = True, self._clock.seconds()
        return ending

    def look_for_a_stall(self) -> None:
        if self.record and self.record.status == "running":
            with contextlib.suppress(CloudError):  # `poll` notices an outage
                self._intervention.note_progress(self._compute.bytes_left(self.record))

    def problems(self, step: int, ending: Ending) -> Iterator[Problem]:
        """What is wrong besides the move's own outcome."""
        move, found = self.move, {}
        if ending.outcome == "completed" and not self.source_released:
            found["allocation_left"] = f"{move.server_name} has moved, but Placement still charges {move.source} for it"
        if ending.outcome == "completed" and self.probe == "silent":
            port, seconds = self._limits.probe_port, self._limits.probe_timeout
            found["guest_silent"] = (
                f"{move.server_name} answered on port {port} before its move, and not in the {seconds} s since"
            )
        return (Problem(code=code, reason=why, step=step, server_id=move.server_id) for code, why in found.items())

    def _statuses_expected(self, before: ServerState) -> tuple[str, ...]:
        # A migrating server does not show whether it was paused.
        return ("ACTIVE", "PAUSED") if self.adopted else (before.status,)

    def _look(self) -> Ending | None:
        # The record first: Nova updates the server before it ends the record, so the server is never the staler.
        new = [each for each in self._compute.migrations(self.move.server_id) if each.id not in self._older]
        self.server = self._compute.server(self.move.server_id)
        if self.server is None:
            return Ending("failed", "server_deleted", "the server was deleted while it moved")
        if not new:
            return self._without_record()
        self.record = new[0]
        if self.record.kind != self.move.kind:
            return Ending("skipped", "server_busy", f"someone else has begun a {self.record.kind} migration of it")
        if self.record.has_succeeded:
            return self._after_completion(self.record, self.server)
        if self.record.status in _FAILURES:
            return self._after_failure(self.record, self.server)
        if self.record.target not in (None, self.move.target):
            # Someone else's request won. That migration is not ours to abort or to report.
            return Ending("skipped", "server_busy", f"someone else is migrating it to {self.record.target}")
        return self._while_open(self.record, self.server)

    def _while_open(self, record: Migration, server: ServerState) -> Ending | None:
        self._intervention.act(record, self.elapsed)
        if self._intervention.waited < SETTLE_SECONDS:
            return None
        reason = f"{self._intervention.story}, but the migration is still {record.status}"
        return Ending("unknown", self._intervention.cause, reason)

    def _without_record(self) -> Ending | None:
        if self.elapsed < min(SETTLE_SECONDS, self._timeout):
            return None
        reason = f"Nova shows no migration {self.elapsed:.0f} s after the request, which was not sent again"
        return Ending("unknown", "no_record", f"{reason} ({self.request_error})" if self.request_error else reason)

    def _after_completion(self, record: Migration, server: ServerState) -> Ending | None:
        settling = self._settling()
        if self._arrived():
            self.source_released = not self._compute.holds_allocation(record.id)
            self.took = self.took or self.elapsed
            return Ending("completed") if (self.source_released or not settling) and self._probed() else None
        if server.status == "ERROR":
            return self._in_error(server)
        if server.task_state or server.is_moving:
            return None if settling else _inconsistent(record, server)
        if self.move.target != server.host or self.move.target != record.target:
            return Ending("failed", "wrong_host", f"a migration to {record.target} completed, and {_where(server)}")
        return Ending(
            "failed", "state_changed", f"the server was {' or '.join(self._statuses_before)}, and now {_where(server)}"
        )

    def _after_failure(self, record: Migration, server: ServerState) -> Ending | None:
        # Nova ends the record before the rollback, the server's ERROR and the reason, so always look twice.
        first_sight, settling = self._ended is None, self._settling()
        if first_sight:
            return None
        if server.status == "ERROR":
            return self._in_error(server)
        if server.is_moving:
            return None if settling else _inconsistent(record, server)
        if record.status == "cancelled" and self._intervention.cause:
            return Ending("failed", self._intervention.cause, f"{self._intervention.story}; {_where(server)}")
        if record.status == "error" and record.target is None:
            code, what = "refused", "Nova refused the migration"
        else:
            code = "cancelled" if record.status in ("cancelled", "reverted") else "migration_failed"
            what = _FAILURES[record.status]
        return Ending("failed", code, f"{what}{self._cause()}; {_where(server)}")

    def _probed(self) -> bool:
        """Whether the probe has had its say."""
        if self._address:
            self._arrived_at = self._clock.seconds() if self._arrived_at is None else self._arrived_at
            self.probe = "answered" if self._world.knock(self._address, self._limits.probe_port) else "silent"
            return self.probe == "answered" or self._clock.seconds() - self._arrived_at >= self._limits.probe_timeout
        return True

    def _in_error(self, server: ServerState) -> Ending:
        return Ending("failed", "server_error", f"{_where(server)}{self._cause(server.fault)}")

    def _arrived(self) -> bool:
        server, record = self.server, self.record
        return bool(
            server
            and record
            and server.host == record.target == self.move.target
            and server.status in self._statuses_before
            and not server.is_moving  # any other task is the owner's, begun since
        )

    def _settling(self) -> bool:
        if self._ended is None:
            self._ended = self._clock.seconds()
        return self._clock.seconds() - self._ended < SETTLE_SECONDS

    def _cause(self, fault: str | None = None) -> str:
        cause = None
        with contextlib.suppress(CloudError):  # the outcome is known, with or without it
            cause = self._compute.failure_reason(self.move.server_id)
        return f" ({text.strip().rstrip('.')})" if (text := cause or fault) else ""


def _where(server: ServerState) -> str:
    return f"the server is {server.status} on {server.host or 'no host'}"


def _inconsistent(record: Migration, server: ServerState) -> Ending:
    stays = f"busy ({server.task_state})" if server.task_state else "so"
    reason = f"the migration's status is {record.status}, but {_where(server)} and stays {stays}"
    return Ending("unknown", "inconsistent", reason)
