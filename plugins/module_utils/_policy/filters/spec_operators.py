"""The operators that Nova allows in the value of an extra spec."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

_ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMERIC = {"=": operator.ge} | {sign: _ORDERINGS[sign] for sign in ("==", "!=", "<=", ">=")}
_TEXTUAL = {f"s{sign}": compare for sign, compare in _ORDERINGS.items()}


def satisfies(value: str, requirement: str) -> bool:
    """Raises ValueError where a number is needed and none is given, as Nova does."""
    sign, *operands = requirement.split() or [""]
    if sign == "<or>":
        return value in operands[::2]
    if sign == "<all-in>":
        return bool(operands) and all(each in value for each in operands)
    if sign == "<in>":
        return bool(operands) and operands[0] in value
    if sign in _NUMERIC:
        return bool(operands and _NUMERIC[sign](float(value), float(operands[0])))
    if sign in _TEXTUAL:
        return bool(operands and _TEXTUAL[sign](value, operands[0]))
    return value == requirement


def any_satisfies(values: set[str], requirement: str) -> bool:
    """A value that would crash Nova's filter counts against the host, whatever the others say."""
    try:
        return any([satisfies(value, requirement) for value in values])  # noqa: C419
    except ValueError:
        return False


def version_satisfies(version: int, predicate: str) -> bool:
    """For a predicate such as '>=6.2, <8'. Nova packs a version into an integer, three digits to a part."""
    parts = [int(group) for group in f"{version:,}".split(",")]
    for clause in predicate.split(","):
        number = clause.strip().lstrip("<>=!").strip()
        sign = clause.strip().removesuffix(number).strip()
        if sign not in _ORDERINGS or not number.replace(".", "").isdecimal() or "" in number.split("."):
            return False
        wanted = [int(each) for each in number.split(".")]
        width = max(len(parts), len(wanted))
        if not _ORDERINGS[sign](parts + [0] * (width - len(parts)), wanted + [0] * (width - len(wanted))):
            return False
    return True
