"""What the template needs to draw a table."""

from __future__ import annotations

from itertools import compress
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
    columns: dict[str, str]  # each heading, with its cells' class: num, name, code, words or prose
    rows: list[Row]
    note: str = ""

    def without_empty_columns(self) -> Table:
        kept = [any(column) for column in zip(*(row.cells for row in self.rows), strict=True)]
        rows = [row._replace(cells=tuple(compress(row.cells, kept))) for row in self.rows]
        return self._replace(columns=dict(compress(self.columns.items(), kept)), rows=rows)
