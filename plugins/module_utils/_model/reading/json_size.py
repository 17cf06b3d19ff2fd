"""Measures JSON before it is parsed. Three bytes such as `{},` become 72 in memory, so a size in MB bounds little."""

from __future__ import annotations

from ..errors import InputError

SPLIT_THE_WORK = "Split the work by region or zone."
PIECE_LENGTH = 1 << 20


class JsonSize:
    """Takes a text piece by piece, and refuses it as soon as it is past a limit."""

    def __init__(self, origin: str, max_values: int, max_containers: int) -> None:
        self._origin, self._max_values, self._max_containers = origin, max_values, max_containers
        self._values = self._containers = 0
        self._in_string, self._open_escape = False, ""

    def add(self, piece: str) -> None:
        outside = self._outside_strings(piece)
        containers = outside.count("{") + outside.count("[")
        self._containers += containers
        self._values += containers + outside.count(",") + outside.count(":")
        for count, limit, what in (
            (self._containers, self._max_containers, "mappings and lists"),
            (self._values, self._max_values, "keys and values"),
        ):
            if count > limit:
                raise InputError(f"{self._origin}: is past the limit of {limit:,} {what}. {SPLIT_THE_WORK}")

    def _outside_strings(self, piece: str) -> str:
        """What tenants write in their names must not count."""
        unescaped = (self._open_escape + piece).replace("\\\\", "").replace('\\"', "")
        self._open_escape = "\\" if unescaped.endswith("\\") else ""
        parts = unescaped.split('"')
        outside = "".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        return outside
