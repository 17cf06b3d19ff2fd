"""A plan as a POSIX shell script of `openstack` commands."""

from __future__ import annotations

import shlex

from ..._model.errors import InputError, abridge, counted
from ..._model.plan import Move, refuse_waves
from ..formatting import printable
from ..subject import Subject, provenance


def script_lines(subject: Subject, functions: str) -> list[str]:
    """`functions` is the text of moves.sh, which expects $moves and defines `move`."""
    if problems := subject.check.problems:
        reasons = abridge((problem.reason for problem in problems), separator="; ")
        raise InputError(printable(f"The plan is not safe, so no script is written: {reasons}. Plan again."))
    if subject.plan:
        refuse_waves(subject.plan)
    moves = subject.plan.moves if subject.plan else ()
    locked = {server.id for server in subject.snapshot.servers if server.locked}
    comments = [
        f"{counted(len(moves), 'move')}, planned by Evenkeel. Each is checked, and a failure ends the script.",
        *provenance(subject.snapshot),
        "Run it with an administrator's OS_CLOUD or openrc. To go on from move N, give N as the argument.",
    ]
    lines = ["#!/bin/sh", *(f"# {printable(each)}" for each in comments), "", f"moves={len(moves)}"]
    lines += functions.splitlines()
    for step, move in enumerate(moves, 1):
        lines += ["", *_move_lines(step, move, move.server_id in locked)]
    return [*lines, "", "echo 'Done.'" if moves else "echo 'There is no move to make.'"]


def _move_lines(step: int, move: Move, locked: bool) -> list[str]:
    for word in (move.server_id, move.source, move.target):
        if word.startswith("-") or not word.isprintable():
            cure = "Apply the plan with live_migrate instead."
            raise InputError(f"In move {step}, {word!r} cannot be given to the openstack client. {cure}")
    fields = str(step), printable(move.server_name), move.server_id, move.kind, "locked" if locked else "unlocked"
    live = ["--live-migration"] if move.kind == "live" else []
    return [
        *([f"# {printable(move.reason)}"] if move.reason else []),
        f"move {shlex.join((*fields, move.source, move.target))} \\",
        f"  openstack server migrate {shlex.join((*live, '--host', move.target, move.server_id))}",
    ]
