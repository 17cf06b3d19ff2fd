"""Following a cold migration, which Nova treats as a resize: it cannot be aborted, and must be confirmed."""

from __future__ import annotations

import math

from ..._model.errors import CloudError
from ..compute import Migration, ServerState
from .watch import SETTLE_SECONDS, Ending, Watch

_ASK_AGAIN_SECONDS = 15


class ColdWatch(Watch):
    """The record goes pre-migrating, migrating, post-migrating, finished, confirming, confirmed."""

    _copied_at: float | None = None
    _asked = -math.inf
    _confirm_error: str | None = None

    @property
    def in_doubt(self) -> bool:
        return super().in_doubt or self._confirm_error is not None

    def _statuses_expected(self, before: ServerState) -> tuple[str, ...]:
        return ("SHUTOFF",)

    def _while_open(self, record: Migration, server: ServerState) -> Ending | None:
        if server.status == "ERROR":  # a target that fails can leave the record open for good
            return self._in_error(server)
        if record.status not in ("finished", "confirming"):
            if self.elapsed < self._timeout:
                return None
            reason = (
                f"it passed its deadline of {self._timeout:.0f} s, and a cold migration cannot be aborted; "
                f"it is still {record.status}"
            )
            return Ending("unknown", "timeout", reason)
        now = self._clock.seconds()
        self._copied_at = now if self._copied_at is None else self._copied_at
        if now - self._copied_at >= SETTLE_SECONDS:
            reason = f"it has been copied, but after {SETTLE_SECONDS} s the migration is still {record.status}"
            why = f" ({self._confirm_error})" if self._confirm_error else ""
            return Ending("unknown", "unconfirmed", reason + why)
        # The record is finished a moment before the server can be confirmed.
        if record.status == "finished" and server.status == "VERIFY_RESIZE" and now - self._asked >= _ASK_AGAIN_SECONDS:
            self._asked = now
            self._confirm()
        return None

    def _confirm(self) -> None:
        """An error settles nothing: the owner, or Nova's resize_confirm_window, may have confirmed it first."""
        try:
            self._compute.confirm_migration(self.move.server_id)
            self._confirm_error = None
        except CloudError as error:
            self._confirm_error = str(error).rstrip(".")

    def _after_completion(self, record: Migration, server: ServerState) -> Ending | None:
        self._confirm_error = None
        ending = super()._after_completion(record, server)
        if ending and ending.outcome == "completed" and not self.source_released:
            reason = f"it is confirmed on {self.move.target}, but Placement still charges {self.move.source} for it"
            return Ending("failed", "allocation_left", reason)
        return ending
