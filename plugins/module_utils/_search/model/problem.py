"""A placement problem as arrays. Hosts and blocks are numbers.

A block is one server, or several that always_with ties together on one host and that so move as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .balance import Balance
from .numa import Numa
from .preferences import PairPreferences, Sites
from .tallies import Allowances, Spreads, Tallies

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# The tiers of `Score.hard`: a broken rule; below it, a pair in a soft server group that is made worse; and below
# that, how far hosts are over their limits.
VIOLATION = 1 << 40
SOFT_BREACH = 1 << 29
LAST_RESORT = 4 * SOFT_BREACH  # for a block on a host that should take it only if no other can
# A `home_class` that no host has, for a block that may move only once.
NO_PARKING = -2


def by_host(placement: Ints, loads: Ints, hosts: int) -> Ints:
    """row x host: the sum of each row of `loads` over the blocks on each host."""
    return np.array([np.bincount(placement, row, hosts) for row in loads], dtype=np.int64).reshape(len(loads), hosts)


def _grouped(blocks: Ints, hosts: Ints, count: int) -> list[list[int]]:
    ordered: list[int] = blocks[np.argsort(hosts, kind="stable")].tolist()
    return [ordered[start:end] for start, end in pairwise([0, *np.bincount(hosts, minlength=count).cumsum().tolist()])]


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
        """The sides of rules that the class matches. A mark relates to the one that differs in its last bit."""

    def shunned(self, affinity_class: int) -> frozenset[int]:
        """The marks of the class's foes. A block that has one is a foe, unless it is a partner."""

    def parting(self, on: bool) -> Affinity:
        """See `Problem.parting`."""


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
    spreads: Spreads | None = None
    allowances: Allowances | None = None
    numa: Numa | None = None
    start: Ints | None = None  # a good placement, if one is known

    @property
    def blocks(self) -> int:
        return len(self.home)

    @property
    def hosts(self) -> int:
        return len(self.drained)

    @cached_property
    def movable(self) -> Mask:
        return np.asarray(np.count_nonzero(self.allowed, axis=1)[self.kind] > self.allowed[self.kind, self.home])

    @cached_property
    def bound(self) -> Mask:
        """The blocks that a hard or soft rule relates to others on their host."""
        linked = np.array(list(map(bool, self.pairing.links)), dtype=bool) if self.pairing else False
        return np.asarray((self.affinity_class > 0) | linked | np.array(list(map(bool, self.quotas)), dtype=bool))

    @cached_property
    def plain(self) -> PlainProblem:
        @cache
        def needs(*demand: int) -> tuple[tuple[int, int], ...]:
            return tuple((r, amount) for r, amount in enumerate(demand) if amount or r < 2)

        lists = (each.tolist() for each in (self.home, self.size, self.price, self.affinity_class))
        home, size, price, affinity_class = lists
        return PlainProblem(home, size, price, affinity_class, list(map(needs, *self.demand.tolist())))

    @cached_property
    def at_home(self) -> list[tuple[list[int], list[int], list[int]]]:
        """By host, at the start: its blocks, those of them that have an affinity class, and its free room."""
        ruled = np.flatnonzero(self.affinity_class)
        lists = (_grouped(blocks, self.home[blocks], self.hosts) for blocks in (np.arange(self.blocks), ruled))
        return list(zip(*lists, self.free(self.home).T.tolist(), strict=True))

    @cached_property
    def shape(self) -> list[int]:
        """By block: a number that it shares with those that no rule or cost tells from it; -1 if it cannot move."""
        own = self.bound | (list(map(bool, self.spreads.shares)) if self.spreads else False)
        columns = [self.kind, self.price, own * (1 + np.arange(self.blocks)), *self.demand, *self.spend]
        columns += [*(balance.load for balance in self.balances), *([self.sites.row] if self.sites else [])]
        keys: list[Iterable[Hashable]] = [each.tolist() for each in columns]
        keys += [map(tuple, self.allowances.shares)] if self.allowances else []
        # Guests of one size differ in the nodes that their leaving frees, but not in where they fit.
        keys += [[tuple(guest for _, guest in each) for each in self.numa.guests]] if self.numa else []
        numbers: dict[Hashable, int] = {}
        shapes = [numbers.setdefault(key, len(numbers)) for key in zip(*keys, strict=True)]
        return list(np.where(self.movable, shapes, -1).tolist())

    @cached_property
    def foes(self) -> dict[int, tuple[Ints, ...]]:
        """By affinity class: sets of blocks that it shuns. Classes share the sets, so this is no table of all pairs."""
        holders: dict[int, list[int]] = defaultdict(list)
        for block in np.flatnonzero(self.affinity_class).tolist():
            for mark in self.affinity.marks(self.plain.affinity_class[block]):
                holders[mark].append(block)
        sets = {mark: np.array(blocks) for mark, blocks in holders.items()}
        classes = np.unique(self.affinity_class).tolist()
        return {each: tuple(sets[mark] for mark in self.affinity.shunned(each) if mark in sets) for each in classes}

    @cached_property
    def tallies(self) -> Tallies | None:
        """Only for a problem that is small enough to search as one."""
        return Tallies.of(self.spreads, self.allowances, self.home, self.hosts)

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
        """Whether the block could go on from this host. A newer hypervisor, for one, is a dead end.

        So is a host on which it stops breaking a rule, since it may wait on others only while it breaks that rule.
        """
        if host == (home := self.plain.home[block]):
            return True
        if self.sites and self.sites.burden(block, host) < self.sites.burden(block, home):
            return False
        return bool(self.source_class.item(host) == self.home_class.item(block))

    @property
    def has_soft_costs(self) -> bool:
        """Whether anything but the price of moves tells placements apart that break the same rules."""
        weighed = (self.sites and self.sites.cost.any()) or (self.spreads and self.spreads.weight.any())
        return bool(self.balances or self.pairing or weighed)

    def misplaced(self, blocks: Ints, hosts: Ints) -> Ints:
        """What each block adds to `Score.hard` merely by being on its host. The two arrays broadcast."""
        undrained = self.drained[hosts] * self.size[blocks] * VIOLATION
        return np.asarray(undrained + self.sites.hard[self.sites.row[blocks], hosts] if self.sites else undrained)

    def preference_cost(self, placement: Ints) -> float:
        of_sites = float(self.sites.cost[self.sites.row, placement].sum()) if self.sites else 0.0
        of_spreads = float(self.spreads.amiss(placement) @ self.spreads.weight) if self.spreads else 0.0
        return of_sites + of_spreads + (self.pairing.cost(placement) if self.pairing else 0.0)

    def only_rules(self) -> Problem:
        """With no cost but the price of moves."""
        if not self.has_soft_costs:
            return self
        sites = self.sites and replace(self.sites, cost=np.zeros_like(self.sites.cost))
        spreads = self.spreads and self.spreads.only_hard()
        return replace(self, balances=[], sites=sites, pairing=None, spreads=spreads)

    def parting(self, on: bool) -> Problem:
        """With or without a reason to part the members of a soft anti-affinity group that share their home."""
        return self if (affinity := self.affinity.parting(on)) is self.affinity else replace(self, affinity=affinity)

    def with_limits_of(self, other: Problem) -> Problem:
        return replace(self, capacity=other.capacity, drained=other.drained, allowed=other.allowed, kind=other.kind)

    def narrowed(self, blocks: Mask, hosts: Mask | None = None) -> Problem:
        """With these blocks allowed to go only to these hosts, or by default nowhere."""
        if not blocks.any():
            return self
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
        limits = self.allowances
        within = not limits or (limits.spent_by(placement != self.home) <= limits.limit).all()
        return bool(within and (self.spent_on(placement) <= self.budget).all())

    def after(self, steps: Sequence[tuple[int, int, int]]) -> Problem:
        """The problem of going on from the end of these steps: (block, source, target)."""
        end, moves = self.home.copy(), np.zeros_like(self.home)
        for block, _, target in steps:
            end[block] = target
            moves[block] += 1
        stuck = np.zeros(self.blocks, dtype=bool)
        stuck[[block for block, _, _ in steps if not self.can_leave(block, end.item(block))]] = True
        limits = self.allowances
        return replace(
            self.narrowed(stuck),
            home=end,
            budget=self.budget - self.spend @ moves,
            allowances=limits and replace(limits, limit=limits.limit - limits.spent_by(moves)),
            numa=self.numa and self.numa.after(steps),
            start=None,
        )

    def part(self, hosts: Ints, blocks: Ints, placement: Ints, *, padded: bool = True) -> Problem:
        """The problem of some blocks that `placement` puts on `hosts`, with the rest of the cloud held still.

        If `padded`, one more host, last, closed and drained, is home to the blocks that come from outside.
        """
        local, padding = np.full(self.hosts, len(hosts)), int(padded)
        local[hosts] = np.arange(len(hosts))
        kinds, kind = np.unique(self.kind[blocks], return_inverse=True)
        demand = self.demand[:, blocks]
        capacity = (self.free(placement) + by_host(placement[blocks], demand, self.hosts))[:, hosts]
        return replace(
            self,
            home=local[self.home[blocks]],
            size=self.size[blocks],
            price=self.price[blocks],
            demand=demand,
            spend=self.spend[:, blocks],
            kind=kind,
            affinity_class=self.affinity_class[blocks],
            family=self.family[blocks],
            home_class=self.home_class[blocks],
            source_class=np.pad(self.source_class[hosts], (0, padding), constant_values=-1),
            quotas=[self.quotas[block] for block in blocks.tolist()],
            capacity=np.column_stack([capacity, *[demand.sum(axis=1)] * padding]),
            drained=np.pad(self.drained[hosts], (0, padding), constant_values=True),
            region=np.pad(self.region[hosts], (0, padding), constant_values=-1),
            allowed=np.pad(self.allowed[np.ix_(kinds, hosts)], ((0, 0), (0, padding))),
            balances=[balance.part(hosts, blocks, placement, padding) for balance in self.balances],
            sites=self.sites and self.sites.part(hosts, blocks, padding),
            pairing=self.pairing and self.pairing.part(blocks),
            spreads=self.spreads and self.spreads.part(hosts, blocks, placement, padding),
            allowances=self.allowances and self.allowances.part(blocks.tolist()),
            numa=self.numa and self.numa.part(hosts.tolist(), blocks.tolist(), padding),
            start=None if self.start is None else local[self.start[blocks]],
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
