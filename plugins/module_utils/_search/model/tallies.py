"""Limits that reach across hosts: the members of a group in each domain, and the moves of each project."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int64]
_Floats = NDArray[np.float64]

Shares = Sequence[Mapping[int, int]]  # by block: how many of its servers each group or project has
UNLIMITED = 1 << 40
_TOKEN_WEIGHT = 1e-6


def _entries(shares: Shares) -> _Ints:
    """Three rows: a block, a group or project, and the block's servers in it."""
    entries = [(block, *each) for block, own in enumerate(shares) if own for each in own.items()]
    return np.array(entries, dtype=np.int64).reshape(-1, 3).T


@dataclass(frozen=True)
class Spreads:
    """Groups to spread over domains. A cell is one group in one domain. Domain 0, of hosts in none, has no limits."""

    shares: Shares
    domain: _Ints  # layout x host
    layout: _Ints  # by group
    first_cell: _Ints  # by group
    weight: _Floats  # by group: the cost of one server too many or too few; 0 for a hard rule
    least: _Ints  # by cell
    most: _Ints
    guarded: NDArray[np.bool_]  # by group: soft, but no host is emptied and no slot is gained by making it worse

    @cached_property
    def entries(self) -> _Ints:
        return _entries(self.shares)

    @cached_property
    def members(self) -> dict[int, list[int]]:
        """The blocks of each group."""
        members = defaultdict(list)
        for block, group in self.entries[:2].T.tolist():
            members[group].append(block)
        return members

    def cell(self, group: int, host: int) -> int:
        return int(self.first_cell.item(group) + self.domain.item(self.layout.item(group), host))

    def cells(self, groups: _Ints, hosts: _Ints) -> _Ints:
        """The two arrays broadcast."""
        return np.asarray(self.first_cell[groups] + self.domain[self.layout[groups], hosts])

    def counts(self, placement: _Ints) -> _Ints:
        blocks, groups, servers = self.entries
        return np.bincount(self.cells(groups, placement[blocks]), servers, len(self.most)).astype(np.int64)

    def amiss(self, placement: _Ints) -> _Ints:
        """By group: its servers too many or too few."""
        return np.add.reduceat(amiss(self.counts(placement), self.least, self.most), self.first_cell)

    def only_hard(self) -> Spreads | None:
        """A guarded group stays, with a weight that pays for no move."""
        if (dropped := (self.weight > 0) & ~self.guarded).all():
            return None
        soft = np.repeat(dropped, np.diff(self.first_cell, append=len(self.most)))
        least, most = np.where(soft, -UNLIMITED, self.least), np.where(soft, UNLIMITED, self.most)
        return replace(self, weight=np.where(self.guarded, _TOKEN_WEIGHT, 0.0), least=least, most=most)

    def hard_groups(self, block: int) -> list[int]:
        return [group for group in self.shares[block] if not self.weight.item(group)]

    def part(self, hosts: _Ints, blocks: _Ints, placement: _Ints, padding: int) -> Spreads:
        """With only the groups and domains that occur in it: there can be thousands of each."""
        shares = [self.shares[block] for block in blocks.tolist()]
        groups = np.array(sorted({group for own in shares for group in own} or {0}))
        number = {group: place for place, group in enumerate(groups.tolist())}
        present = [np.unique(np.append(row, 0), return_inverse=True) for row in self.domain[:, hosts]]
        cells = [self.first_cell[group] + present[self.layout[group]][0] for group in groups]
        # What the blocks outside hold is taken off the limits.
        outside, all_cells = self.entries[:, ~np.isin(self.entries[0], blocks)], np.concatenate(cells)
        held_in = self.cells(outside[1], placement[outside[0]])
        place = np.searchsorted(all_cells, held_in).clip(max=len(all_cells) - 1)
        held = np.bincount(place, outside[2] * (all_cells[place] == held_in), len(all_cells)).astype(np.int64)
        return Spreads(
            shares=[{number[group]: servers for group, servers in own.items()} for own in shares],
            domain=np.pad(np.array([local[:-1] for _, local in present]), ((0, 0), (0, padding))),
            layout=self.layout[groups],
            first_cell=np.cumsum([0, *map(len, cells[:-1])]),
            weight=self.weight[groups],
            least=self.least[all_cells] - held,
            most=self.most[all_cells] - held,
            guarded=self.guarded[groups],
        )


def amiss(counts: _Ints, least: _Ints, most: _Ints) -> _Ints:
    return np.asarray(np.maximum(counts - most, 0) + np.maximum(least - counts, 0))


