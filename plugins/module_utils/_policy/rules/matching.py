"""Tries the operator's patterns on names, and gives up on one that backtracks: tenants choose the names."""

from __future__ import annotations

import re
import signal
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from ..._model.errors import InputError
from ..._model.snapshot import Server
from ..isolation import run_apart

# All are processor time, so that a busy machine refuses no more than an idle one.
SECONDS_PER_NAME = 50e-6  # about a hundred times what an ordinary pattern needs
SPARE_SECONDS = 3.0
_TICK_SECONDS = 0.01
_MOST_SECONDS_APART = 3600

Captures = list[tuple[int, tuple[str | None, ...]]]  # for each name that matches: its place, and the groups


class Matcher:
    """Its patterns share one allowance, so that many slow matches are stopped as one endless match is."""

    def __init__(self) -> None:
        self._overdrawn_seconds = 0.0

    def names(self, pattern: str, names: Iterable[str], key: str, kind: str = "host") -> list[str]:
        """Those that match whole. `key` says where the pattern was written."""
        listed = list(names)
        found = self._captures(pattern, listed, key, lambda place: f"the {kind} {listed[place][:80]!r}")
        return [listed[place] for place, _ in found]

    def servers(self, pattern: str, servers: Sequence[Server], key: str) -> Captures:
        def describe(place: int) -> str:
            return f"the server {servers[place].name[:80]!r} (id {servers[place].id})"

        return self._captures(pattern, [server.name for server in servers], key, describe)

    def _captures(self, pattern: str, names: Sequence[str], key: str, describe: Callable[[int], str]) -> Captures:
        whole = re.compile(pattern)

        def match() -> tuple[Captures, int | None, float]:
            return _timed_match(whole, names, self._overdrawn_seconds)

        # Python handles signals only in the main thread, and in a forked process any thread is that one.
        is_main = threading.current_thread() is threading.main_thread()
        found, stuck_at, self._overdrawn_seconds = match() if is_main else run_apart(match, _MOST_SECONDS_APART, "")
        if stuck_at is not None:
            raise InputError(
                f"{key}: the pattern '{pattern}' takes too long on the name of {describe(stuck_at)}. Write it so that "
                r"it can match a text in only one way, such as '[\w-]+' in place of '(?:\w+-?)+'."
            )
        return found


def _timed_match(
    pattern: re.Pattern[str], names: Sequence[str], overdrawn: float
) -> tuple[Captures, int | None, float]:
    """The matches, the place at which the allowance ran out if it did, and by how much it is overdrawn."""
    found: Captures = []
    whole, place, credited = pattern.fullmatch, 0, 0
    matching = bool(names)

    def tick(*_: object) -> None:
        nonlocal overdrawn, credited, matching
        overdrawn, credited = max(0.0, overdrawn + _TICK_SECONDS - (place - credited) * SECONDS_PER_NAME), place
        if matching and overdrawn > SPARE_SECONDS:
            matching = False
            raise TimeoutError

    former = signal.signal(signal.SIGVTALRM, tick)
    try:
        with suppress(TimeoutError):
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
            for place, name in enumerate(names):
                if match := whole(name):
                    found.append((place, match.groups()))
            matching = False
            return found, None, max(0.0, overdrawn - (len(names) - credited) * SECONDS_PER_NAME)
        return found, place, overdrawn
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, former)
