"""The parts of a snapshot that Nova's scheduler and Placement consult, beyond vCPUs and memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from .reading.records import Amount, Between, Invalid, ReadBy


def _one_name_each(names: tuple[str, ...]) -> tuple[str, ...]:
    """An unknown name is allowed in these lists, so 'a, b' would silently match nothing."""
    for name in names:
        if "," in name or " " in name:
            raise Invalid(f"{name[:60]!r} is read as one name. Write a list, such as [a, b].")
    return names


Ratio = Annotated[float, Between(0, 100_000)]
Names = Annotated[tuple[str, ...], ReadBy(_one_name_each)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Inventory:
    """One resource class of Placement's on one provider."""

    total: Amount
    reserved: Amount = 0
    allocation_ratio: Ratio = 1.0
    unlisted: Amount = 0  # usage beyond that of the listed servers

    @property
    def capacity(self) -> int:
        return max(0, int((self.total - self.reserved) * self.allocation_ratio))


@dataclass(frozen=True, slots=True, kw_only=True)
class Units:
    """The amounts of a class that one server may take."""

    min_unit: Amount = 1
    max_unit: Annotated[int, Between(0, 2**31)] | None = None  # by default the total
    step_size: Annotated[int, Between(1, 2**31)] = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class ChildProvider:
    """A device of a host, such as a GPU. Its inventory is part of the host's."""

    capacity: Mapping[str, Amount]  # by class
    used: Mapping[str, Amount] = field(default_factory=dict)
    traits: Names = ()

    def has_room(self, resource: str, amount: int) -> bool:
        return self.used.get(resource, 0) + amount <= self.capacity.get(resource, 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedPool:
    """A provider, such as shared storage, that gives a class to hosts that have none of their own."""

    name: str
    resource_class: str = "DISK_GB"
    hosts: Names
    inventory: Inventory
    units: Units = field(default_factory=Units)


@dataclass(frozen=True, slots=True, kw_only=True)
class CpuModel:
    SPARSE_FROM = "guest_models"

    id: str
    arch: str | None = None
    vendor: str | None = None
    model: str | None = None
    features: tuple[str, ...] = ()
    address_bits: int | None = None
    guest_models: tuple[str, ...] = ()  # of a hypervisor: the named models that it can run


@dataclass(frozen=True, slots=True, kw_only=True)
class Aggregate:
    name: str
    hosts: Names = ()  # may name hosts that the snapshot leaves out
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Flavor:
    """As embedded in servers, so one name can stand for several; or as Nova offers it now, with `resources`."""

    SPARSE_FROM = "resources"

    id: str
    name: str | None = None
    vcpus: Amount | None = None
    memory_mb: Amount | None = None
    extra_specs: Mapping[str, str] = field(default_factory=dict)
    resources: Mapping[str, Amount] = field(default_factory=dict)  # all that a new server would ask of Placement


@dataclass(frozen=True, slots=True, kw_only=True)
class Image:
    """The properties that servers were built with, under the names that Nova uses today."""

    id: str
    properties: Mapping[str, str] = field(default_factory=dict)
    partial: bool = False  # its required traits and disk format are not known


@dataclass(frozen=True, slots=True, kw_only=True)
class LeftOut:
    """Hosts that cannot be planned for. Their servers are not in the snapshot."""

    code: str
    reason: str
    hosts: tuple[str, ...]
    servers: Amount = 0
