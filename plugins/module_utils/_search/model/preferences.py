"""What it costs for a block to be on a host, or beside another block, with no table of all pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_FRIENDS = 64
_FEW_MEMBERS = 16


@dataclass(frozen=True)
class Sites:
    """Blocks that weigh the hosts alike share a row."""

    row: NDArray[np.int64]  # by block
    hard: NDArray[np.int64]  # row x host: what the block adds to `Score.hard` there
    cost: NDArray[np.float64]  # row x host; never below zero

    def burden(self, block: int, host: int) -> int:
        return int(self.hard.item(self.row.item(block), host))

    def part(self, hosts: NDArray[np.int64], blocks: NDArray[np.int64], padding: int) -> Sites:
        """As in `Problem.part`."""
        rows, row = np.unique(self.row[blocks], return_inverse=True)
        cells, outside = np.ix_(rows, hosts), ((0, 0), (0, padding))
        return Sites(row, np.pad(self.hard[cells], outside), np.pad(self.cost[cells], outside))


class Sides(NamedTuple):
    """How many servers are on each side of a soft rule, and how many of them on both."""

    left: int = 0
    right: int = 0
    both: int = 0

    def plus(self, other: Sides) -> Sides:
        return Sides(self.left + other.left, self.right + other.right, self.both + other.both)

    def pairs_with(self, other: Sides) -> int:
        return self.left * other.right + self.right * other.left - self.both * other.both


class PairCosts(NamedTuple):
    one: NDArray[np.int64]
    other: NDArray[np.int64]
    cost: NDArray[np.float64]  # if the two share a host


@dataclass(frozen=True)
class PairPreferences:
    """A link relates each server on its left to each on its right."""

    links: Sequence[Mapping[int, Sides]]  # by block
    weights: Sequence[float]  # by link: what a pair costs on one host; below zero, what it costs apart

    def part(self, blocks: NDArray[np.int64]) -> PairPreferences:
        return replace(self, links=[self.links[block] for block in blocks.tolist()])

    def between(self, one: int, other: int) -> float:
        theirs = self.links[other]
        return sum(self.weights[k] * own.pairs_with(theirs[k]) for k, own in self.links[one].items() if k in theirs)

    def beside(self, block: int, host: int, where: Sequence[int], present: Iterable[int]) -> float:
        """What the block's pairs would cost on a host, on which are the blocks `present`."""
        if not self.links[block]:
            return 0.0
        if self._are_few:
            return sum([cost for other, cost in self._neighbours[block] if where[other] == host])
        unrelated = self.links[block].keys().isdisjoint
        return sum(
            self.between(block, other) for other in present if other != block and not unrelated(self.links[other])
        )

    def cost(self, placement: NDArray[np.int64]) -> float:
        """Never below zero."""
        if self._are_few:
            one, other, costs = self.pairs
            return float((placement[one] == placement[other]) @ costs) + self.if_all_apart
        return self._shared(placement.tolist()) + self.if_all_apart

    @cached_property
    def _are_few(self) -> bool:
        """Whether a list of all pairs is about as long as the links, as it is for traffic."""
        sizes = [len(each) for each in self._members.values()]
        return sum(size * size for size in sizes) <= _FEW_MEMBERS * sum(sizes)

    @cached_property
    def _neighbours(self) -> list[list[tuple[int, float]]]:
        found: list[list[tuple[int, float]]] = [[] for _ in self.links]
        for one, other, cost in zip(*(each.tolist() for each in self.pairs), strict=True):
            found[one].append((other, cost))
            found[other].append((one, cost))
        return found

    @cached_property
    def if_all_apart(self) -> float:
        return -self._shared([0] * len(self.links), attracted_only=True)

    def _shared(self, placement: Sequence[int], attracted_only: bool = False) -> float:
        total, present = 0.0, defaultdict[Hashable, Sides](Sides)
        for links, host in zip(self.links, placement, strict=True):
            for link, sides in links.items():
                if self.weights[link] < 0 or not attracted_only:
                    total += self.weights[link] * sides.pairs_with(present[link, host])
                    present[link, host] = present[link, host].plus(sides)
        return total

    @cached_property
    def _members(self) -> dict[int, list[int]]:
        members = defaultdict(list)
        for block, links in enumerate(self.links):
            for link in links:
                members[link].append(block)
        return members

    @cached_property
    def friends(self) -> list[list[int]]:
        """For each block, some of those that it would like to join, by the strongest links first."""

        def of(block: int) -> list[int]:
            attractions = sorted((self.weights[link], link) for link in self.links[block] if self.weights[link] < 0)
            others = (other for _, link in attractions for other in self._members[link] if other != block)
            return list(islice(others, _MOST_FRIENDS))

        return [of(block) if links else [] for block, links in enumerate(self.links)]

    @cached_property
    def pairs(self) -> PairCosts:
        """Only if they are few, or the problem is small enough to search as one."""
        related = sorted({pair for members in self._members.values() for pair in combinations(members, 2)})
        rows = [(one, other, cost) for one, other in related if (cost := self.between(one, other))]
        columns = np.array(rows, dtype=np.float64).reshape(-1, 3).T
        return PairCosts(columns[0].astype(np.int64), columns[1].astype(np.int64), columns[2])
