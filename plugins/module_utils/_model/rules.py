"""The operator's rules: which servers they select, and what they ask of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

from .reading.patterns import Pattern, compiled
from .reading.records import Amount, Between, Invalid, Setting, folded, key_of

PREFER_WEIGHT = 10_000.0

RuleKind = Literal["always_with", "never_with"]
_KINDS = ("always_with", "never_with", "require", "prefer", "avoid", "spread")


# Those in which a server is on a host.
Status = Literal[
    "ACTIVE",
    "BUILD",
    "ERROR",
    "HARD_REBOOT",
    "MIGRATING",
    "PASSWORD",
    "PAUSED",
    "REBOOT",
    "REBUILD",
    "RESCUE",
    "RESIZE",
    "REVERT_RESIZE",
    "SHELVED",
    "SHUTOFF",
    "SOFT_DELETED",
    "SUSPENDED",
    "UNKNOWN",
    "VERIFY_RESIZE",
]
_MAY_BE_EMPTY = ("name", "project", "tag", "flavor", "metadata")  # as in policies that are already saved


def _described(record: Criteria | Scope) -> str:
    def text(value: object) -> str:
        if isinstance(value, Mapping):
            return ",".join(f"{key}={item}" for key, item in value.items())
        if isinstance(value, tuple):
            return "|".join(map(text, value))
        return f"({value})" if isinstance(value, Criteria) else str(value)

    values = ((each.name, getattr(record, each.name)) for each in fields(record))
    return " ".join(f"{key_of(name)} {text(value)}" for name, value in values if value or value == 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Range:
    """Both ends are part of it."""

    SPARSE_FROM = "min"

    min: Amount | None = None
    max: Amount | None = None

    @staticmethod
    def check_written(written: Mapping[str, object]) -> None:
        Criteria.check_written(written)

    def __post_init__(self) -> None:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Invalid(f"is above max ({self.max}), so no size would fit. Swap them.", "min")

    def __contains__(self, amount: int) -> bool:
        return (self.min or 0) <= amount and (self.max is None or amount <= self.max)

    def __str__(self) -> str:
        return f"{self.min} or more" if self.max is None else f"{self.min or 0} to {self.max}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Criteria:
    """A server meets them if it meets each key that is given: by any entry of a list, and by all of a mapping."""

    SPARSE_FROM = "name"

    name: Pattern | None = None
    project: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    flavor: tuple[str, ...] = ()
    metadata: Mapping[str, Setting] = field(default_factory=dict)
    group: tuple[str, ...] = ()  # server groups, by id or name
    status: tuple[Status, ...] = ()
    vcpus: Amount | Range | None = None
    memory_mb: Amount | Range | None = None
    extra_specs: Mapping[str, Setting] = field(default_factory=dict)
    id: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()  # Kubernetes clusters, by name
    node_labels: Mapping[str, Setting] = field(default_factory=dict)

    @staticmethod
    def check_written(written: Mapping[str, object]) -> None:
        """A variable that came out empty must not turn a rule for one project into a rule for all."""
        for key, value in written.items():
            blank = value in ([], {}) or not str(value).strip()
            if value is None or (blank and folded(str(key)) not in _MAY_BE_EMPTY):
                raise Invalid("is empty, which would select other servers. Give it a value, or leave it out.", str(key))

    def __post_init__(self) -> None:
        if not str(self):
            keys = ", ".join(key_of(each.name) for each in fields(self))
            raise Invalid(f"selects nothing. Give one of {keys}; for all servers, write '.*'.")

    def __str__(self) -> str:
        return _described(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Selector(Criteria):
    """The servers that meet its own keys, and no entry of `not`."""

    not_: tuple[Pattern | Criteria, ...] = ()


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
        return _described(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Domains:
    """Failure domains: the values of one key in aggregates' metadata, or the aggregates whose names match."""

    SPARSE_FROM = "key"

    key: str | None = None
    aggregates: Pattern | None = None
    max_per_domain: Annotated[int, Between(1, 10**6)] | None = None  # by default, as few as the domains allow
    even: bool = False  # no domain has fewer than its share either

    def __post_init__(self) -> None:
        if self.even and self.max_per_domain:
            raise Invalid("even works out its own limits. Leave max_per_domain out.", "max_per_domain")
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
