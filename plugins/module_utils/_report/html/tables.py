"""What the template needs to draw a table."""

from __future__ import annotations

from typing import NamedTuple

from ..verdict import Tone


class Badge(NamedTuple):
    tone: Tone
    text: str


class Row(NamedTuple):
    cells: tuple[str | Badge, ...]
    server_id: str | None = None  # so that a search for it finds the row


class Table(NamedTuple):
    title: str
    columns: dict[str, str]  # each heading, with its cells' class: num, name, code or prose
    rows: list[Row]
    note: str = ""
