"""An ordered list of moves, with what is needed to judge it now and to check it later."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from .errors import InputError
from .hypervisors import Hypervisors
from .kubernetes import MAX_CLUSTERS, Cluster
from .maintenance import Wave
from .policy import Policy
from .reading.records import AtMostItems, Invalid, check_format, read_record
from .snapshot import MAX_SERVERS, CloudIdentity

FORMAT = 1
MAX_MOVES = 2 * MAX_SERVERS

RefusalKind = Literal["does_not_fit", "not_allowed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """The cloud once a move, and all before it, are made."""

    gain: float  # the fall in the policy's costs since the start, before the price of the moves
    violations: int
    vcpu_deviation: float
    memory_deviation_gib: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    server_id: str
    server_name: str = ""
    source: str
    target: str
    kind: Literal["live", "cold"] = "live"
    vcpus: int | None = None
    memory_mb: int | None = None
    project_id: str | None = None
    project_name: str | None = None
    one_way: bool = False  # to a newer hypervisor or a richer CPU, from which it may not come back
    code: str | None = None
    reason: str | None = None
    after: Progress | None = None

    @property
    def project(self) -> str:
        return self.project_name or self.project_id or ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    code: str
    reason: str
    count: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Refused:
    """How many hosts one filter refused, with the reason for the first."""

    filter: str
    kind: RefusalKind
    hosts: int
    example: str


@dataclass(frozen=True, slots=True, kw_only=True)
class LeftInPlace:
    server_id: str
    server_name: str
    code: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Idleness:
    """Why a plan has no moves. `blocked_by` counts the servers that each pin or filter holds back."""

    code: str
    reason: str
    blocked_by: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Unresolved:
    """Something that the plan could not fix or reach."""

    SPARSE_FROM = "obstacle"

    code: str = "unresolved"  # what is wrong
    cause: str | None = None  # why it stays so
    reason: str
    server_id: str | None = None
    server_name: str | None = None
    host: str | None = None
    refusals: tuple[Refused, ...] = ()
    rules: tuple[str, ...] = ()  # the two that contradict each other
    obstacle: str | None = None  # the part of the reason that says why it stays so
    nearest_host: str | None = None  # the one that comes closest to taking the server
    remedy: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    violations: int
    violations_by_kind: Mapping[str, int] = field(default_factory=dict)
    vcpu_deviation: float
    memory_deviation_gib: float
    hosts_in_use: int
    # Members of soft anti-affinity groups, beyond the first on each host. Figures without it knew of no pools either.
    soft_anti_affinity: int | None = None
    # The highest allocated share of capacity on a host in scope, where 1 is full.
    fullest_vcpus: float | None = None
    fullest_memory: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class HostLoad:
    servers: int
    vcpus: int
    memory_mb: int


@dataclass(frozen=True, slots=True, kw_only=True)
class HostChange:
    name: str
    vcpu_capacity: int
    memory_capacity_mb: int
    before: HostLoad
    after: HostLoad


@dataclass(frozen=True, slots=True, kw_only=True)
class RuleMatches:
    """How many servers each of a rule's two patterns matched."""

    rule: str
    servers: int
    others: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Generation:
    """The best plan so far. Its cost is the search's own, in which `min_gain` has raised the price of a move."""

    number: int
    rules_mended: int
    cost: float


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchRecord:
    seed: int
    stopped_by: str
    generations: int = 0
    convergence: tuple[Generation, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class LowerBounds:
    """What no plan can beat, whatever its budget. A deviation is given if the policy weighs it."""

    repair_moves: int
    vcpu_deviation: float | None = None
    memory_deviation_gib: float | None = None
    wave_moves: int | None = None  # to empty each host of the waves once


@dataclass(frozen=True, slots=True, kw_only=True)
class Cost:
    """One cost function, soft rule or plug-in. The values are not yet multiplied by the factor."""

    name: str
    factor: float
    before: float
    after: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Slots:
    """For how many servers of the size that make_space names there is room."""

    wanted: int
    before: int
    after: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Marks:
    """The hosts as the balancer found them."""

    over_used: tuple[str, ...] = ()
    under_used: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    SPARSE_FROM = "hypervisors"

    format: int = FORMAT
    created_at: datetime | None = None  # when the facts were taken: planning reads no other clock
    cloud: CloudIdentity | None = None
    policy: Policy | None = None
    before: Figures | None = None
    after: Figures | None = None
    lower_bounds: LowerBounds | None = None
    costs: tuple[Cost, ...] = ()
    balancer: Marks | None = None
    slots: Slots | None = None
    emptied_hosts: tuple[str, ...] = ()  # empty once the plan has run, and not needed as spares
    spare_hosts: tuple[str, ...] = ()
    load_coverage: Mapping[str, float] = field(default_factory=dict)  # the share of servers with each figure
    moves: Annotated[tuple[Move, ...], AtMostItems(MAX_MOVES)]
    expected_seconds: int | None = None  # for the moves, or for those of the waves if it has any
    waves: tuple[Wave, ...] = ()  # the moves after the last one even the cloud out
    unresolved: tuple[Unresolved, ...] = ()
    why_empty: Idleness | None = None
    left_in_place: tuple[LeftInPlace, ...] = ()
    unchecked: tuple[Note, ...] = ()
    warnings: tuple[str, ...] = ()
    hosts: tuple[HostChange, ...] = ()  # only those that the moves touch
    rule_matches: tuple[RuleMatches, ...] = ()
    search: SearchRecord | None = None
    hypervisors: Hypervisors | None = None
    kubernetes: Annotated[tuple[Cluster, ...], AtMostItems(MAX_CLUSTERS)] = ()  # what checking the plan needs of them

    def __post_init__(self) -> None:
        check_format(self.format, FORMAT)
        if (taken := sum(wave.moves for wave in self.waves)) > len(self.moves):
            raise Invalid(f"take {taken} moves, and the plan has {len(self.moves)}. Correct their 'moves'.", "waves")


def refuse_waves(plan: Plan) -> None:
    """For whatever would make all of a plan's moves in one go."""
    if plan.waves:
        raise InputError(
            "This plan has waves, and its moves are needless unless the hosts are serviced between them. "
            "Give it to the playbook evenkeel.cloud.maintenance as evenkeel_plan_file."
        )


def read_plan(data: object, origin: str = "plan") -> Plan:
    return read_record(Plan, data, origin)
