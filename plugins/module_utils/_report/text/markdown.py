"""Reports as Markdown, for tickets and merge requests."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence

from ..._model.errors import abridge
from ..._model.plan import Plan
from ..._model.result import Result
from ..._model.snapshot import Snapshot
from ..formatting import Rows, figure_rows, printable
from ..host_map import HostEntry
from ..night import night_sentences
from ..subject import Subject, provenance
from . import wording
from .plan_text import MOVE_HEADINGS, host_change_rows, left_in_place, move_cells
from .result_text import not_made

_ROWS = 25
# Markup, and what would make a bare address into a link. An underscore within a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]|~#$@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.", re.IGNORECASE)


def summary_lines(subject: Subject, hosts: Sequence[HostEntry]) -> list[str]:
    plan, result = subject.plan, subject.result
    first, *concerns = wording.verdict(subject)
    lines = [f"**{_escaped(first)}**", *_provenance(subject.snapshot)]
    lines += _section("Take note", [("What",), *((each,) for each in concerns)])
    if plan and plan.waves:
        lines += ["", _escaped(" ".join(night_sentences(plan)))]
    lines += _section("Objections", wording.objections(subject))
    if result:
        lines += _run(result)
    lines += _section("Figures", figure_rows(subject.stages if plan or result else {"now": subject.before}, "Figure"))
    lines += _section("Moves", _moves(subject))
    if plan:
        lines += _section("Unresolved", [("What", "why"), *((each.code, each.reason) for each in plan.unresolved)])
        lines += _section("Hosts", host_change_rows(plan, "→"))
        lines += _section("Notes", [("About", "note"), *_notes(plan)])
    elif not result:
        lines += _section("Hosts", wording.host_rows(hosts, wording.is_measured(hosts)))
    return lines + _section("Warnings", wording.cautions(subject))


def map_lines(snapshot: Snapshot, hosts: Sequence[HostEntry]) -> list[str]:
    lines, measured = [f"**{wording.totals(hosts)}**", *_provenance(snapshot)], wording.is_measured(hosts)
    for entry in hosts:
        lines += ["", f"### {_escaped(wording.host_line(entry))}"]
        if entry.servers:
            lines += ["", *_table(wording.server_rows(entry, measured))]
    return lines


def _run(result: Result) -> list[str]:
    lines = ["", f"Stopped early ({_escaped(result.stopped_by)})."] if result.stopped_by else []
    if result.emptied_hosts:
        lines += ["", f"Emptied hosts: {_escaped(abridge(result.emptied_hosts, _ROWS))}."]
    lost: Rows = [(step, m.outcome, *move_cells(m), m.reason or "") for step, m in not_made(result)]
    lines += _section("Not made", [("Step", "outcome", *MOVE_HEADINGS, "why"), *lost])
    return lines + _section("Problems", [("Problem", "why"), *((each.code, each.reason) for each in result.problems)])


def _moves(subject: Subject) -> Rows:
    rows: Rows = [("Step", *MOVE_HEADINGS, "kind", "why", *(("outcome",) if subject.result else ()))]
    for step, (move, made) in enumerate(subject.moves, 1):
        kind = move.kind + ", one-way" * move.one_way
        cells = step, *move_cells(move), kind, move.reason or move.code or ""
        rows.append((*cells, made.outcome) if made else cells)
    return rows


def _notes(plan: Plan) -> Iterator[tuple[str, str]]:
    for title, hosts in (("Empty afterwards", plan.emptied_hosts), ("Kept as spares", plan.spare_hosts)):
        if hosts:
            yield title, abridge(hosts, _ROWS)
    if slots := plan.slots:
        yield "Room for new servers", f"{slots.before} → {slots.after}, of {slots.wanted} wanted"
    yield from (("Left in place", each) for each in left_in_place(plan))
    if plan.moves:
        yield from (("Not checked", each.reason) for each in plan.unchecked)


def _provenance(snapshot: Snapshot) -> list[str]:
    line = " ".join(provenance(snapshot))
    return ["", _escaped(line)] if line else []


def _section(title: str, rows: Rows) -> list[str]:
    if not rows[1:]:
        return []
    hidden = len(rows) - 1 - _ROWS
    return ["", f"### {title}", "", *_table(rows[: _ROWS + 1]), *(["", f"... and {hidden} more"] if hidden > 0 else [])]


def _table(rows: Rows) -> list[str]:
    heading, *body = (f"| {' | '.join(_escaped(str(cell)) for cell in row)} |" for row in rows)
    return [heading, "|" + " --- |" * len(rows[0]), *body]


def _escaped(text: str) -> str:
    """Enough for text within a line. No line starts with a name."""
    return html.escape(_MARKUP.sub(r"\\\g<0>", printable(text)), quote=False)
