"""Moving an earlier run's files out of the output folder, into an audit trail of limited length."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path

from ...module_utils._report.exports.notices import is_notice

NOTE_MARK = '<meta name="evenkeel" content="note">'

_ROUND = r"(snapshot|plan|result)(-replan-\d+)?\.json|report(-replan-\d+)?\.html"
_CAMPAIGN = r"campaign/((snapshot|plan|run|wave-\d+-(plan|result))\.json|(plan|report)\.html)"
# Each kind of run replaces only its own files, so that an audit leaves alone a plan that awaits approval.
_NAMES = {
    "run": rf"((hosts/[^/]+|preview)/)?({_ROUND})|{_CAMPAIGN}|notices/[^/]+\.txt",
    "campaign": _CAMPAIGN,
    "audit": r"audit(-snapshot\.json|\.json|\.html|\.txt|\.prom)",
    "map": r"map(-snapshot\.json|\.txt)",
    "what-if": r"what-if-((snapshot|plan|audit)\.json|(report|audit)\.html)",
}
_PLACES = ("*", "preview/*", "campaign/*", "notices/*", "hosts/*/*")
# A file with one of those names is ours only if it also begins as ours do.
_BEGINNINGS = {
    ".json": r'\{\n "(format|settings)": .*,\n "',
    ".html": r"(?s).*· Evenkeel</title>",
    ".prom": "# HELP evenkeel_",
    ".txt": r"(No finding|\d+ (critical finding|warning|note|server))",
}


def files_of(kind: str, folder: Path) -> list[Path]:
    """Pages come first and snapshots last, so that a kill halfway leaves no conclusion without its grounds."""
    named = (
        file
        for place in _PLACES
        for file in folder.glob(place)
        if re.fullmatch(_NAMES[kind], file.relative_to(folder).as_posix())
    )
    order = ("report", "audit.", "result", "plan", "")
    ours = (file for file in named if file.resolve().is_relative_to(folder.resolve()) and _is_ours(file, folder))
    return sorted(ours, key=lambda file: next(place for place, word in enumerate(order) if word in file.name))


def set_aside(kind: str, folder: Path, inputs: Collection[Path], keep: int) -> None:
    """The new run's `inputs` stay where they are, and the history gets a copy."""
    files, needed = files_of(kind, folder), {file.resolve() for file in inputs}
    leaving = [file for file in files if file.resolve() not in needed]
    # A run that wrote only a note must not push a real one out of the history.
    if keep and not all(map(is_note, leaving)):
        ended = datetime.fromtimestamp(max(file.stat().st_mtime for file in files), UTC)
        entry = _new_entry(folder, kind, ended)
        for file in files:
            (copy := entry / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copy2 if file.resolve() in needed else shutil.move)(file, copy)
    _remove(leaving, folder)
    for _, entry in sorted(_entries(folder, kind), reverse=True)[keep:]:
        if not (entry.is_symlink() or any(file.is_relative_to(entry.resolve()) for file in needed)):
            _remove(files_of(kind, entry), folder)


def copy_snapshot(given: Path, copy: Path) -> None:
    """Only one that a later run will know as ours, and never over another file."""
    if not os.path.lexists(copy) and re.match(_BEGINNINGS[".json"], beginning(given)):
        shutil.copy(given, copy)


def is_note(file: Path) -> bool:
    return NOTE_MARK in beginning(file)


def beginning(file: Path) -> str:
    """Empty if there is no such file."""
    with contextlib.suppress(OSError), file.open(encoding="utf-8", errors="replace") as stream:
        return stream.read(4096)
    return ""


def _is_ours(file: Path, folder: Path) -> bool:
    if file.parent == folder / "notices":
        return is_notice(file)
    return file.is_file() and not file.is_symlink() and bool(re.match(_BEGINNINGS[file.suffix], beginning(file)))


def _entries(folder: Path, kind: str) -> Iterator[tuple[int, Path]]:
    for entry in folder.glob(f"history/{kind}-*"):
        if found := re.fullmatch(rf"{kind}-(\d+)-\d{{8}}T\d{{6}}Z", entry.name):
            yield int(found[1]), entry


def _new_entry(folder: Path, kind: str, ended: datetime) -> Path:
    """By number, since two runs can end within a second, and a clock can be set back."""
    number = 1 + max((each for each, _ in _entries(folder, kind)), default=0)
    return folder / f"history/{kind}-{number:04}-{ended:%Y%m%dT%H%M%SZ}"


def _remove(files: Collection[Path], top: Path) -> None:
    """With the folders below `top` that this leaves empty."""
    for file in files:
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in file.relative_to(top).parents[:-1]:
                (top / parent).rmdir()
