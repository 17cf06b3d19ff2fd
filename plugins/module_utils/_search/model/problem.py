"""A placement problem as arrays. Hosts and blocks are numbers.

A block is one server, or several that always_with ties together on one host and that so move as one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .preferences import PairPreferences, Sites

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Level = TypeVar("Level", float, Floats)

# The tiers of `Score.hard`: a broken rule; below it, a pair in a soft server group that is made worse; and below
# that, how far hosts are over their limits.
VIOLATION = 1 << 40
SOFT_BREACH = 1 << 29
# A `home_class` that no host has, for a block that may move only once.
NO_PARKING = -2


def by_host(placement: Ints, loads: Ints, hosts: int) -> Ints:
    """row x host: the sum of each row of `loads` over the blocks on each host."""
    return np.array([np.bincount(placement, row, hosts) for row in loads], dtype=np.int64).reshape(len(loads), hosts)


def sums_after(
    total: float, squares: float, fall: Level, source: Level, rise: Level, target: Level
) -> tuple[Level, Level]:
    """The sum and the sum of squares of a balance's levels, once one level has fallen and another has risen."""
    return total + rise - fall, squares + (fall * (fall - 2 * source) + rise * (rise + 2 * target))


class Score(NamedTuple):
    """Lower is better, and no cost outweighs a hard rule. `hard` is relative to the placement at the start."""

    hard: int
    cost: float

    @property
    def breaches_soft_groups(self) -> bool:
        return (self.hard + SOFT_BREACH // 2) % VIOLATION >= SOFT_BREACH


class Affinity(Protocol):
    """What rules say of two affinity classes on one host. Class 0 is bound by no rule."""

    def between(self, one: int, other: int) -> tuple[int, int, int]:
        """The pairs of their servers that must be apart, that must be together, and that had better be apart.

        The last is below zero for pairs that had better be together.
        """

    def related(self, classes: Sequence[int]) -> set[tuple[int, int]]:
        """The pairs of positions, both ways, for which `between` may be other than zero."""

    def marks(self, affinity_class: int) -> frozenset[int]:
        """The sides of rules that the class matches."""


@dataclass(frozen=True)
class Balance:
    """Costs `factor` times the standard deviation, over hosts, of (base + load) x scale."""

    name: str
    factor: float
    load: Ints  # by block
    base: Ints  # by host
    scale: Floats  # by host; 0 leaves the host out
    # The count, sum and sum of squares of the hosts outside this part of the cloud.
    rest: tuple[int, float, float] = (0, 0.0, 0.0)

    @cached_property
    def count(self) -> int:
        return max(1, int(np.count_nonzero(self.scale)) + self.rest[0])

    @cached_property
    def top_scale(self) -> float:
        return float(self.scale.max())

    @cached_property
    def grain(self) -> int:
        """The step by which the load of a host changes, if all hosts are alike; otherwise 0."""
        alike = np.all((self.scale == 0) | np.isclose(self.scale, self.top_scale, rtol=1e-9, atol=0))
        return int(np.gcd.reduce(np.append(self.load, self.base[self.scale > 0]))) if alike else 0

    @cached_property
    def _least_deviation(self) -> float:
        """Keeps the slope finite in a cloud that is perfectly even."""
        return 1e-3 * max(float(self.load.mean()) * self.top_scale, 1e-9)

    def loads_at(self, level: float) -> Floats:
        return np.asarray(level / np.where(self.scale > 0, self.scale, 1.0))

    def slope(self, total: float, squares: float) -> float:
        """What the cost gains for each unit added to the sum of squares."""
        return self.factor / (2 * self.count * max(self.cost(total, squares) / self.factor, self._least_deviation))

    def levels(self, placement: Ints) -> Floats:
        return np.asarray((self.base + np.bincount(placement, self.load, len(self.base))) * self.scale)

    def sums(self, levels: Floats) -> tuple[float, float]:
        return float(np.add.reduce(levels)) + self.rest[1], float(np.add.reduce(levels * levels)) + self.rest[2]

    def cost(self, total: float, squares: float) -> float:
        return float(self.factor * max(squares / self.count - (total / self.count) ** 2, 0.0) ** 0.5)

    def costs(self, totals: Floats, squares: Floats) -> Floats:
        return self.factor * np.sqrt(np.maximum(squares / self.count - (totals / self.count) ** 2, 0.0))


@dataclass(frozen=True)
class Problem:
    # By block.
    home: Ints
    size: Ints  # servers, and so migrations for each move of the block
    price: Floats  # of one move; always above zero
    demand: Ints  # resource x block
    kind: Ints  # its row of `allowed`
    affinity_class: Ints
    family: Ints  # blocks that always_with connects share a number; -1 for none
    home_class: Ints
    quotas: Sequence[tuple[int, ...]]  # an entry for each member of a group that allows several on a host
    # By host.
    capacity: Ints  # resource x host, less all that is held by no block
    drained: Mask
    region: Ints  # no block can move between regions
    source_class: Ints  # `allowed` holds for a block only while it is on a host of its home's class
    allowed: Mask  # kind x host

    excess_weight: Sequence[int]  # by resource: what one unit over a limit adds to `Score.hard`
    quota_limits: Sequence[int]
    affinity: Affinity
    balances: Sequence[Balance]
    spend: Ints  # budget x block: what one move of the block takes from each budget
    budget: Ints
    sites: Sites | None = None
    pairing: PairPreferences | None = None

    @property
    def blocks(self) -> int:
        return len(self.home)

    @property
    def hosts(self) -> int:
        return len(self.drained)

    @cached_property
    def movable(self) -> Mask:
        return np.asarray(self.allowed.any(axis=1))[self.kind]

    @cached_property
    def bound(self) -> Mask:
        """The blocks that a hard or soft rule relates to others."""
        return np.asarray(
            (self.affinity_class > 0) | ([bool(each) for each in self.pairing.links] if self.pairing else False)
        )

    @cached_property
    def plain(self) -> PlainProblem:
        needs = [
            tuple((r, amount) for r, amount in enumerate(each) if amount or r < 2) for each in self.demand.T.tolist()
        ]
        return PlainProblem(
            self.home.tolist(), self.size.tolist(), self.price.tolist(), self.affinity_class.tolist(), needs
        )

    @cached_property
    def families(self) -> dict[int, list[int]]:
        """The blocks of each family that has more than one."""
        members: dict[int, list[int]] = {}
        for block in np.flatnonzero(self.family >= 0).tolist():
            members.setdefault(self.family.item(block), []).append(block)
        return {family: blocks for family, blocks in members.items() if len(blocks) > 1}

    @cached_property
    def edges(self) -> Edges:
        """Every related pair of blocks. Only for a problem that is small enough to search as one."""
        affinity_class = self.plain.affinity_class
        pairs = sorted((a, b) for a, b in self.affinity.related(affinity_class) if a < b)
        rows = [
            (a, b, *counts)
            for a, b in pairs
            if any(counts := self.affinity.between(affinity_class[a], affinity_class[b]))
        ]
        return Edges(*np.array(rows, dtype=np.int64).reshape(-1, 5).T.copy())

    def can_leave(self, block: int, host: int) -> bool:
        """Whether the block could go on from this host. A newer hypervisor, for one, is a dead end."""
        return host == self.plain.home[block] or self.source_class.item(host) == self.home_class.item(block)

    @property
    def has_soft_costs(self) -> bool:
        """Whether anything but the price of moves tells placements apart that break the same rules."""
        return bool(self.balances or self.pairing or (self.sites and self.sites.cost.any()))

    def misplaced(self, blocks: Ints, hosts: Ints) -> Ints:
        """The rules that each block breaks merely by being on its host. The two arrays broadcast."""
        undrained = self.drained[hosts] * self.size[blocks]
        return np.asarray(undrained + self.sites.broken[self.sites.row[blocks], hosts] if self.sites else undrained)

    def preference_cost(self, placement: Ints) -> float:
        of_sites = float(self.sites.cost[self.sites.row, placement].sum()) if self.sites else 0.0
        return of_sites + (self.pairing.cost(placement.tolist()) if self.pairing else 0.0)

    def only_rules(self) -> Problem:
        """With no cost but the price of moves."""
        sites = self.sites and replace(self.sites, cost=np.zeros_like(self.sites.cost))
        return replace(self, balances=[], sites=sites, pairing=None)

    def with_limits_of(self, other: Problem) -> Problem:
        return replace(self, capacity=other.capacity, drained=other.drained, allowed=other.allowed, kind=other.kind)

    def narrowed(self, blocks: Mask, hosts: Mask | None = None) -> Problem:
        """With these blocks allowed to go only to these hosts, or by default nowhere."""
        kinds, kind = np.unique(self.kind[blocks], return_inverse=True)
        new_kind = self.kind.copy()
        new_kind[blocks] = len(self.allowed) + kind
        rows = self.allowed[kinds] & (False if hosts is None else hosts)
        return replace(self, kind=new_kind, allowed=np.vstack([self.allowed, rows]))

    def usage(self, placement: Ints) -> Ints:
        return by_host(placement, self.demand, self.hosts)

    def free(self, placement: Ints) -> Ints:
        """resource x host; below zero where a host is over its limit."""
        return self.capacity - self.usage(placement)

    def quota_rows(self, blocks: Ints, *, by_number: bool = False) -> tuple[Ints, Ints]:
        """The quotas that these blocks could exceed, as resources: demand (quota x block), capacity (quota x host)."""
        members: dict[int, list[int]] = {}
        for position, block in enumerate(blocks.tolist()):
            for quota in self.quotas[block]:
                members.setdefault(quota, []).append(position)
        binding = [q for q in (sorted(members) if by_number else members) if len(members[q]) > self.quota_limits[q]]
        rows = np.array([np.bincount(members[quota], minlength=len(blocks)) for quota in binding], dtype=np.int64)
        limits = np.array([self.quota_limits[quota] for quota in binding], dtype=np.int64)
        return rows.reshape(len(binding), len(blocks)), np.repeat(limits[:, None], self.hosts, axis=1)

    @cached_property
    def all_quota_rows(self) -> tuple[Ints, Ints]:
        return self.quota_rows(np.arange(self.blocks), by_number=True)

    def spent_on(self, placement: Ints) -> Ints:
        """With no parking."""
        return np.asarray(self.spend @ (placement != self.home))

    def affords(self, placement: Ints) -> bool:
        return bool((self.spent_on(placement) <= self.budget).all())

    def part(self, hosts: Ints, blocks: Ints, placement: Ints) -> Problem:
        """The problem of some blocks that `placement` puts on `hosts`, with the rest of the cloud held still.

        One more host, last, closed and drained, is home to the blocks that come from outside.
        """
        local = np.full(self.hosts, len(hosts))
        local[hosts] = np.arange(len(hosts))
        kinds, kind = np.unique(self.kind[blocks], return_inverse=True)
        others = np.ones(self.blocks, dtype=bool)
        others[blocks] = False

        def held(load: Ints) -> Ints:
            return np.bincount(placement, load * others, self.hosts)[hosts].astype(np.int64)

        def within(balance: Balance) -> Balance:
            outside = np.delete(balance.levels(placement), hosts)
            rest = balance.count - int(np.count_nonzero(balance.scale[hosts])), *balance.sums(outside)
            base, scale = balance.base[hosts] + held(balance.load), balance.scale[hosts]
            return replace(
                balance, load=balance.load[blocks], base=np.append(base, 0), scale=np.append(scale, 0.0), rest=rest
            )

        capacity = self.capacity[:, hosts] - [held(each) for each in self.demand]
        return replace(
            self,
            home=local[self.home[blocks]],
            size=self.size[blocks],
            price=self.price[blocks],
            demand=self.demand[:, blocks],
            spend=self.spend[:, blocks],
            kind=kind,
            affinity_class=self.affinity_class[blocks],
            family=self.family[blocks],
            home_class=self.home_class[blocks],
            source_class=np.append(self.source_class[hosts], -1),
            quotas=[self.quotas[block] for block in blocks.tolist()],
            capacity=np.column_stack([capacity, self.demand[:, blocks].sum(axis=1)]),
            drained=np.append(self.drained[hosts], True),
            region=np.append(self.region[hosts], -1),
            allowed=np.pad(self.allowed[np.ix_(kinds, hosts)], ((0, 0), (0, 1))),
            balances=[within(balance) for balance in self.balances],
            sites=self.sites and self.sites.part(hosts, blocks),
            pairing=self.pairing and self.pairing.part(blocks),
        )


class PlainProblem(NamedTuple):
    """Some of the arrays as lists, which Python reads much faster one item at a time."""

    home: list[int]
    size: list[int]
    price: list[float]
    affinity_class: list[int]
    needs: list[tuple[tuple[int, int], ...]]  # (resource, amount)


class Edges(NamedTuple):
    one: Ints
    other: Ints
    apart: Ints
    together: Ints
    soft: Ints
