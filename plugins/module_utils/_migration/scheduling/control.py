"""The control value that pauses or stops a run: in a file, or on an aggregate, since AWX jobs share no disk."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Literal, NamedTuple

from ..._model.errors import InputError, suggest
from ..._model.snapshot import Snapshot
from ..compute import Compute
from ..settings.limits import Limits

METADATA_KEY = "evenkeel_control"
_GO_ON = ("", "run", "resume")


class Command(NamedTuple):
    action: Literal["run", "pause", "stop"]
    source: str = ""


def check_control(snapshot: Snapshot, limits: Limits) -> None:
    """A brake that is connected to nothing must not go unnoticed."""
    names = [aggregate.name for aggregate in snapshot.aggregates]
    if (name := limits.control_aggregate) and name not in names:
        raise InputError(f"control_aggregate: there is no aggregate {name!r}. Create it. {suggest(name, names)}")
    if (path := limits.control_file) and (Path(path).is_dir() or not Path(path).absolute().parent.is_dir()):
        raise InputError(f"control_file: {path} is not a file in a folder that exists. Name another file.")


def read_command(compute: Compute, limits: Limits) -> Command:
    """The more cautious value wins, and one that is not understood pauses."""
    values = {}
    if limits.control_aggregate:
        metadata = compute.aggregate_metadata(limits.control_aggregate)
        values[f"the aggregate {limits.control_aggregate}"] = metadata.get(METADATA_KEY, "")
    if limits.control_file:
        values[limits.control_file] = _read_value(Path(limits.control_file))
    said = {source: text.strip().lower() for source, text in values.items() if text.strip().lower() not in _GO_ON}
    for source, value in sorted(said.items(), key=lambda each: each[1] != "stop"):
        return Command("stop" if value == "stop" else "pause", f"{source} says {value[:20]!r}")
    return Command("run")


def _read_value(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(256)
    except FileNotFoundError:
        return ""
    except OSError:
        return "unreadable"
    return content.decode(json.detect_encoding(content), errors="replace")
