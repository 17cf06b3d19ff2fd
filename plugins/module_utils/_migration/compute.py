"""All that a run needs from a cloud. Any call may raise CloudError."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from .._model.errors import CloudError
from .._model.snapshot import Snapshot

COLD_STATUSES = ("RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")  # a server's, during a cold migration or a resize


class RequestRefused(CloudError):
    """The cloud said no, so it is certain that the request had no effect."""


class RequestDeferred(CloudError):
    """The request was turned away before it reached Nova, and may be made later."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerState:
    host: str | None
    node: str | None = None  # the hypervisor's name, which is its provider's in Placement
    status: str
    task_state: str | None = None
    power_state: str = "running"  # as Nova last stored it
    locked: bool = False
    vcpus: int  # this and memory_mb are the flavor's, which can differ from what it asks of Placement
    memory_mb: int
    disk_gb: int = 0  # on its host, and so copied unless the storage is shared
    flavor: str | None = None  # its id in a snapshot
    fault: str | None = None
    addresses: tuple[tuple[str, str], ...] = ()  # network and address, floating ones first

    @property
    def is_moving(self) -> bool:
        return self.task_state == "migrating" or self.status in COLD_STATUSES


@dataclass(frozen=True, slots=True, kw_only=True)
class Migration:
    """Nova's record of one migration."""

    id: str
    number: int = 0  # what abort and force-complete take
    server_id: str = ""
    kind: Literal["live", "cold", "resize", "evacuation"] = "live"
    status: str
    source: str | None
    target: str | None  # none until the scheduler has agreed
    created_at: datetime
    updated_at: datetime | None = None

    @property
    def has_ended(self) -> bool:
        return self.has_succeeded or self.status in ("error", "failed", "cancelled", "reverted")

    @property
    def is_running(self) -> bool:
        return self.status.startswith("running")  # or "running (post-copy)"

    @property
    def has_succeeded(self) -> bool:
        return self.status in ("completed", "confirmed", "done")


class TransferProgress(NamedTuple):
    """The hypervisor's counters, in bytes. Disks are copied first, and until then memory has no total."""

    memory_total: int = 0
    memory_processed: int = 0
    memory_remaining: int = 0
    disk_total: int = 0
    disk_processed: int = 0
    disk_remaining: int = 0


class Failure(NamedTuple):
    reason: str | None = None
    refused: bool = False  # by the scheduler or the target's checks, before anything was touched


class Compute(Protocol):
    def snapshot(self) -> Snapshot: ...

    def now(self) -> datetime:
        """By the cloud's clock."""

    def renew_token(self) -> float | None:
        """Returns for how many seconds the new one is valid, if that is known."""

    def server(self, server_id: str) -> ServerState | None:
        """None if it has been deleted."""

    def servers_on(self, host: str) -> set[str]: ...

    def closed_hosts(self) -> Mapping[str, str]:
        """The hosts that are "down" or "disabled"."""

    def aggregate_metadata(self, name: str) -> Mapping[str, str]: ...

    def history(self) -> list[Migration]:
        """The cloud's latest live migrations, oldest first."""

    def migrations_in_flight(self, ignored: Collection[str]) -> list[Migration]:
        """One for each server that is being copied, other than these. A live one with no record yet has no id."""

    def progress(self, migration: Migration) -> TransferProgress | None:
        """None until the hypervisor has counted something."""

    def abort(self, migration: Migration) -> None:
        """Raises as `request_migration` does."""

    def can_abort_queued(self) -> bool: ...

    def was_aborted(self, server_id: str) -> bool:
        """Whether the source has carried out an abort of the server's latest live migration."""

    def force_complete(self, migration: Migration) -> None:
        """Raises as `request_migration` does."""

    def migrations(self, server_id: str) -> list[Migration]:
        """The server's live and cold migrations, oldest first."""

    def request_migration(self, server_id: str, target: str) -> None:
        """Ask once. After any error but RequestRefused or RequestDeferred, the request may still have been accepted."""

    def request_cold_migration(self, server_id: str, target: str) -> None:
        """Raises as `request_migration` does."""

    def confirm_migration(self, server_id: str) -> None: ...

    def holds_allocation(self, migration_id: str) -> bool:
        """Whether the source is still charged for this migration."""

    def is_charged_only_to(self, server_id: str, node: str | None) -> bool: ...

    def guest_runs(self, server_id: str) -> bool | None:
        """By the hypervisor of the host that Nova names. None if it gives no answer."""

    def set_active(self, server_id: str) -> None:
        """Changes only Nova's record of the server."""

    def failure(self, server_id: str) -> Failure:
        """What the cloud says went wrong in the server's latest migration."""
