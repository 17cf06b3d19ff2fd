"""Finds the text that two sets of records share, in whatever field, so that a new field cannot leak unnoticed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_type_hints

from .vocabulary import is_public, words_of


def words_in(*records: object) -> set[str]:
    texts: set[str] = set()
    _collect(records, texts)
    return {word for text in texts for word in words_of(text)}


def leaks(original: set[str], *records: object) -> list[str]:
    private = {word.casefold() for word in original}
    return sorted(word for word in words_in(*records) if word.casefold() in private and not is_public(word))


def _collect(values: Iterable[object], texts: set[str]) -> None:
    for value in values:
        if isinstance(value, str):
            texts.add(value)
        elif not value or isinstance(value, int | float):
            continue
        elif isinstance(value, tuple):
            _collect(value, texts)
        elif isinstance(value, Mapping):
            _collect((*value, *value.values()), texts)
        elif is_dataclass(value):
            _collect([getattr(value, name) for name in _free_fields(value.__class__)], texts)


@cache
def _free_fields(kind: Any) -> list[str]:
    """Those that are not a choice among the format's own words."""
    return [name for name, hint in get_type_hints(kind).items() if "Literal[" not in repr(hint)]
