"""Which of the hosts that a plan meant to empty can really be switched off."""

from __future__ import annotations

from collections.abc import Iterable

from ..._model.snapshot import Host, Snapshot
from ..compute import Compute


def really_empty(names: Iterable[str], snapshot: Snapshot, compute: Compute) -> tuple[str, ...]:
    """`snapshot` is fresh. Migrations are read after it, since one may have begun meanwhile."""
    unused = {host.name for host in snapshot.hosts if not _has_unlisted_usage(host)}
    unused -= {server.host for server in snapshot.servers}
    unused -= {each.target for each in compute.migrations_in_flight(())}
    return tuple(name for name in names if name in unused)


def _has_unlisted_usage(host: Host) -> bool:
    others = (inventory.unlisted for inventory in host.resources.values())
    return any((host.unlisted_vcpus, host.unlisted_memory_mb, host.unlisted_servers, *others))
