"""The words in which a test describes the cloud it wants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ACTIVE", "PAUSED", "SHUTOFF", "SUSPENDED", "SHELVED_OFFLOADED", "ERROR"]
FailureStage = Literal["check", "prepare", "rollback", "crash", "post"]

# The server metadata that the stand-in hypervisor obeys.
SECONDS_KEY = "lab_seconds"
FAIL_KEY = "lab_fail"


@dataclass(frozen=True)
class Group:
    name: str
    policy: Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"] = "anti-affinity"
    max_server_per_host: int | None = None
    project: str = "admin"


@dataclass(frozen=True)
class Server:
    name: str
    host: str
    vcpus: int = 1
    memory_mb: int = 2048
    project: str = "admin"
    status: Status = "ACTIVE"
    locked: bool = False
    metadata: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    zone: str | None = None  # booted with this zone, and so pinned to it
    migration_seconds: float | None = None
    migration_fails: FailureStage | None = None


def migration_metadata(seconds: float | None, fails: FailureStage | None) -> dict[str, str]:
    return {key: str(value) for key, value in ((SECONDS_KEY, seconds), (FAIL_KEY, fails)) if value is not None}
