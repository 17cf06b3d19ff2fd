"""The servers that still use a host that is to be emptied."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..compute import Migration

_IN_TRANSIT = ("BUILD", "MIGRATING", "RESIZE", "REVERT_RESIZE")


@dataclass(frozen=True, slots=True, kw_only=True)
class Occupant:
    host: str
    # resident: Nova says that it is there. Otherwise Placement holds room there for the server, or for its migration.
    relation: Literal["resident", "allocation", "migration"]
    server_id: str
    server_name: str = ""
    status: str
    locked: bool = False
    powered_off: bool = False
    migration: Migration | None = None

    @property
    def in_transit(self) -> bool:
        """Whether waiting will change its case."""
        confirming = self.migration is not None and self.migration.status in ("confirming", "confirmed")
        return self.status in _IN_TRANSIT or (confirming and self.status == "VERIFY_RESIZE")

    @property
    def awaits_confirmation(self) -> bool:
        """Whether it is a stopped server whose cold migration off the host only needs confirming."""
        record = self.migration
        return bool(record and record.kind == "cold" and record.status == "finished" and self.powered_off)


@dataclass(frozen=True, slots=True, kw_only=True)
class Occupancy:
    occupants: tuple[Occupant, ...] = ()
    leaks: tuple[tuple[str, str], ...] = ()  # host and consumer, of allocations behind which there is no guest
