"""How every report writes names, numbers, times and plain-text tables."""

from __future__ import annotations

from collections.abc import Sequence


def printable(text: str) -> str:
    """Tenants choose names, so no character of theirs may start a line or steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def table(rows: Sequence[Sequence[object]], limit: int = 20) -> list[str]:
    """Aligned lines for a heading and at most `limit` rows."""
    cells = [[printable(str(cell)) for cell in row] for row in rows[: limit + 1]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return [*lines, f"... and {len(rows) - len(cells)} more"] if len(rows) > len(cells) else lines
