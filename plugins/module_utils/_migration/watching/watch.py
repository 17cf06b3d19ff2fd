"""Following one requested move to its end."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from ..._model.errors import CloudError
from ..._model.host_config import HostConfig
from ..._model.plan import Move
from ..._model.result import FailedCheck, Outcome, Probe
from ..compute import Failure, Migration, ServerState
from ..environment import Environment
from ..settings.limits import Limits
from .intervention import Intervention
from .recovery import restore, why_not_restore

# For what should follow at once: a record after a request, the end of a rollback, the release of the source.
SETTLE_SECONDS = 300
_ERROR_FOLLOWS_SECONDS = 10  # Nova ends a rollback with the server ACTIVE, and can then put it in ERROR
_RESUMES_SECONDS = 20  # a guest can still be paused at the instant when its target first looks
# How far Nova's clock may be behind the one that we read: for a record that has ended, and for an open one.
_CLOCK_SLACK_SECONDS = {True: 2, False: 60}

_FAILURES = {
    "error": "the migration ended in error",
    "failed": "the migration failed and was rolled back",
    "cancelled": "the migration was aborted",
    "reverted": "the migration was reverted",
}
_GUESTS = {True: ", but its guest runs there", False: ", and its guest does not run there", None: ""}


class Ending(NamedTuple):
    outcome: Outcome
    code: str | None = None
    reason: str | None = None
    aborted: bool = False
    state_restored: bool = False
    guest_running: bool | None = None


class Start(NamedTuple):
    """How things stood when a move was requested, or adopted."""

    server: ServerState
    older: Collection[str]  # the ids of its earlier migrations
    at: datetime  # by the cloud's clock


class Watch:
    def __init__(
        self,
        env: Environment,
        limits: Limits,
        move: Move,
        start: Start,
        address: str | None = None,
        adopted: bool = False,
        source: HostConfig | None = None,
    ) -> None:
        """The guest answered on `address`."""
        before = start.server
        self.move, self.adopted, self.before = move, adopted, before
        self.record: Migration | None = None
        self.server: ServerState | None = before
        self.request_error: str | None = None
        self.source_released = self.guest_unseen = False
        self.took = 0.0
        self.probe: Probe | None = "not_probeable" if limits.probe_port and not address else None
        self._env, self._limits, self._compute, self._clock = env, limits, env.compute, env.clock
        self._start, self._address = start, address
        self._timeout = limits.timeout_for(before.memory_mb, before.disk_gb)
        self._intervention = Intervention(env, limits, before, source)
        self._statuses_before = self._statuses_expected(before)
        self._began = self._last_read = self._clock.seconds()
        self._ended: float | None = None
        self._arrived_at: float | None = None
        self._readable, self._guest_is_well = True, False
        self._restore_sent, self._restore_error = False, ""

    @property
    def forced(self) -> bool:
        return self._intervention.sent == "force_complete"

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
        return self.record.status in _FAILURES or (self.record.has_succeeded and not self._guest_is_well)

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
                if progress := self._compute.progress(self.record):
                    self._intervention.note_progress(progress)

    def problems(self, step: int, ending: Ending) -> Iterator[FailedCheck]:
        """What is wrong besides the move's own outcome."""
        move, found = self.move, {}
        if ending.outcome == "completed" and not self.source_released:
            found["allocation_left"] = f"{move.server_name} has moved, but Placement still charges {move.source} for it"
        if ending.outcome == "completed" and self.probe == "silent":
            port, seconds = self._limits.probe_port, self._limits.probe_timeout
            found["guest_silent"] = (
                f"{move.server_name} answered on port {port} before its move, and not in the {seconds} s since"
            )
        return (FailedCheck(code=code, reason=why, step=step, server_id=move.server_id) for code, why in found.items())

    def _statuses_expected(self, before: ServerState) -> tuple[str, ...]:
        # A migrating server does not show whether it was paused.
        return ("ACTIVE", "PAUSED") if self.adopted else (before.status,)

    def _look(self) -> Ending | None:
        # The record first: Nova updates the server before it ends the record, so the server is never the staler.
        new = list(filter(self._is_new, self._compute.migrations(self.move.server_id)))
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

    def _is_new(self, record: Migration) -> bool:
        """While a cell's database is down, Nova leaves its records out in silence, so `older` can be empty."""
        if self.record and record.id == self.record.id:
            return True
        if self._start.older:
            return record.id not in self._start.older
        return (self._start.at - record.created_at).total_seconds() <= _CLOCK_SLACK_SECONDS[record.has_ended]

    def _while_open(self, record: Migration, server: ServerState) -> Ending | None:
        self._intervention.act(record)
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
        since_end = self._since_end()
        settling = since_end < SETTLE_SECONDS
        if self._arrived():
            if state := self._wrong_power_state(server):
                if state == "paused" and since_end < _RESUMES_SECONDS:
                    return None
                reason = f"{_where(server)}, but its guest was {self.before.power_state} and is now {state}"
                return Ending("failed", "power_state_changed", reason)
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

    def _wrong_power_state(self, server: ServerState) -> str | None:
        """Nova stores what the target found, and leaves the status ACTIVE even if the guest has crashed."""
        if self.move.kind == "live":
            if server.power_state != self.before.power_state:
                return server.power_state
            # A guest that dies just after that look is noticed by Nova only later.
            if server.power_state == "running" and not self._guest_is_well:
                if (runs := self._compute.guest_runs(self.move.server_id)) is False:
                    return "not running"
                self.guest_unseen = runs is None
        self._guest_is_well = True
        return None

    def _after_failure(self, record: Migration, server: ServerState) -> Ending | None:
        # Nova ends the record before the rollback, the server's ERROR and the reason, so always look twice.
        first_sight, since_end = self._ended is None, self._since_end()
        if first_sight:
            return None
        if server.is_moving:
            return None if since_end < SETTLE_SECONDS else _inconsistent(record, server)
        never_began = record.status == "error" and record.target is None
        is_final = server.status == "ERROR" or self._restore_sent or never_began or self.move.kind == "cold"
        if not is_final and since_end < _ERROR_FOLLOWS_SECONDS:
            return None
        if self._intervention.ended_it(record):
            return self._after_our_abort(record, server)
        if server.status == "ERROR":
            return self._in_error(server)
        failure = self._failure()
        if never_began or failure.refused:  # a target's own claim, as of NUMA nodes, names it in the record first
            code, what = "refused", "Nova refused the migration"
        else:
            code = "cancelled" if record.status in ("cancelled", "reverted") else "migration_failed"
            what = _FAILURES[record.status]
        return Ending("failed", code, f"{what}{_in_brackets(failure.reason)}; {_where(server)}")

    def _after_our_abort(self, record: Migration, server: ServerState) -> Ending | None:
        running, restored = None, self._restore_sent and server.status != "ERROR"
        state = _where(server)
        if server.status == "ERROR":
            running = self._compute.guest_runs(self.move.server_id)
            if not (obstacle := self._obstacle_to_restoring(record, running)):
                self._restore_sent, self._restore_error = True, restore(self._compute, self.move) or ""
                return None
            state = f"{state}, and Evenkeel did not reset it, because {obstacle}"
        elif restored:
            running, state = True, f"Nova then put the server in ERROR, and Evenkeel set it back: {state}"
        reason = ". ".join(filter(None, [f"{self._intervention.story}; {state}", self._intervention.advice]))
        return Ending("failed", self._intervention.cause, reason, True, restored, running)

    def _obstacle_to_restoring(self, record: Migration, running: bool | None) -> str | None:
        if self._restore_sent:
            return f"the request to set it ACTIVE had no effect{_in_brackets(self._restore_error)}"
        if not running:
            return "its guest was not seen to run"
        if not self._limits.restore_after_abort:
            return "restore_after_abort is off, although its guest runs there"
        return why_not_restore(self._compute, self.move, record, self.before)

    def _probed(self) -> bool:
        """Whether the probe has ended."""
        if self._address:
            self._arrived_at = self._clock.seconds() if self._arrived_at is None else self._arrived_at
            self.probe = "answered" if self._env.port_answers(self._address, self._limits.probe_port) else "silent"
            return self.probe == "answered" or self._clock.seconds() - self._arrived_at >= self._limits.probe_timeout
        return True

    def _in_error(self, server: ServerState) -> Ending:
        running = self._compute.guest_runs(self.move.server_id)
        reason = f"{_where(server)}{_in_brackets(self._failure().reason or server.fault)}{_GUESTS[running]}"
        return Ending("failed", "server_error", reason, guest_running=running)

    def _arrived(self) -> bool:
        server, record = self.server, self.record
        return bool(
            server
            and record
            and server.host == record.target == self.move.target
            and server.status in self._statuses_before
            and not server.is_moving  # any other task is the owner's, begun since
        )

    def _since_end(self) -> float:
        if self._ended is None:
            self._ended = self._clock.seconds()
        return self._clock.seconds() - self._ended

    def _failure(self) -> Failure:
        with contextlib.suppress(CloudError):  # the outcome is known, with or without it
            return self._compute.failure(self.move.server_id)
        return Failure()


def _in_brackets(text: str | None) -> str:
    return f" ({text.strip().rstrip('.')})" if text else ""


def _where(server: ServerState) -> str:
    return f"the server is {server.status} on {server.host or 'no host'}"


def _inconsistent(record: Migration, server: ServerState) -> Ending:
    stays = f"busy ({server.task_state})" if server.task_state else "in that state"
    reason = f"the migration's status is {record.status}, but {_where(server)} and stays {stays}"
    return Ending("unknown", "inconsistent", reason)