class DomainCounts:
    """The members in each cell, as blocks move."""

    def __init__(self, spreads: Spreads, placement: _Ints) -> None:
        self.spreads, self.counts = spreads, spreads.counts(placement)

    def _crossings(self, block: int, source: int, target: int) -> Iterator[tuple[int, int, int]]:
        """(group, cell, the servers that it gains) where the step changes a count."""
        for group, servers in self.spreads.shares[block].items():
            if (here := self.spreads.cell(group, source)) != (there := self.spreads.cell(group, target)):
                yield group, here, -servers
                yield group, there, servers

    def refusing(self, block: int, source: int, target: int) -> list[tuple[int, int]]:
        """(group, cell) wherever the step would newly break a hard rule."""
        spreads = self.spreads
        return [
            (group, cell)
            for group, cell, gain in self._crossings(block, source, target)
            for count in [self.counts.item(cell) + gain]
            if not spreads.weight.item(group)
            and (count > spreads.most.item(cell) if gain > 0 else count < spreads.least.item(cell))
        ]

    def change(self, block: int, source: int, target: int) -> tuple[int, float]:
        """The violations and the cost that the step adds."""
        broken, cost = 0, 0.0
        for group, cell, gain in self._crossings(block, source, target):
            count, least, most = (each.item(cell) for each in (self.counts, self.spreads.least, self.spreads.most))
            worse = max(count + gain - most, least - count - gain, 0) - max(count - most, least - count, 0)
            weight = self.spreads.weight.item(group)
            broken, cost = broken + (0 if weight else worse), cost + weight * worse
        return broken, cost

    def changes(self, block: int, source: int, targets: _Ints) -> tuple[_Ints, _Floats]:
        """`change` for many targets. The cost is infinite where the step is refused."""
        spreads, broken, cost = self.spreads, np.zeros(len(targets), dtype=np.int64), np.zeros(len(targets))
        for group, servers in spreads.shares[block].items():
            cells = spreads.cells(np.array(group), np.append(targets, source))
            counts, least, most = self.counts[cells], spreads.least[cells], spreads.most[cells]
            after = counts + np.append(np.full(len(targets), servers), -servers)
            each, crosses = amiss(after, least, most) - amiss(counts, least, most), cells[:-1] != cells[-1]
            if weight := spreads.weight.item(group):
                cost += weight * crosses * (each[:-1] + each[-1])
            else:
                broken += crosses * (each[:-1] + each[-1])
                cost[crosses & ((after > most)[:-1] | (after[-1] < least[-1]))] = np.inf
        return broken, cost

    def move(self, block: int, source: int, target: int) -> None:
        for _, cell, gain in self._crossings(block, source, target):
            self.counts[cell] += gain

    def can_follow(self, steps: Iterable[tuple[int, int, int]], groups: Collection[int]) -> bool:
        """Whether these groups let the steps be taken in turn. The counts are left as they were."""
        taken, safe = [], True
        for step in steps:
            if not (safe := all(group not in groups for group, _ in self.refusing(*step))):
                break
            self.move(*step)
            taken.append(step)
        for block, source, target in taken:
            self.move(block, target, source)
        return safe

    def unmet(self) -> NDArray[np.bool_]:
        """By block: whether its leaving might help one of its groups."""
        spreads = self.spreads
        blocks, groups, _ = spreads.entries
        wrong = np.add.reduceat(amiss(self.counts, spreads.least, spreads.most), spreads.first_cell) > 0
        return np.bincount(blocks, wrong[groups], len(spreads.shares)) > 0


@dataclass(frozen=True)
class Allowances:
    """The migrations that each project may have."""

    shares: Shares
    limit: _Ints  # by project

    @cached_property
    def entries(self) -> _Ints:
        return _entries(self.shares)

    def spent_by(self, moves: _Ints | NDArray[np.bool_]) -> _Ints:
        """By project, for a number of moves of each block."""
        blocks, projects, servers = self.entries
        return np.bincount(projects, servers * moves[blocks], len(self.limit)).astype(np.int64)

    def held_back(self, moved: NDArray[np.bool_], set_of: _Ints, sets: int) -> NDArray[np.bool_]:
        """For sets of blocks, given by block: whether what is left is too little to move the rest of a set."""
        blocks, projects, servers = self.entries
        pairs, pair = np.unique(set_of[blocks] * len(self.limit) + projects, return_inverse=True)
        short = (
            np.bincount(pair, servers * ~moved[blocks]) > (self.limit - self.spent_by(moved))[pairs % len(self.limit)]
        )
        return np.bincount(pairs // len(self.limit), short, sets) > 0

    def part(self, blocks: Iterable[int]) -> Allowances:
        return replace(self, shares=[self.shares[block] for block in blocks])


class Tallies(NamedTuple):
    """Both kinds of limit as one dense table, for a small problem. An entry is a block in a group or project."""

    block: _Ints  # by entry
    servers: _Ints
    cell: _Ints  # entry x host
    least: _Ints  # by cell
    most: _Ints
    weight: _Floats  # by cell; 0 for a hard limit

    @classmethod
    def of(cls, spreads: Spreads | None, allowances: Allowances | None, home: _Ints, hosts: int) -> Tallies | None:
        entries, cells = [np.zeros((3, 0), dtype=np.int64)], [np.zeros((0, hosts), dtype=np.int64)]
        least, most, weight = np.zeros(1, dtype=np.int64), np.full(1, UNLIMITED), np.zeros(1)
        if spreads:
            entries.append(spreads.entries)
            cells.append(1 + spreads.cells(spreads.entries[1, :, None], np.arange(hosts)))
            least, most = np.append(least, spreads.least), np.append(most, spreads.most)
            widths = np.diff(spreads.first_cell, append=len(spreads.most))
            weight = np.append(weight, np.repeat(spreads.weight, widths))
        if allowances:  # a project's cell holds the blocks that are away from home
            binding = allowances.spent_by(np.ones_like(home)) > allowances.limit
            entries.append(own := allowances.entries[:, binding[allowances.entries[1]]])
            cells.append((len(most) + own[1, :, None]) * (home[own[0], None] != np.arange(hosts)))
            least, weight = np.pad(least, (0, len(binding))), np.pad(weight, (0, len(binding)))
            most = np.append(most, allowances.limit)
        block, _, servers = np.hstack(entries)
        used, cell = np.unique(np.vstack(cells), return_inverse=True)
        tallies = cls(block, servers, cell.reshape(-1, hosts), least[used], most[used], weight[used])
        return tallies if len(block) else None

    def amiss(self, placements: _Ints) -> _Ints:
        """placement x cell"""
        count, width = len(placements), len(self.most)
        cells = self.cell[np.arange(len(self.block)), placements[:, self.block]] + width * np.arange(count)[:, None]
        counts = np.bincount(cells.ravel(), np.tile(self.servers, count), count * width).astype(np.int64)
        return amiss(counts.reshape(count, width), self.least, self.most)
