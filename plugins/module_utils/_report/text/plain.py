"""Reports as plain text, for job logs."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.snapshot import Snapshot
from ..formatting import Rows, printable, table
from ..host_map import HostEntry
from ..subject import Subject, provenance
from . import wording
from .plan_text import plan_summary
from .result_text import result_lines

_ROWS = 20
_MAP_LINES_IN_A_LOG = 120


def summary_lines(subject: Subject, hosts: Sequence[HostEntry]) -> list[str]:
    lines = [*map(printable, wording.verdict(subject)), *_provenance(subject.snapshot)]
    if subject.result and (details := result_lines(subject.result)[1:]):
        lines += details
    lines += _section(wording.objections(subject))
    if subject.plan:
        first, *rest = plan_summary(subject.plan)
        lines += ["", f"The plan: {first}", *rest] if subject.result else rest
    elif not subject.result:
        lines += _section(wording.host_rows(hosts, wording.is_measured(hosts)))
    return lines + _section(wording.cautions(subject))


def map_lines(snapshot: Snapshot, hosts: Sequence[HostEntry]) -> list[str]:
    lines, measured = [wording.totals(hosts), *_provenance(snapshot)], wording.is_measured(hosts)
    for entry in hosts:
        lines += ["", printable(wording.host_line(entry))]
        if entry.servers:
            lines += [f"  {line}" for line in table(wording.server_rows(entry, measured), len(entry.servers))]
    return lines


def short_map_lines(snapshot: Snapshot, hosts: Sequence[HostEntry]) -> list[str]:
    """The whole map of a small cloud, or else the first hosts without their servers."""
    if len(snapshot.servers) + 3 * len(hosts) <= _MAP_LINES_IN_A_LOG:
        return map_lines(snapshot, hosts)
    rows = wording.host_rows(hosts, wording.is_measured(hosts))
    return [wording.totals(hosts), *_provenance(snapshot), *_section(rows)]


def _provenance(snapshot: Snapshot) -> list[str]:
    line = " ".join(provenance(snapshot))
    return [printable(line)] if line else []


def _section(rows: Rows) -> list[str]:
    return ["", *table(rows, _ROWS)] if rows[1:] else []
