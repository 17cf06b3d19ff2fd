"""Finds the servers that rank_hosts is asked about, and makes up those that are new."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._model.errors import InputError, abridge, suggest
from ..._model.new_servers import HostRequest
from ..._model.snapshot import Server, Snapshot
from ..._policy.new_servers import unplaced_server


def requested_servers(snapshot: Snapshot, requests: Sequence[HostRequest]) -> tuple[Snapshot, list[Server]]:
    """In priority order. In the snapshot that comes with them, new servers have joined their groups."""
    servers: dict[str, Server] = {}
    for number, request in sorted(enumerate(requests), key=lambda each: -each[1].priority):
        key = f"servers[{number}]"
        if request.has_size:
            server = unplaced_server(snapshot, request, f"new:{number}", key)
            server = replace(server, name=request.name or "", tags=request.tags, metadata=request.metadata)
            snapshot = _joined(snapshot, server, request.server_group, key) if request.server_group else snapshot
        elif (server := _existing(snapshot, request, key)).id in servers:
            raise InputError(f"{key}: {server.name!r} is asked for twice. Keep one.")
        servers[server.id] = server
    return snapshot, list(servers.values())


def _existing(snapshot: Snapshot, request: HostRequest, key: str) -> Server:
    found = [s for s in snapshot.servers if (s.id == request.id if request.id else s.name == request.name)]
    if not found:
        raise InputError(f"{key}: no server is {request.id or request.name!r}. For a new one, give its size or flavor.")
    if len(found) > 1:
        raise InputError(f"{key}: several servers have this name. Give one of the ids {abridge(s.id for s in found)}.")
    return found[0]


def _joined(snapshot: Snapshot, server: Server, name: str, key: str) -> Snapshot:
    found = [group for group in snapshot.server_groups if name in (group.id, group.name)]
    if not found:
        known = {group.name for group in snapshot.server_groups}
        raise InputError(f"{key}.server_group: there is no group {name!r}. {suggest(name, known)}")
    if len(found) > 1:
        raise InputError(
            f"{key}.server_group: several groups have this name. Give one of {abridge(g.id for g in found)}."
        )
    groups = (replace(g, members=(*g.members, server.id)) if g is found[0] else g for g in snapshot.server_groups)
    return replace(snapshot, server_groups=tuple(groups))
