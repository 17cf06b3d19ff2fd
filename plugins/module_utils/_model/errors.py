"""The errors that reach an operator as a message instead of a traceback."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable


class EvenkeelError(Exception):
    """Says what failed, where, and what to do about it."""


class InputError(EvenkeelError):
    """A snapshot, policy, plan or option cannot be used as it is."""


class CloudError(EvenkeelError):
    """The cloud could not be reached, refused us, or gave an answer that cannot be trusted."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known word nearest to a mistyped one, or else lists a few."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    if misread := next((name for name in by_folded.values() if name != word == _as_yaml_number(name)), None):
        return f"Did you mean {misread!r}? Put it in quotes, or YAML reads it as a number."
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    shown = (name if name.isprintable() else repr(name) for name in by_folded.values())
    return f"Choose from: {abridge(shown, 20)}." if by_folded else "There is none to choose from."


def _as_yaml_number(name: str) -> str | None:
    """What Ansible makes of a name such as 010 or 1.10, before any module sees it."""
    if re.fullmatch(r"0[0-7]{1,20}", name):
        return str(int(name, 8))
    return str(float(name)) if re.fullmatch(r"\d+(\.\d*|e\d+)", name) else None


def counted(count: int, noun: str, thousands: str = "") -> str:
    return f"{count:{thousands}} {noun}{'s' * (count != 1)}"


def abridge(words: Iterable[str], limit: int = 5, separator: str = ", ") -> str:
    """Join the first few words, and count the rest."""
    listed = list(words)
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return separator.join(listed[:limit]) + rest
