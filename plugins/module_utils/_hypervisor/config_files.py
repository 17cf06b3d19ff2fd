"""Reads options as oslo.config does. Only those that are asked for by name come out, so no secret does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from .errors import Unreadable

Value = TypeVar("Value")

_ASSIGNMENT = re.compile(r"([^=:]+)[=:](.*)")
_FLAGS = {**dict.fromkeys(("true", "yes", "on", "1"), True), **dict.fromkeys(("false", "no", "off", "0"), False)}
_MOST_CPUS = 65536


class Config:
    """A later file wins. A folder stands for its *.conf files, in the order of their names."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._values: dict[str, list[str]] = {}
        for path in paths:
            try:
                for file in sorted(path.glob("*.conf")) if path.is_dir() else [path]:
                    self._take_in(file.read_text(encoding="utf-8", errors="replace"))
            except OSError as error:
                cure = "Run the task with become." if isinstance(error, PermissionError) else "Check the path."
                raise Unreadable(f"Cannot read {error.filename}: {error.strerror}. {cure}") from None

    def _take_in(self, text: str) -> None:
        section, values = "", list[str]()
        for line in map(str.rstrip, text.splitlines()):
            if line[:1] in (" ", "\t") and values:
                values[-1] += "\n" + line.lstrip()
                continue
            values = []
            if line.startswith("["):
                section = line.strip("[]").lower()
            elif not line.startswith(("#", ";")) and (found := _ASSIGNMENT.fullmatch(line)):
                value = found[2].strip()
                values = self._values.setdefault(f"{section}.{found[1].strip()}", [])
                values.append(value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value)

    def each(self, name: str, convert: Callable[[str], Value]) -> list[Value]:
        """Of an option that may be repeated. `name` is section.option."""
        return [_converted(name, text, convert) for text in self._values.get(name, ()) if text]

    def get(self, name: str, convert: Callable[[str], Value], default: Value) -> Value:
        text = self._values.get(name, [""])[-1]
        return _converted(name, text, convert) if text else default


def _converted(name: str, text: str, convert: Callable[[str], Value]) -> Value:
    try:
        return convert(text)
    except (KeyError, ValueError):
        section, _, option = name.partition(".")
        raise Unreadable(f"The value of [{section}] {option} is not understood. Check it in the file.") from None


def word(text: str) -> str:
    """An indented line continues the value above it, and could be a secret."""
    if not re.fullmatch(r"[\w.:/+@$-]+", text):
        raise ValueError(text)
    return text


def words(text: str) -> list[str]:
    return [word(each.strip()) for each in text.split(",") if each.strip()]


def flag(text: str) -> bool:
    return _FLAGS[text.lower()]


def cpu_set(text: str) -> set[int]:
    """Such as 4-12,^8,15. Nova and libvirt write them alike."""
    chosen, rejected = set[int](), set[int]()
    for rule in filter(None, map(str.strip, text.split(","))):
        first, _, last = rule.lstrip("^").partition("-")
        if not int(first) <= int(last or first) < _MOST_CPUS:
            raise ValueError(rule)
        (rejected if rule.startswith("^") else chosen).update(range(int(first), int(last or first) + 1))
    return chosen - rejected
