"""Measured load, as a snapshot keeps it. A figure that is missing or negative means "not known", never "idle"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, get_args

from .reading.records import AtMostItems, Between, Factor

MAX_TRAFFIC_PAIRS = 200_000

Pressure = Literal["cpu_pressure", "memory_pressure", "io_pressure"]
PRESSURES: tuple[Pressure, ...] = get_args(Pressure)

Sample = Annotated[float, Between(-(10**15), 10**15)]


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerUse:
    SPARSE_FROM = "cpu"

    cpu: Sample | None = None  # busy cores
    cpu_steal: Sample | None = None  # cores that it wanted and did not get
    disk_bytes_per_second: Sample | None = None
    network_bytes_per_second: Sample | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HostUse:
    SPARSE_FROM = "cpu"

    cpu: Sample | None = None  # busy cores, the host's own work included
    recent_cpu: Annotated[tuple[Sample, ...], AtMostItems(1_000)] = ()  # one for each step, the newest last
    # Linux's pressure stall information: the per cent of the time in which some task waited for the resource.
    cpu_pressure: Sample | None = None
    memory_pressure: Sample | None = None
    io_pressure: Sample | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Traffic:
    """Between two servers, by id. Entries for the same pair add up."""

    source: str
    target: str
    bytes_per_second: Sample


@dataclass(frozen=True, slots=True, kw_only=True)
class Load:
    source: str = "file"
    measured_at: datetime | None = None
    window_seconds: Factor | None = None  # the time that each figure stands for
    percentile: Annotated[float, Between(0, 100)] | None = None  # none for a mean
    step_seconds: Annotated[float, Between(1, 86_400)] = 60.0
    servers: Mapping[str, ServerUse] = field(default_factory=dict)  # by id
    hosts: Mapping[str, HostUse] = field(default_factory=dict)
    traffic: Annotated[tuple[Traffic, ...], AtMostItems(MAX_TRAFFIC_PAIRS)] = ()
