"""What the operator wants: a goal, hard rules and the price of everything else."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .maintenance import Maintenance
from .new_servers import Space
from .nova_settings import NovaSettings
from .plugins import MAX_PLUGINS, Plugin, Verdicts
from .presets import PRESETS, BalancerName, PresetName, Thresholds
from .reading.patterns import Pattern
from .reading.records import Amount, AtMostItems, Between, Factor, Invalid, ReadBy, Setting, check_format, folded
from .rules import Domains, Rule, RuleKind, Scope

FORMAT = 1
MAX_RULES = 1_000

Name = Annotated[str, ReadBy(folded)]  # of a filter or a cost; only _policy knows which exist
GoalName = Literal[
    "balance",
    "repair",
    "drain",
    "consolidate",
    "make_space",
    "maintenance",
]
HiddenFit = Literal[
    "numa",
    "huge_pages",
    "pci",
    "vgpu",
    "vtpm",
    "sev",
    "vpmem",
    "accelerator",
    "host_state",
    "sriov_port",
    "encrypted_volume",
]

# A disk is copied once, and seldom full; memory is copied again and again while the guest changes it.
_EVEN = {"vcpu_balance": 1000.0, "memory_balance": 250.0, "moves": 1.0, "moved_memory": 0.02, "moved_disk": 0.005}
DEFAULT_COSTS: Mapping[GoalName, Mapping[str, float]] = {
    "balance": _EVEN,
    "maintenance": _EVEN,
    "consolidate": {"moved_memory": 1.0, "moved_disk": 0.25, "moves": 1.0},
    "make_space": {"moves": 1.0, "moved_memory": 0.001},
}
_MOVES_ONLY: Mapping[str, float] = {"moves": 1.0}  # for every other goal
CLASSIC_COSTS: Mapping[str, float] = {"vcpu_balance": 1000.0, "moves": 1.0}
DEFAULT_MIN_GAIN = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Exclusions:
    """A server stays where it is if it meets any entry."""

    names: tuple[Pattern, ...] = ()
    ids: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Setting] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Failover:
    domain: str | Domains | None = None  # what fails as one; by default a host
    standby: tuple[Pattern, ...] = ()  # disabled hosts that are enabled after a failure

    @property
    def domains(self) -> Domains | None:
        return Domains(key=self.domain) if isinstance(self.domain, str) else self.domain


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
    goal: GoalName = "balance"
    preset: PresetName | None = None
    rules: tuple[Rule, ...] = ()
    affinity: Mapping[str, Mapping[RuleKind, str]] = field(default_factory=dict)  # ECMWF's form; read into `rules`
    filters: tuple[Name, ...] | None = None
    costs: Mapping[Name, Factor] | None = None
    balancer: BalancerName | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    balance_stopped: bool = True
    part_soft_groups: bool | None = None
    kubernetes_workloads: Literal["soft", "hard", "off"] = "soft"
    tolerance: Annotated[float, Between(0, 100)] = 0.0  # in points of a host's used share
    min_gain: Factor = DEFAULT_MIN_GAIN
    max_moves: Amount | None = None
    max_moved_gib: Factor | None = None
    max_moves_per_project: Amount | None = None
    project_max_moves: Mapping[str, Amount] = field(default_factory=dict)  # by id or name
    cooldown_hours: Factor = 0.0
    min_hours_between_runs: Factor = 0.0
    failed_target_hours: Factor = 24.0
    failed_targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # in this run: server ids, by host
    headroom_mb: Amount = 0
    failover: bool | Failover = False
    drain: tuple[str, ...] = ()
    drain_locked: bool = False
    drain_stopped: bool = False
    drain_excluded: bool = False
    drain_nothing_else: bool = False
    move_only: tuple[str, ...] | None = None  # ids. No other server moves, and these must end within their rules
    make_space: Space | None = None
    maintenance: Maintenance | None = None
    spare_hosts: Amount = 0
    scope: Scope = field(default_factory=Scope)
    exclude: Exclusions = field(default_factory=Exclusions)
    huge_page_hosts: tuple[Pattern, ...] | None = None  # by default, found from the flavors
    cross_zones: bool = False
    move_unchecked: tuple[HiddenFit, ...] = ()
    nova: NovaSettings = field(default_factory=NovaSettings)
    plugins: Annotated[tuple[Plugin, ...], AtMostItems(MAX_PLUGINS)] = ()
    verdicts: Verdicts | None = None  # the planner's to fill in
    algorithm: Literal["memetic", "classic"] = "memetic"
    classic: ClassicSettings = field(default_factory=ClassicSettings)

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)
        object.__setattr__(self, "rules", (*self.rules, *_rules_of(self.affinity)))
        object.__setattr__(self, "affinity", {})
        if len(self.rules) > MAX_RULES:
            raise Invalid(f"{len(self.rules):,} rules are past the limit of {MAX_RULES:,}. Join them with captures.")
        for key, default in self._defaults().items():
            if getattr(self, key) is None:
                object.__setattr__(self, key, default)
        if self.part_soft_groups is None:
            parts = self.goal == "balance" and self.balancer != "none" and self.algorithm != "classic"
            object.__setattr__(self, "part_soft_groups", parts)
        self._check_goal()
        self._check_plugins()

    def _defaults(self) -> dict[str, object]:
        published = self.algorithm == "classic" and self.goal == "balance"
        defaults: dict[str, object] = {
            "filters": (),
            "costs": CLASSIC_COSTS if published else DEFAULT_COSTS.get(self.goal, _MOVES_ONLY),
        }
        # Soft rules and a preset's costs would otherwise add moves to a goal that asks for the fewest.
        roams = self.goal == "balance" or self.costs is not None or self.algorithm == "classic"
        defaults["balancer"] = "whole_cloud" if roams else "none"
        if self.goal == "maintenance":
            defaults["maintenance"] = Maintenance()
        if self.preset:
            defaults["filters"] = PRESETS[self.preset].filters
            defaults["balancer"] = PRESETS[self.preset].balancer if self.goal == "balance" else "none"
            if self.goal != "consolidate":
                defaults["costs"] = PRESETS[self.preset].costs
        if any(plugin.kind == "balancer" for plugin in self.plugins):
            defaults["balancer"] = "plugin"
        return defaults

    def _check_goal(self) -> None:
        if self.goal == "drain" and not self.drain:
            raise Invalid("the goal is drain, but no host is named. List the hosts to empty under drain.", "drain")
        if self.drain_nothing_else and not self.drain:
            problem = "no host is drained, so no server could move. List the hosts to empty under drain."
            raise Invalid(problem, "drain_nothing_else")
        if self.goal == "make_space" and not self.make_space:
            raise Invalid("the goal is make_space, but no size is given. Set vcpus and memory_mb.", "make_space")
        if self.maintenance and self.goal != "maintenance":
            raise Invalid(f"the goal {self.goal} services no hosts. Set 'goal: maintenance'.", "maintenance")
        if self.maintenance and (
            key := next((k for k in ("make_space", "drain_nothing_else") if getattr(self, k)), None)
        ):
            raise Invalid("does not go with the goal maintenance. Leave it out, and plan for it afterwards.", key)
        packs = self.goal in ("consolidate", "make_space", "maintenance")
        if packs and self.balancer not in ("whole_cloud", "none"):
            raise Invalid(f"the goal {self.goal} chooses its own hosts. Leave the balancer out.", "balancer")
        if self.algorithm == "classic" and (packs or self.balancer not in ("whole_cloud", "none")):
            raise Invalid("classic only balances, repairs and drains, with no balancer. Use memetic.", "algorithm")

    def _check_plugins(self) -> None:
        labels = [plugin.label for plugin in self.plugins]
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise Invalid(f"two plug-ins are called {twice!r}. Give each its own name.", "plugins")
        balancers = sum(plugin.kind == "balancer" for plugin in self.plugins)
        if balancers != (self.balancer == "plugin") and self.balancer != "none":
            raise Invalid("a policy has one balancer: name a built-in one here, or one under plugins.", "balancer")

    @property
    def effective_min_gain(self) -> float:
        """ECMWF's tool has no such threshold."""
        return 0.0 if self.algorithm == "classic" else self.min_gain

    def factor(self, cost: str) -> float:
        return factor_in(self.costs or {}, cost)


def factor_in(costs: Mapping[str, float], cost: str) -> float:
    """Pinned CPUs weigh as much as the others, unless they have a factor of their own."""
    return costs.get(cost, costs.get("vcpu_balance", 0.0) if cost == "pcpu_balance" else 0.0)


def _rules_of(affinity: Mapping[str, Mapping[RuleKind, str]]) -> Iterator[Rule]:
    for pattern, relations in affinity.items():
        try:
            if not relations:
                raise Invalid("the rule is empty. Give it always_with or never_with.")
            if "always_with" in relations:
                yield Rule(servers=pattern, always_with=relations["always_with"])
            if "never_with" in relations:
                yield Rule(servers=pattern, never_with=relations["never_with"])
        except Invalid as error:
            raise Invalid(str(error), "affinity", pattern) from None
