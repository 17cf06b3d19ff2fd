"""Reads options as oslo.config does. Only those that are asked for by name come out, so no secret does."""

from __future__ import annotations

import contextlib
import re
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from .errors import Unreadable

Value = TypeVar("Value")

_ASSIGNMENT = re.compile(r"([^=:]+)[=:](.*)")
_FLAGS = {**dict.fromkeys(("true", "yes", "on", "1"), True), **dict.fromkeys(("false", "no", "off", "0"), False)}
_MOST_CPUS = 65536
# The options that a value may name, as in $my_ip. Any other could be a secret.
_SUBSTITUTED = frozenset(
    [
        "default.host",
        "default.my_ip",
        "default.state_path",
        "default.vcpu_pin_set",
        "compute.cpu_dedicated_set",
        "compute.cpu_shared_set",
        "libvirt.rbd_user",
        "libvirt.images_rbd_pool",
    ]
)
_REFERENCE = re.compile(r"[$\\]\$|\$\{?([_a-zA-Z][\w.]*)\}?")


class Config:
    """A later file wins. A folder stands for its *.conf files, in the order of their names.

    An option's name is section.option.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: list[dict[str, list[str]]] = []
        for path in paths:
            try:
                for file in sorted(path.glob("[!.]*.conf")) if path.is_dir() else [path]:
                    self._files.append(_options(file.read_text(encoding="utf-8-sig", errors="replace")))
            except OSError as error:
                cure = "Run the task with become." if isinstance(error, PermissionError) else "Check the path."
                raise Unreadable(f"Cannot read {error.filename}: {error.strerror}. {cure}") from None

    def has(self, name: str) -> bool:
        return bool(self._last(name))

    def each(self, name: str, convert: Callable[[str], Value]) -> list[Value]:
        """Of an option that may be repeated."""
        return [self._converted(name, text, convert) for file in self._files for text in file.get(name, ()) if text]

    def get(self, name: str, convert: Callable[[str], Value], default: Value, *old_names: str) -> Value:
        text = self._last(name, *old_names)
        return self._converted(name, text, convert) if text else default

    def _last(self, *names: str) -> str:
        return next((file[name][-1] for file in reversed(self._files) for name in names if name in file), "")

    def _converted(self, name: str, text: str, convert: Callable[[str], Value]) -> Value:
        """Raises outside the handler, so that no traceback can show the error that quotes the value."""
        cure = "has a $name that cannot be filled in. Write the value out in full"
        with contextlib.suppress(KeyError, ValueError, RecursionError):
            text = self._substituted(name, text)
            cure = "is not understood. Check it in the file, where a comment needs a line of its own"
            return convert(text)
        section, _, option = name.partition(".")
        raise Unreadable(f"The value of [{'DEFAULT' if section == 'default' else section}] {option} {cure}.")

    def _substituted(self, name: str, text: str) -> str:
        def value_of(found: re.Match[str]) -> str:
            if not (key := found[1]):
                return "$"
            for each in (key.lower(), f"{name.partition('.')[0]}.{key}", f"default.{key}"):
                if each in _SUBSTITUTED and self.has(each):
                    return self._substituted(each, self._last(each))
            return {"host": socket.gethostname()}[key]

        return _REFERENCE.sub(value_of, text)


def _options(text: str) -> dict[str, list[str]]:
    section, values, options = "", list[str](), dict[str, list[str]]()
    for line in map(str.rstrip, text.split("\n")):
        if line[:1] in (" ", "\t") and values:
            values[-1] += "\n" + line.lstrip()
            continue
        values = []
        if line.startswith("["):  # the letter case counts only in DEFAULT
            section = "" if line.lower() == "[default]" and line != "[DEFAULT]" else line.strip("[]").lower()
        elif not line.startswith(("#", ";")) and (found := _ASSIGNMENT.fullmatch(line)):
            value = found[2].strip()
            values = options.setdefault(f"{section}.{found[1].strip()}", [])
            values.append(value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value)
    return options


def word(text: str) -> str:
    """An indented line continues the value above it, and could be a secret."""
    if not re.fullmatch(r"[\w./+-]+|[0-9a-fA-F:]+", text):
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
