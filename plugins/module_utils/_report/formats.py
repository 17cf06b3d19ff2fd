"""From a format's name to a report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._model.errors import InputError
from .exports.prometheus import metric_lines
from .exports.shell import script_lines
from .exports.spreadsheet import moves_csv, servers_csv
from .host_map import HostEntry, in_order
from .subject import Subject
from .text import markdown, plain

_VIEWS: Mapping[str, Sequence[str]] = {
    "text": ("summary", "map"),
    "markdown": ("summary", "map"),
    "csv": ("servers", "moves"),
}


class Report(NamedTuple):
    content: str
    summary: list[str]  # short enough for a job log


def render(
    subject: Subject,
    form: str,
    files: Mapping[str, str],
    view: str | None = None,
    sort_by: str = "name",
    reverse: bool = False,
) -> Report:
    """`files` holds the text of each file of plugin_utils/report, by name."""
    if view and view not in (views := _VIEWS.get(form, ())):
        cure = f"Choose {' or '.join(views)}." if views else "Leave it out."
        raise InputError(f"view: the format {form} has no view '{view}'. {cure}")
    hosts = in_order(subject.hosts, sort_by, reverse)
    summary = plain.short_map_lines(subject.snapshot, hosts) if view == "map" else plain.summary_lines(subject, hosts)
    return Report(_content(subject, form, files, view, hosts), summary)


def _content(
    subject: Subject, form: str, files: Mapping[str, str], view: str | None, hosts: Sequence[HostEntry]
) -> str:
    if form == "html":
        from .html.page import render as render_page

        return render_page(subject, files)
    if form == "csv":
        of_moves = view == "moves" if view else bool(subject.plan or subject.result)
        return moves_csv(subject) if of_moves else servers_csv(subject, hosts)
    if form == "prometheus":
        lines = metric_lines(subject)
    elif form == "shell":
        lines = script_lines(subject, files["moves.sh"])
    else:
        writer = markdown if form == "markdown" else plain
        lines = writer.map_lines(subject.snapshot, hosts) if view == "map" else writer.summary_lines(subject, hosts)
    return "\n".join(lines) + "\n"
