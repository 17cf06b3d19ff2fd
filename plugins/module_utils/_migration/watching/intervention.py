"""Ends a live migration that has passed its deadline, has stalled, or never leaves Nova's queue."""

from __future__ import annotations

import contextlib
import math
from typing import Literal

from ..._model.errors import CloudError
from ..._model.host_config import HostConfig
from ..compute import Migration, RequestDeferred, RequestRefused, ServerState, TransferProgress
from ..environment import Environment
from ..settings.limits import Limits
from .stall import GIB, StallMeter

_ASK_AGAIN_SECONDS = 15
_BEFORE_NOVA_SECONDS = 30
_POST_COPY = "running (post-copy)"
_STALL_ADVICE = "To let a busy guest finish, lower Nova's live_migration_downtime_delay, raise live_migration_downtime"


class Intervention:
    """Nova's 202 promises nothing: it drops an abort or a force-complete that comes before the copy has begun."""

    def __init__(self, env: Environment, limits: Limits, server: ServerState, source: HostConfig | None) -> None:
        self._source = source
        self.cause: Literal["stalled", "timeout"] | None = None
        self.sent: Literal["abort", "force_complete"] | None = None
        self._compute, self._clock, self._limits, self._server = env.compute, env.clock, limits, server
        self._meter = StallMeter(limits.stall_timeout, server.memory_mb, source or HostConfig())
        self._requested_at = self._since = self._clock.seconds()
        self._running_since: float | None = None
        self._least_remaining = math.inf
        self._asked = -math.inf
        self._why = ""

    @property
    def has_run(self) -> bool:
        return self._running_since is not None

    @property
    def waited(self) -> float:
        return self._clock.seconds() - self._since if self.cause else 0.0

    @property
    def story(self) -> str:
        if self.sent:
            return f"{self._why}, so Evenkeel {'aborted it' if self.sent == 'abort' else 'forced it to complete'}"
        remedy = "forced to complete" if self._limits.force_complete and self.has_run else "aborted"
        return f"{self._why}, and it could not be {remedy}"

    @property
    def advice(self) -> str | None:
        if self.cause != "stalled" or not self._meter.is_sending:
            return None
        if self._source and self._source.live_migration_permit_post_copy:
            return f"{_STALL_ADVICE}, or set force_complete, which switches to post-copy on this host"
        if self._source and self._source.slows_busy_guests:
            return f"{_STALL_ADVICE}, or leave stall_timeout unset, so that auto-converge has time to work"
        return f"{_STALL_ADVICE}, or turn on live_migration_permit_auto_converge"

    def note_progress(self, progress: TransferProgress) -> None:
        now = self._clock.seconds()
        self._meter.note(progress, now)
        # A forced guest dirties nothing more, so what remains only falls. A large one gets one more deadline for that.
        remaining = progress.memory_remaining + progress.disk_remaining
        in_time = now - (self._running_since or 0) < 2 * self._deadline
        if self.sent == "force_complete" and remaining < self._least_remaining and in_time:
            self._least_remaining, self._since = remaining, now

    def act(self, record: Migration) -> None:
        now = self._clock.seconds()
        if record.is_running and not self.has_run:
            self._running_since = now
            self.cause = self.cause if self.sent else None  # the wait is over, and the copy gets its full time
        if record.status == _POST_COPY and now - (self._running_since or 0) < 2 * self._deadline:
            self._since = now  # nothing can end it now and Nova shows no progress, but each page is sent only once
        elif not self.cause and (found := self._cause_at(now)):
            (self.cause, self._why), self._since = found, now
        if self.cause and now - self._asked >= _ASK_AGAIN_SECONDS and self._can_end(record):
            self._asked = now
            with contextlib.suppress(CloudError):  # it may have just ended; if not, it is asked again
                self._ask(record)

    def ended_it(self, record: Migration) -> bool:
        """Whether it was our abort that ended a failed migration."""
        return self.sent == "abort" and self._compute.was_aborted(record.server_id)

    @property
    def _deadline(self) -> float:
        disk_gb = max(self._server.disk_gb, self._meter.disk_bytes // GIB)  # a flavor's disk of 0 is the image's size
        deadline = self._limits.timeout_for(self._server.memory_mb, disk_gb)
        if not (source := self._source):
            return deadline
        if source.live_migration_bandwidth:
            deadline += (self._server.memory_mb + 1024 * disk_gb) / source.live_migration_bandwidth
        if (nova := self._nova_timeout) and source.live_migration_timeout_action == "abort":
            # Nova's own abort can leave the server in ERROR, and only after ours is it set ACTIVE again.
            return min(deadline, max(nova / 2, nova - _BEFORE_NOVA_SECONDS))
        return deadline

    @property
    def _nova_timeout(self) -> float:
        return self._source.live_migration_completion_timeout * self._meter.nova_gib if self._source else 0

    @property
    def _nova_will_finish(self) -> bool:
        """It slows a busy guest, or forces it before our deadline. The operator has then chosen what becomes of it."""
        if not (source := self._source) or self._limits.stall_timeout is not None or not self._meter.is_sending:
            return False
        forces = source.live_migration_timeout_action == "force_complete" and 0 < self._nova_timeout < self._deadline
        return forces or source.slows_busy_guests

    @property
    def _aborts(self) -> bool:
        return self.sent == "abort" or not (self._limits.force_complete and self.has_run)

    def _cause_at(self, now: float) -> tuple[Literal["stalled", "timeout"], str] | None:
        if self._running_since is None:
            longest = max(self._limits.max_wait, self._limits.move_timeout)
            if now - self._requested_at < longest:
                return None
            return "timeout", f"Nova had not begun to copy it after {longest} s (max_wait or move_timeout)"
        if self._meter.has_stalled and not self._nova_will_finish:
            return "stalled", f"it made no progress for {self._meter.patience:.0f} s"
        if now - self._running_since >= self._deadline:
            return "timeout", f"it passed its deadline of {self._deadline:.0f} s"
        return None

    def _can_end(self, record: Migration) -> bool:
        return record.status == "running" or (record.status == "queued" and self._compute.can_abort_queued())

    def _ask(self, record: Migration) -> None:
        """A second force-complete does no harm, and nothing shows if the first was heard."""
        if self._aborts and self._compute.was_aborted(record.server_id):
            return
        send = self._compute.abort if self._aborts else self._compute.force_complete
        # Only a clear "no" shows that Nova did nothing. A request whose reply is lost counts as sent.
        sent_before, self.sent = self.sent, "abort" if self._aborts else "force_complete"
        try:
            send(record)
        except (RequestDeferred, RequestRefused):
            self.sent = sent_before
