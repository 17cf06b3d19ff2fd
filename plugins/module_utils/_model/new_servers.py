"""Servers that do not exist yet, or for which a host is to be chosen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from .reading.records import Amount, Between, Invalid, Setting


@dataclass(frozen=True, slots=True, kw_only=True)
class NewServer:
    """A size that is given overrides the flavor's."""

    vcpus: Amount | None = None
    memory_mb: Amount | None = None
    disk_gb: Amount | None = None
    flavor: str | None = None
    zone: str | None = None
    project: str | None = None

    @property
    def has_size(self) -> bool:
        return bool(self.flavor or self.vcpus or self.memory_mb)


@dataclass(frozen=True, slots=True, kw_only=True)
class Space(NewServer):
    count: Annotated[int, Between(1, 10**9)] = 1

    def __post_init__(self) -> None:
        if not self.has_size:
            raise Invalid("gives no size. Set vcpus and memory_mb, or flavor.")


@dataclass(frozen=True, slots=True, kw_only=True)
class HostRequest(NewServer):
    """With no size, it names an existing server."""

    id: str | None = None
    name: str | None = None
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Setting] = field(default_factory=dict)
    server_group: str | None = None
    priority: float = 0.0

    def __post_init__(self) -> None:
        if self.id and self.has_size:
            raise Invalid("an id names an existing server, which has its size. For a new one, give a name.", "id")
        if not (self.id or self.name):
            raise Invalid("names no server. Give an existing one's id or name, or a new one's name and size.")
