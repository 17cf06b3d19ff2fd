"""The changes to a cloud's hosts that an operator wants to try."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Annotated

from .._model.reading.records import Amount, AtMostItems, Between, Invalid, read_record
from .._model.scheduling import Names, Ratio
from .._model.snapshot import MAX_HOSTS


@dataclass(frozen=True, slots=True, kw_only=True)
class Sizes:
    """What is not given stays as it is."""

    vcpus: Amount | None = None
    memory_mb: Amount | None = None
    disk_gb: Amount | None = None
    cpu_allocation_ratio: Ratio | None = None
    ram_allocation_ratio: Ratio | None = None
    disk_allocation_ratio: Ratio | None = None
    reserved_vcpus: Amount | None = None
    reserved_memory_mb: Amount | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Resizing(Sizes):
    hosts: tuple[str, ...]  # names or patterns

    def __post_init__(self) -> None:
        if not self.hosts:
            raise Invalid("names no host. For all of them, write '.*'.", "hosts")
        if all(getattr(self, size.name) is None for size in fields(Sizes)):
            raise Invalid("changes nothing. Give a size or a ratio, such as vcpus or cpu_allocation_ratio.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Addition(Sizes):
    name: str
    count: Annotated[int, Between(1, MAX_HOSTS)] | None = None
    like: str | None = None
    zone: str | None = None
    aggregates: tuple[str, ...] | None = None
    traits: Names | None = None
    hypervisor_type: str | None = None
    hypervisor_version: int | None = None
    cpu_model: str | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise Invalid("is empty. Name the new host.", "name")
        if not self.like and (self.vcpus is None or self.memory_mb is None):
            raise Invalid("gives no size. Set vcpus and memory_mb, or name an existing host under like.")

    @property
    def names(self) -> list[str]:
        return [self.name] if self.count is None else [f"{self.name}-{n}" for n in range(1, self.count + 1)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Changes:
    change: Annotated[tuple[Resizing, ...], AtMostItems(MAX_HOSTS)] = ()
    add: Annotated[tuple[Addition, ...], AtMostItems(MAX_HOSTS)] = ()
    remove: Annotated[tuple[str, ...], AtMostItems(MAX_HOSTS)] = ()  # names or patterns
    crash: Annotated[tuple[str, ...], AtMostItems(MAX_HOSTS)] = ()


def read_changes(data: object, origin: str = "changes") -> Changes:
    return read_record(Changes, {} if data is None else data, origin)
