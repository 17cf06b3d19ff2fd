"""What is wrong with a cloud, and how much room it has left."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from .snapshot import CloudIdentity

FORMAT = 1

Severity = Literal["critical", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    code: str
    severity: Severity
    reason: str
    remedy: str
    command: str | None = None  # of Evenkeel's, for a shell
    hosts: tuple[str, ...] = ()
    server_ids: tuple[str, ...] = ()
    count: int = 1  # how many findings it stands for


@dataclass(frozen=True, slots=True, kw_only=True)
class Capacity:
    zone: str | None
    flavor: str
    servers: int  # of that flavor, in the zone now
    more: int
    runs_out: str | None  # on most hosts; none if no host of the zone may take the flavor


@dataclass(frozen=True, slots=True, kw_only=True)
class Audit:
    format: int = FORMAT
    created_at: datetime | None = None
    cloud: CloudIdentity | None = None
    findings: tuple[Finding, ...]
    capacity: tuple[Capacity, ...]
    unchecked: tuple[str, ...]

    def count(self, severity: Severity) -> int:
        return sum(each.count for each in self.findings if each.severity == severity)
