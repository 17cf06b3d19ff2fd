"""What rank_hosts is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from .new_servers import HostRequest
from .plan import RefusalKind
from .reading.records import AtMostItems

MAX_REQUESTS = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class HostRequests:
    servers: Annotated[tuple[HostRequest, ...], AtMostItems(MAX_REQUESTS)]


@dataclass(frozen=True, slots=True, kw_only=True)
class RankedHost:
    name: str
    cost: float
    costs: Mapping[str, float]  # what each adds to `cost`
    soft_group_breaches: int
    was_empty: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class RefusedHosts:
    filter: str
    kind: RefusalKind
    count: int
    hosts: tuple[str, ...]
    example: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Ranking:
    name: str
    id: str | None
    current_host: str | None
    host: str | None
    zone: str | None = None
    hypervisor_hostname: str | None = None
    reason: str | None = None  # why there is no choice
    hosts: tuple[RankedHost, ...] = ()
    refused: tuple[RefusedHosts, ...] = ()
