"""A letter to each project whose servers a plan touches. It names no host and no other project."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..._model.errors import InputError, counted
from ..._model.plan import Plan
from ..formatting import printable
from ..night import slots
from ..subject import Subject

_FIRST_LINE = "Planned maintenance for the project "
_WHAT = {
    "live": "moves to another host while it runs, and may pause or be slower for a short time",
    "cold": "is stopped, and moves to another host; you cannot start it during the move",
    "stop": "is shut down, and is started again afterwards",
}
_ROUNDING = 15 * 60  # an estimate must not look exact, nor tell how much other projects move


class Notice(NamedTuple):
    project_id: str
    project_name: str
    servers: int
    file: str
    text: str


def notices(subject: Subject, start: datetime) -> list[Notice]:
    if subject.plan is None or subject.result:
        raise InputError("format: notices tell of moves that are still to come. Give a plan, and no result.")
    if subject.check.problems:
        raise InputError("The plan is not safe, so no notice is written. Plan again.")
    servers = {server.id: server for server in subject.snapshot.servers}
    told: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for server_id, kind, begins, ends in _events(subject.plan):
        if (server := servers.get(server_id)) and server.project_id:
            first, last = begins // _ROUNDING * _ROUNDING, (ends // _ROUNDING + 1) * _ROUNDING
            when = " and ".join(f"{start + timedelta(seconds=each):%Y-%m-%d %H:%M %Z}" for each in (first, last))
            told[server.project_id][server_id].append(f"  Between {when}, it {_WHAT[kind]}.")
    found = []
    for project_id, events in sorted(told.items()):
        name = printable(subject.snapshot.project_names.get(project_id, project_id))
        lines = [f"{_FIRST_LINE}{name}", "", f"This affects {counted(len(events), 'server')} of yours."]
        for server_id, sentences in events.items():
            lines += ["", printable(f"Server {servers[server_id].name} ({server_id})"), *dict.fromkeys(sentences)]
        lines += ["", "The times are estimates. Addresses and disks stay the same."]
        found.append(Notice(project_id, name, len(events), _file_name(name, project_id), "\n".join(lines) + "\n"))
    return found


def is_notice(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or not re.fullmatch(r"[A-Za-z0-9-]+\.[a-z0-9]+\.txt", file.name):
        return False
    with file.open(errors="replace") as stream:
        return stream.read(len(_FIRST_LINE)) == _FIRST_LINE


def _events(plan: Plan) -> Iterator[tuple[str, str, int, int]]:
    """Each server's id, what happens to it, and between which seconds. A run may change the order within a wave."""
    moves = iter(plan.moves)
    for wave, begins, emptied, ends in slots(plan):
        yield from ((move.server_id, move.kind, begins, emptied) for move in islice(moves, wave.moves))
        yield from ((server_id, "stop", begins, ends) for server_id in wave.stop)
    if not plan.waves:
        if plan.moves and plan.expected_seconds is None:
            raise InputError("The plan has no expected duration, since it was edited or is old. Plan again.")
        yield from ((move.server_id, move.kind, 0, plan.expected_seconds or 0) for move in moves)


def _file_name(name: str, project_id: str) -> str:
    """Tenants choose names, and two domains can have a project of the same name."""
    plain = re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-") or "project"
    is_plain = re.fullmatch(r"[a-z0-9]{1,64}", project_id)
    return f"{plain}.{project_id if is_plain else hashlib.sha256(project_id.encode()).hexdigest()[:32]}.txt"
