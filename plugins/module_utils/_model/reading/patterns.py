"""Regular expressions as operators write them. Each must match a whole name."""

from __future__ import annotations

import re
from typing import Annotated

from .records import Invalid, ReadBy

_CURLY_QUOTES = frozenset("\u2018\u2019\u201c\u201d\u201e")


def compiled(pattern: str) -> re.Pattern[str]:
    if len(pattern) > 1 and {pattern[0], pattern[-1]} <= _CURLY_QUOTES:
        raise Invalid(f"{pattern} is in curly quotes, which would be part of the pattern. Type straight ones.")
    try:
        return re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(f"'{pattern}' is not a regular expression: {error}. For any text, write '.*'.") from None


Pattern = Annotated[str, ReadBy(lambda text: compiled(text).pattern)]
