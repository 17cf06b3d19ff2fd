"""Maintenance windows on the wall clock of one time zone."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from ..._model.errors import suggest
from ..._model.reading.records import Invalid

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORM = re.compile(r"(?P<days>[a-z, -]*?)\s*(\d\d?):([0-5]\d)\s*-\s*(\d\d?):([0-5]\d)")
_EXAMPLE = "Write one such as '01:00-05:00' or 'Mon-Fri,Sun 22:00-06:00'."


class Window(NamedTuple):
    days: frozenset[int]  # on which it opens
    opens: timedelta
    closes: timedelta  # from the same midnight


class Windows:
    """With none, it is always open."""

    def __init__(self, texts: Sequence[str], time_zone: str) -> None:
        self._zone = _zone(time_zone)
        self._windows = [_window(text, index) for index, text in enumerate(texts)]

    def seconds_left(self, now: datetime) -> float:
        """0 outside every window. Windows that touch count as one."""
        if not self._windows:
            return math.inf
        reach = now
        for opens, closes in sorted(self._spans(now.astimezone(self._zone).date())):
            if opens <= reach < closes:
                reach = closes
        return (reach - now).total_seconds()

    def _spans(self, today: date) -> Iterator[tuple[datetime, datetime]]:
        for day in (today + timedelta(days=offset) for offset in range(-1, 8)):
            midnight = datetime.combine(day, time())
            for window in self._windows:
                if day.weekday() in window.days:
                    yield self._instant(midnight + window.opens, True), self._instant(midnight + window.closes, False)

    def _instant(self, wall: datetime, opening: bool) -> datetime:
        """A time that comes twice is read so as to narrow the window, and one that is skipped as the change itself."""
        first, second = (wall.replace(tzinfo=self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first <= second:
            return second if opening else first
        while second.astimezone(self._zone).replace(tzinfo=None) < wall:
            second += timedelta(minutes=1)
        return second


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        known = available_timezones()
        cure = suggest(name, known) if known else "Install the time zones with 'pip install tzdata'."
        raise Invalid(f"{name[:60]!r} is not a time zone. {cure}", "time_zone") from None


def _window(text: str, index: int) -> Window:
    match = _FORM.fullmatch(text.strip().lower().replace("\u2013", "-"))
    try:
        if not match:
            raise ValueError
        opens, closes = (timedelta(hours=int(match[n]), minutes=int(match[n + 1])) for n in (2, 4))
        if opens >= timedelta(days=1) or closes > timedelta(days=1) or opens == closes:
            raise ValueError
        return Window(_days(match["days"]), opens, closes + timedelta(days=closes < opens))
    except ValueError:
        raise Invalid(f"{text[:60]!r} is not a window. {_EXAMPLE}", "windows", index) from None


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in text.split(",") if text.strip() else ["mon-sun"]:
        first, *rest = map(_day, part.split("-", 1))
        days.update((first + step) % 7 for step in range((rest[0] - first) % 7 + 1 if rest else 1))
    return frozenset(days)


def _day(word: str) -> int:
    return [len(word.strip()) >= 3 and day.startswith(word.strip()) for day in _DAYS].index(True)
