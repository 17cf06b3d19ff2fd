"""The operator's rules: which servers they select, and what they ask of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

from .reading.patterns import Pattern, compiled
from .reading.records import Between, Invalid, Setting

PREFER_WEIGHT = 10_000.0

RuleKind = Literal["always_with", "never_with"]
_KINDS = ("always_with", "never_with", "require", "prefer", "avoid", "spread")


def _described(**keys: object) -> str:
    def text(value: object) -> str:
        if isinstance(value, Mapping):
            return ",".join(f"{key}={item}" for key, item in value.items())
        return "|".join(value) if isinstance(value, tuple) else str(value)

    return " ".join(f"{key} {text(value)}" for key, value in keys.items() if value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Selector:
    """A server is selected if it meets each key that is given: by any entry of a list, and by all of `metadata`."""

    SPARSE_FROM = "name"

    name: Pattern | None = None
    project: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    flavor: tuple[str, ...] = ()
    metadata: Mapping[str, Setting] = field(default_factory=dict)

    @staticmethod
    def check_written(written: Mapping[str, object]) -> None:
        """A variable that came out empty must not turn a rule for one project into a rule for all."""
        if empty := [str(key) for key, value in written.items() if value is None]:
            raise Invalid("is empty, which would select more servers. Give it a value, or leave it out.", empty[0])

    def __post_init__(self) -> None:
        if not str(self):
            raise Invalid("selects nothing. Give name, project, tag, flavor or metadata; for all servers, write '.*'.")

    def __str__(self) -> str:
        return _described(
            name=self.name, project=self.project, tag=self.tag, flavor=self.flavor, metadata=self.metadata
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """A host is chosen if it meets each key that is given, by any of that key's entries."""

    zones: tuple[str, ...] | None = None
    aggregates: tuple[str, ...] | None = None
    hosts: tuple[Pattern, ...] | None = None

    @classmethod
    def check_written(cls, written: Mapping[str, object]) -> None:
        """A variable that came out empty must not widen the scope. Plans write the whole cloud as null in every key."""
        values = list(written.values())
        if values and values != [None] * len(fields(cls)) and all(v is None or not str(v).strip() for v in values):
            problem = "is empty, which would mean the whole cloud. Give it a value, or leave it all out."
            raise Invalid(problem, str(next(iter(written))))

    def __str__(self) -> str:
        return _described(zones=self.zones, aggregates=self.aggregates, hosts=self.hosts)


@dataclass(frozen=True, slots=True, kw_only=True)
class Domains:
    """Failure domains: the values of one key in aggregates' metadata, or the aggregates whose names match."""

    SPARSE_FROM = "key"

    key: str | None = None
    aggregates: Pattern | None = None
    max_per_domain: Annotated[int, Between(1, 10**6)] | None = None  # by default, as few as the domains allow

    def __post_init__(self) -> None:
        if (self.key is None) == (self.aggregates is None):
            raise Invalid("needs exactly one of key (in aggregates' metadata) and aggregates (a pattern of names).")

    def __str__(self) -> str:
        return self.key or self.aggregates or ""


def _captures(selector: str | Selector) -> int:
    pattern = selector if isinstance(selector, str) else selector.name
    return compiled(pattern or "").groups


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """Hard, unless it has a weight. Servers are related only if their name patterns capture the same text."""

    SPARSE_FROM = "require"

    name: str | None = None
    servers: str | Selector
    always_with: str | Selector | None = None
    never_with: str | Selector | None = None
    require: Pattern | Scope | None = None
    prefer: Pattern | Scope | None = None
    avoid: Pattern | Scope | None = None
    spread: str | Domains | None = None
    per_project: bool = False  # relates servers only within each project
    weight: Annotated[float, Between(1e-6, 10**9)] | None = None

    def __post_init__(self) -> None:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise Invalid(f"a rule needs exactly one of {', '.join(_KINDS)}. Write one rule for each.")
        if self.require is not None and self.weight:
            raise Invalid("require is always hard, and takes no weight. For a soft rule, write prefer.", "weight")
        if self.prefer is not None and self.weight is None:
            object.__setattr__(self, "weight", PREFER_WEIGHT)
        if self.hosts == Scope():
            raise Invalid("names no host. Give zones, aggregates or hosts.", self.kind)
        groups = _captures(self.servers)
        if self.others is not None and groups != _captures(self.others):
            raise Invalid(
                f"'{self.servers}' captures {groups} group(s) and '{self.others}' captures {_captures(self.others)}, "
                "so they can never relate two names. Write (?:...) for a group that is not to be compared."
            )

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)

    @property
    def others(self) -> str | Selector | None:
        return self.never_with if self.always_with is None else self.always_with

    @property
    def hosts(self) -> Scope | None:
        """Those that require, prefer or avoid names."""
        named = next((each for each in (self.require, self.prefer, self.avoid) if each is not None), None)
        return Scope(hosts=(named,)) if isinstance(named, str) else named

    @property
    def domains(self) -> Domains | None:
        return Domains(key=self.spread) if isinstance(self.spread, str) else self.spread

    @property
    def label(self) -> str:
        return self.name or f"{self.servers} {self.kind} {getattr(self, self.kind)}"
