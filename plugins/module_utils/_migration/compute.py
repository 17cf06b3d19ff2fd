"""All that a run needs from a cloud. Any call may raise CloudError."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from .._model.errors import CloudError
from .._model.snapshot import Snapshot


class RequestRefused(CloudError):
    """The cloud said no, so it is certain that no migration began."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerState:
    host: str | None
    status: str
    task_state: str | None = None
    locked: bool = False
    vcpus: int  # this and memory_mb are the flavor's, which can differ from what it asks of Placement
    memory_mb: int
    flavor: str | None = None  # its id in a snapshot
    fault: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Migration:
    """Nova's record of one live migration."""

    id: str
    status: str
    source: str | None
    target: str | None  # none until the scheduler has agreed
    created_at: datetime
    updated_at: datetime | None = None


class Compute(Protocol):
    def snapshot(self) -> Snapshot: ...

    def server(self, server_id: str) -> ServerState | None:
        """None if it has been deleted."""

    def migrating_servers(self) -> set[str]:
        """The ids of the servers that are being live-migrated, by anyone."""

    def migrations(self, server_id: str) -> list[Migration]:
        """The server's live migrations, oldest first."""

    def request_migration(self, server_id: str, target: str) -> None:
        """Ask once. After any error but RequestRefused, the request may still have been accepted."""

    def holds_allocation(self, migration_id: str) -> bool:
        """Whether the source is still charged for this migration."""

    def failure_reason(self, server_id: str) -> str | None:
        """What the cloud says went wrong in the server's latest live migration."""
