"""All that a run needs from a cloud. Any call may raise CloudError."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from .._model.errors import CloudError
from .._model.snapshot import Snapshot

COLD_STATUSES = ("RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")  # a server's, during a cold migration or a resize


class RequestRefused(CloudError):
    """The cloud said no, so it is certain that no migration began."""


class RequestDeferred(CloudError):
    """The request was turned away before it reached Nova, and may be made later."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerState:
    host: str | None
    status: str
    task_state: str | None = None
    locked: bool = False
    vcpus: int  # this and memory_mb are the flavor's, which can differ from what it asks of Placement
    memory_mb: int
    disk_gb: int = 0  # on its host, and so copied by a cold migration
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
    def has_succeeded(self) -> bool:
        return self.status in ("completed", "confirmed", "done")


class Compute(Protocol):
    def snapshot(self) -> Snapshot: ...

    def now(self) -> datetime:
        """By the cloud's clock."""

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

    def bytes_left(self, migration: Migration) -> int | None:
        """Of memory and disk, if the hypervisor says."""

    def abort(self, migration: Migration) -> None: ...

    def force_complete(self, migration: Migration) -> None: ...

    def migrations(self, server_id: str) -> list[Migration]:
        """The server's live and cold migrations, oldest first."""

    def request_migration(self, server_id: str, target: str) -> None:
        """Ask once. After any error but RequestRefused or RequestDeferred, the request may still have been accepted."""

    def request_cold_migration(self, server_id: str, target: str) -> None:
        """Raises as `request_migration` does."""

    def confirm_migration(self, server_id: str) -> None: ...

    def holds_allocation(self, migration_id: str) -> bool:
        """Whether the source is still charged for this migration."""

    def failure_reason(self, server_id: str) -> str | None:
        """What the cloud says went wrong in the server's latest migration."""
