"""Servers or moves as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from ..formatting import printable
from ..host_map import HostEntry
from ..subject import Subject

_SERVER_COLUMNS = (
    *("id", "name", "project", "host", "zone", "status", "locked", "flavor", "vcpus", "memory_mb"),
    *("cpu_cores", "disk_bytes_per_second", "network_bytes_per_second", "planned_host", "project_id"),
)
_MOVE_COLUMNS = (
    *("step", "server_id", "server_name", "source", "target", "kind", "vcpus", "memory_mb", "code", "reason"),
    *("outcome", "outcome_code", "outcome_reason", "started_at", "ended_at", "migration_id"),
    *("project_id", "project_name"),
)
# In many locales a spreadsheet splits at semicolons, so a cell can start after one too.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\n]))(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def servers_csv(subject: Subject, hosts: Sequence[HostEntry]) -> str:
    projects = subject.snapshot.project_names
    flavors = {flavor.id: flavor.name for flavor in subject.snapshot.flavors}
    targets = {move.server_id: move.target for move, _ in subject.moves}
    rows = (
        (
            *(server.id, server.name, projects.get(server.project_id or "", server.project_id)),
            *(server.host, entry.host.zone, server.status, server.locked, flavors.get(server.flavor or "")),
            *(server.vcpus, server.memory_mb, *use, targets.get(server.id), server.project_id),
        )
        for entry in hosts
        for server, use in entry.servers
    )
    return _as_csv(_SERVER_COLUMNS, rows)


def moves_csv(subject: Subject) -> str:
    rows = (
        (
            *(step, move.server_id, move.server_name, move.source, move.target, move.kind),
            *(move.vcpus, move.memory_mb, move.code, move.reason),
            *((made.outcome, made.code, made.reason) if made else (None,) * 3),
            *((made.started_at, made.ended_at, made.migration_id) if made else (None,) * 3),
            *(move.project_id, move.project_name),
        )
        for step, (move, made) in enumerate(subject.moves, 1)
    )
    return _as_csv(_MOVE_COLUMNS, rows)


def _as_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, str):
        shown = value if value.isprintable() else "\n".join(map(printable, value.split("\n")))
        return _FORMULA_START.sub("'", shown)
    return value
