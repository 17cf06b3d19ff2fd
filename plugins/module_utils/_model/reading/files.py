"""Reads JSON and YAML files as people save them."""

from __future__ import annotations

import codecs
import json
import re
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from .json_size import PIECE_LENGTH, SPLIT_THE_WORK, JsonSize

MAX_FILE_MB = 256
MAX_YAML_MB = 32
MAX_VALUES = 32_000_000
MAX_CONTAINERS = 4_000_000
MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_COMMENT = "has a comment that neither JSON nor YAML allows. Remove it, or start it with #."

# What a parser's complaint usually comes from, by the look of the line.
_SLIPS = (
    (r"^ *\t", "is indented with a tab. Indent with spaces."),
    (r"^ *\xa0|[:-]\xa0", "has a no-break space, as text copied from a web page does. Type a plain space."),
    (r"^\s*```", "is a Markdown fence. Remove it."),
    (r"(^|[\s,{\[])(//|/\*)", _COMMENT),
)


def read_file(path: str) -> Any:
    """The plain data of a file. YAML scalars stay text, so that a host named `010` or `no` keeps its name."""
    return read_text(_decoded(path), path)


def read_text(text: str, origin: str) -> Any:
    """The same for JSON or YAML in a string. `origin` names the file or option in errors."""
    if re.match(r"\s*(//|/\*)", text):  # YAML would take it, and the JSON below, for one text
        raise InputError(f"{origin}: line {len(text[: text.index('/') + 1].splitlines())}: {_COMMENT}")
    if text.lstrip().startswith(("{", "[")):
        size = JsonSize(origin, MAX_VALUES, MAX_CONTAINERS)
        for start in range(0, len(text), PIECE_LENGTH):
            size.add(text[start : start + PIECE_LENGTH])
        try:
            return json.loads(text, object_pairs_hook=_without_duplicates)
        except json.JSONDecodeError as error:
            if len(text) > MAX_YAML_MB << 20:
                raise InputError(
                    f"{origin}: line {error.lineno}: not valid JSON: {error.msg}. Save it again."
                ) from None
        except (ValueError, RecursionError):
            pass  # the YAML reader finds the same fault, and knows its line
    if len(text) > MAX_YAML_MB << 20:
        raise InputError(f"{origin}: past {MAX_YAML_MB} MB, a file must be JSON with no repeated key. Save it as such.")
    try:
        return _YamlReader(text).document()
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{origin}: {_explained(error, text)}") from None
    except yaml.YAMLError:
        raise InputError(f"{origin}: holds control characters. Save it as plain UTF-8 text.") from None


def _explained(error: yaml.MarkedYAMLError, text: str) -> str:
    at = error.problem_mark.line if error.problem_mark else 0
    if "escape" in str(error.problem):
        return f"line {at + 1}: a backslash is special in double quotes. Double it, or in YAML use single quotes."
    if not isinstance(error, _Fault):
        # A parser often stumbles only a few lines after the slip.
        nearby = list(enumerate(text.split("\n", at + 1)[: at + 1], 1))[-4:]
        for number, line in reversed(nearby):
            for pattern, slip in _SLIPS:
                if re.search(pattern, line):
                    return f"line {number}: {slip}"
    return f"line {at + 1}: {error.problem}. Correct the YAML or JSON there."


def _decoded(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read((MAX_FILE_MB << 20) + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > MAX_FILE_MB << 20:
        raise InputError(f"{path}: is past the limit of {MAX_FILE_MB} MB. {SPLIT_THE_WORK}")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.removeprefix(codecs.BOM_UTF8).count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: is not UTF-8 or UTF-16 text. Save the file as UTF-8.") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


class _YamlReader:
    """Builds data from PyYAML's events, since its own loaders keep the last duplicate key and bound nothing."""

    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, Loader=_Parser)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._containers = 0
        self._aliased = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found is not None:
                    raise _Fault(event, "a second document starts, and a file holds one")
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _Fault(event, f"nesting is past the limit of {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        values_before = self._values
        self._values += 1
        self._containers += not isinstance(event, yaml.ScalarEvent)
        if self._containers > MAX_CONTAINERS:
            raise _Fault(event, f"mappings and lists are past the limit of {MAX_CONTAINERS:,}")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, depth + 1))
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _Fault(event, f"*{event.anchor} names no earlier anchor (a pattern needs quotes)")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise _Fault(event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            if not isinstance(key, str):
                raise _Fault(event, "a key must be text (a pattern needs quotes)")
            if key in own:
                raise _Fault(event, f"the key {key[:60]!r} is given twice")
            if key != "<<":
                own[key] = value
                continue
            for defaults in value if isinstance(value, list) else [value]:
                if not isinstance(defaults, dict):
                    raise _Fault(event, "<< merges only mappings")
                merged = defaults | merged
        return merged | own


class _Fault(yaml.MarkedYAMLError):
    """YAML that parses, but that we refuse."""

    def __init__(self, event: Any, problem: str) -> None:
        super().__init__(problem=problem, problem_mark=event.start_mark)
