"""What the operator wants: a goal, hard rules and the price of everything else."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .nova_settings import NovaSettings
from .patterns import Pattern, compiled
from .records import Amount, Between, Factor, Invalid, check_format, read_record

FORMAT = 1
MAX_RULES = 1_000

Goal = Literal["balance", "repair", "drain"]
RuleKind = Literal["always_with", "never_with"]
HiddenFit = Literal["numa", "huge_pages", "pci", "vgpu", "vtpm", "sev", "vpmem", "accelerator", "host_state"]
CostName = Literal["vcpu_balance", "memory_balance", "moves", "moved_memory"]

_FEWEST_MOVES: Mapping[CostName, float] = {"moves": 1.0}
DEFAULT_COSTS: Mapping[Goal, Mapping[CostName, float]] = {
    "balance": {"vcpu_balance": 1000.0, "memory_balance": 250.0, "moves": 1.0, "moved_memory": 0.02},
    "repair": _FEWEST_MOVES,
    "drain": _FEWEST_MOVES,
}
CLASSIC_COSTS: Mapping[CostName, float] = {"vcpu_balance": 1000.0, "moves": 1.0}
DEFAULT_MIN_GAIN = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """Relates servers whose names match `servers` to those that match the other pattern with the same captures."""

    name: str | None = None
    servers: str
    always_with: str | None = None
    never_with: str | None = None

    def __post_init__(self) -> None:
        if (self.always_with is None) == (self.never_with is None):
            raise Invalid("a rule needs exactly one of always_with and never_with. Write one rule for each.")
        groups, other_groups = compiled(self.servers).groups, compiled(self.others).groups
        if groups != other_groups:
            raise Invalid(
                f"'{self.servers}' captures {groups} group(s) and '{self.others}' captures {other_groups}, so they "
                "can never relate two names. Write (?:...) for a group that is not to be compared."
            )

    @property
    def kind(self) -> RuleKind:
        return "never_with" if self.always_with is None else "always_with"

    @property
    def others(self) -> str:
        return self.always_with or self.never_with or ""

    @property
    def label(self) -> str:
        return self.name or f"{self.servers} {self.kind} {self.others}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """A host is in scope if it meets each key that is given, by any of that key's entries."""

    zones: tuple[str, ...] | None = None
    aggregates: tuple[str, ...] | None = None
    hosts: tuple[Pattern, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Exclusions:
    """A server stays where it is if it meets any entry."""

    names: tuple[Pattern, ...] = ()
    ids: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class ClassicSettings:
    """The defaults are those of ECMWF's tool, and the operators are PyGAD's."""

    generations: Annotated[int, Between(1, 100_000)] = 100
    population: Annotated[int, Between(4, 10_000)] = 1000
    first_population: Literal["permutations", "random"] = "permutations"
    selection: Literal["sss", "rws", "sus", "rank", "random", "tournament"] = "sss"
    crossover: Literal["single_point", "two_points", "uniform", "scattered"] = "single_point"
    mutation: Literal["random", "swap", "inversion", "scramble", "adaptive"] = "random"


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """A resolved policy: every default is filled in, so that a plan can carry it."""

    format: int = FORMAT
    goal: Goal = "balance"
    rules: tuple[Rule, ...] = ()
    affinity: Mapping[str, Mapping[RuleKind, str]] = field(default_factory=dict)  # ECMWF's form; read into `rules`
    costs: Mapping[CostName, Factor] | None = None
    min_gain: Factor = DEFAULT_MIN_GAIN
    max_moves: Amount | None = None
    max_moved_gib: Factor | None = None
    cooldown_hours: Factor = 0.0
    min_hours_between_runs: Factor = 0.0
    headroom_mb: Amount = 0
    drain: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    exclude: Exclusions = field(default_factory=Exclusions)
    cross_zones: bool = False
    move_unchecked: tuple[HiddenFit, ...] = ()
    nova: NovaSettings = field(default_factory=NovaSettings)
    algorithm: Literal["memetic", "classic"] = "memetic"
    classic: ClassicSettings = field(default_factory=ClassicSettings)

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)
        if self.goal == "drain" and not self.drain:
            raise Invalid("the goal is drain, but no host is named. List the hosts to empty under drain.", "drain")
        object.__setattr__(self, "rules", (*self.rules, *_rules_of(self.affinity)))
        object.__setattr__(self, "affinity", {})
        if len(self.rules) > MAX_RULES:
            raise Invalid(f"{len(self.rules):,} rules are past the limit of {MAX_RULES:,}. Join them with captures.")
        if self.costs is None:
            published = self.algorithm == "classic" and self.goal == "balance"
            object.__setattr__(self, "costs", dict(CLASSIC_COSTS if published else DEFAULT_COSTS[self.goal]))

    def factor(self, cost: CostName) -> float:
        return (self.costs or {}).get(cost, 0.0)


def _rules_of(affinity: Mapping[str, Mapping[RuleKind, str]]) -> Iterator[Rule]:
    for pattern, relations in affinity.items():
        try:
            if not relations:
                raise Invalid("the rule is empty. Give it always_with or never_with.")
            for kind, others in sorted(relations.items()):
                yield Rule(servers=pattern, **{str(kind): others})
        except Invalid as error:
            raise Invalid(str(error), "affinity", pattern) from None


def read_policy(data: object, origin: str = "policy") -> Policy:
    return read_record(Policy, {} if data is None else data, origin)
