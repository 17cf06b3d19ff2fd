"""Plain data to frozen dataclasses and back, driven by their annotations.

Reading forgives what people and Ansible do to values (numbers as strings, letter case, one value for a list),
and refuses the rest with the path of the key at fault.
"""

from __future__ import annotations

import dataclasses
import math
import re
import types
import typing
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from itertools import dropwhile
from typing import Annotated, Any, Literal, NewType, TypeVar

from ..errors import InputError, suggest

Record = TypeVar("Record")
Reader = Callable[[Any], Any]

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
# The lists whose entries hold no comma. Names of servers and projects can, so one text there stays one entry.
_LISTED_IN_TEXT = frozenset(
    (
        "aggregates",
        "crash",
        "done",
        "drain",
        "filters",
        "hosts",
        "ids",
        "members",
        "move_unchecked",
        "remove",
        "standby",
        "status",
        "tag",
        "tags",
        "traits",
        "zones",
    )
)
_ENTRY = re.compile(r"(?:\{\d*,\d*\}|\[[^][]*\]|[^,\n])+")  # a pattern keeps the commas of {1,3} and [a,b]


@dataclasses.dataclass(frozen=True)
class Between:
    low: float
    high: float


@dataclasses.dataclass(frozen=True)
class AtMostItems:
    count: int


@dataclasses.dataclass(frozen=True)
class ReadBy:
    """Finishes a value once its type has been read."""

    reader: Reader


Setting = NewType("Setting", str)  # text, which Ansible may have read as a number or a flag
Amount = Annotated[int, Between(0, 10**9)]
Factor = Annotated[float, Between(0, 10**9)]


class Invalid(Exception):
    """A bad value. Each enclosing reader puts its own key before the path."""

    def __init__(self, problem: str, *path: str | int) -> None:
        super().__init__(problem)
        self.path = list(path)


def read_record(kind: type[Record], data: object, origin: str) -> Record:
    """Build `kind` from plain data. `origin` names the file or option in errors."""
    if data is None:
        raise InputError(f"{origin}: is empty. Write it, or save it again.")
    try:
        return typing.cast(Record, _reader(typing.cast(Any, kind))(data))
    except Invalid as error:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.path).removeprefix(".")
        raise InputError(": ".join(part for part in (origin, path, str(error)) if part)) from None


def to_data(value: Any) -> Any:
    """The JSON-ready form of a record, which `read_record` reads back whole."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, tuple | list):
        return [to_data(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_data(item) for key, item in value.items()}
    sparse = _sparse_defaults(value.__class__)
    fields = ((name, getattr(value, name)) for name in value.__dataclass_fields__)
    return {key_of(name): to_data(item) for name, item in fields if name not in sparse or item != sparse[name]}


def key_of(field: str) -> str:
    """A key that is a word of Python's, such as `not`, has an underscore after it as a field."""
    return field.removesuffix("_")


@cache
def _sparse_defaults(kind: Any) -> dict[str, Any]:
    """A record may name, as SPARSE_FROM, the first of the fields that are not written while they hold their default."""
    fields = dropwhile(lambda field: field.name != getattr(kind, "SPARSE_FROM", None), dataclasses.fields(kind))
    return {f.name: f.default if f.default_factory is dataclasses.MISSING else f.default_factory() for f in fields}


def check_format(found: int, newest: int) -> None:
    if not 1 <= found <= newest:
        cure = "Upgrade evenkeel.cloud." if found > newest else f"Write {newest}."
        raise Invalid(f"this release reads formats from 1 to {newest}, not {found}. {cure}", "format")


def _expected(what: str, value: object) -> Invalid:
    if isinstance(value, Mapping | list | tuple):
        return Invalid(f"expected {what}, found a {'mapping' if isinstance(value, Mapping) else 'list'}.")
    return Invalid(f"expected {what}, found {'nothing' if value is None else repr(value)[:60]}.")


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    raise _expected("text (put it in quotes)", value)


def _setting(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | float) else _text(value)


def _number(value: object) -> float:
    try:
        if isinstance(value, str | int | float) and not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise _expected("a number such as 4 or 1.5, with no unit", value)


def _whole(value: object) -> int:
    if type(value) is int:
        return value
    if not (number := _number(value)).is_integer():
        raise _expected("a whole number", value)
    return int(number)


def _flag(value: object) -> bool:
    if isinstance(value, bool):
        return value
    if (word := str(value).strip().lower()) not in _FLAGS:
        raise _expected("true or false", value)
    return _FLAGS[word]


def _moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise _expected("a time such as 2026-03-01T02:00:00Z", value) from None


def _within(key: str | int, reader: Reader, value: object) -> Any:
    try:
        return reader(value)
    except Invalid as error:
        error.path.insert(0, key)
        raise


def folded(word: str) -> str:
    return word.strip().lower().replace("-", "_")


def _entries(text: str) -> list[str]:
    """Of a list typed as one text, with commas or on lines."""
    return [entry for each in _ENTRY.findall(text) if (entry := each.strip())]


def _choice_reader(choices: tuple[str, ...]) -> Reader:
    by_folded = {folded(choice): choice for choice in choices}

    def read(value: object) -> str:
        if value is False and "off" in choices:  # as YAML reads it
            return "off"
        if (word := folded(_text(value))) not in by_folded:
            raise Invalid(f"{str(value)[:60]!r} is not supported. {suggest(word, choices)}")
        return by_folded[word]

    return read


def _list_reader(read_item: Reader) -> Reader:
    def read(value: object) -> tuple[Any, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple([_within(index, read_item, item) for index, item in enumerate(items)])

    return read


def _mapping_reader(read_key: Reader, read_item: Reader) -> Reader:
    def read(value: object) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise _expected("a mapping of keys to values", value)
        values = {}
        for key, item in value.items():
            if (name := read_key(key)) in values:
                raise Invalid(f"the key {name!r} is given twice. Keep one.")
            values[name] = _within(str(key), read_item, item)
        return values

    return read


def _limited_reader(read_plain: Reader, limit: Between | AtMostItems | ReadBy) -> Reader:
    def read(value: Any) -> Any:
        if isinstance(limit, AtMostItems) and isinstance(value, list) and len(value) > limit.count:
            raise Invalid(f"{len(value):,} entries are past the limit of {limit.count:,}. Split the work.")
        plain = read_plain(value)
        if isinstance(limit, Between) and not limit.low <= plain <= limit.high:
            raise _expected(f"a number from {limit.low:,} to {limit.high:,}", value)
        return limit.reader(plain) if isinstance(limit, ReadBy) else plain

    return read


def _shapes(hint: Any) -> set[Any]:
    """The outermost type of each form that a value may take."""
    is_union = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return {typing.get_origin(each) or each for each in (typing.get_args(hint) if is_union else [hint])}


def _required(kind: Any) -> list[str]:
    return [
        field.name
        for field in dataclasses.fields(kind)
        if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
    ]


def _described(kind: Any) -> str:
    names = _required(kind) or [field.name for field in dataclasses.fields(kind)]
    return f"a mapping with keys such as {', '.join(map(key_of, names[:3]))}"


def _record_reader(kind: Any) -> Reader:
    readers = {name: _reader(hint) for name, hint in typing.get_type_hints(kind, include_extras=True).items()}
    shapes = {name: _shapes(hint) for name, hint in typing.get_type_hints(kind).items()}
    field_of = {key_of(name): name for name in readers}
    listed = {name for name in _LISTED_IN_TEXT.intersection(shapes) if tuple in shapes[name]}
    # A survey gives empty text for no answer. In a list that selects, the default would be everything.
    blank_is_default = {
        name for name in shapes if name in ("drain", "remove", "crash") or not shapes[name] & {str, tuple}
    }
    required = _required(kind)

    # Null means the default. A record in which that is dangerous sees the mapping first, as it was written.
    check_written = getattr(kind, "check_written", None)

    def read(value: object) -> Any:
        if not isinstance(value, Mapping):
            raise _expected(_described(kind), value)
        if check_written:
            check_written(value)
        values = {}
        for key, item in value.items():
            if (name := field_of.get(key) or field_of.get(folded(str(key)))) is None:
                raise Invalid(f"unknown key {str(key)[:60]!r}. {suggest(folded(str(key)), field_of)}")
            if name in values:
                raise Invalid(f"the key {key_of(name)!r} is given twice. Keep one.")
            if isinstance(item, str):
                if name in blank_is_default and not item.strip():
                    continue
                item = (name in listed and _entries(item)) or item
            if item is not None:
                values[name] = _within(key_of(name), readers[name], item)
        for name in required:
            if name not in values:
                raise Invalid(f"the key {name!r} is missing or empty. Give it a value.")
        return kind(**values)

    return read


def _short_or_long_reader(read_short: Reader, long: Any) -> Reader:
    read_long = _reader(long)

    def read(value: object) -> Any:
        if isinstance(value, Mapping):
            return read_long(value)
        try:
            return read_short(value)
        except Invalid as error:
            raise Invalid(f"{error} Or write {_described(long)}.", *error.path) from None

    return read


_SCALARS: dict[object, Reader] = {
    str: _text,
    Setting: _setting,
    int: _whole,
    float: _number,
    bool: _flag,
    datetime: _moment,
}


@cache
def _reader(hint: Any) -> Reader:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        reader = _reader(arguments[0])
        for limit in arguments[1:]:
            reader = _limited_reader(reader, limit)
        return reader
    if origin in (types.UnionType, typing.Union):  # `X | None` or `text | Record`; a record takes null as the default
        short, *long = (each for each in arguments if each is not types.NoneType)
        return _short_or_long_reader(_reader(short), long[0]) if long else _reader(short)
    if origin is Literal:
        return _choice_reader(arguments)
    if origin is tuple:
        return _list_reader(_reader(arguments[0]))
    if origin is Mapping:
        return _mapping_reader(_reader(arguments[0]), _reader(arguments[1]))
    return _SCALARS.get(hint) or _record_reader(hint)
