"""Extends a walk with single safe moves for as long as one pays. Scales to a whole cloud of any size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ..model.problem import Floats, Ints, Problem, Score, sums_after
from ..model.walk import Walk

TARGETS_EXAMINED = 256
_CELLS_AT_ONCE = 1 << 20
MOST_EXACT_SHAPES = 2_000
_LOADS_IN_A_DOUBLING = 8
_BEYOND_COSTS = 1e15
_NO_CHANGE = Score(0, 0.0)


def descend(walk: Walk, out_of_time: Callable[[], bool] = lambda: False) -> None:
    problem = walk.problem
    if not problem.blocks:
        return
    examples, shape_of = _shapes(problem)
    troubled = np.flatnonzero(problem.movable).tolist()
    while walk.left.all() and not out_of_time():
        # Safe steps break no rule, so a block that is at peace once stays so.
        relief = {block: amount for block in troubled if (amount := _relief(walk, block)) > 0}
        troubled = list(relief)
        if not _Sweep(walk, examples, shape_of).run(relief):
            return


def _shapes(problem: Problem) -> tuple[Ints, Ints]:
    """A block of each shape, and each block's shape. In a large cloud, measured loads that are close count as one."""
    site = problem.sites.row if problem.sites else problem.kind
    loads = [balance.load for balance in problem.balances]
    if problem.blocks > MOST_EXACT_SHAPES:
        loads = [(_LOADS_IN_A_DOUBLING * np.log2(1 + np.maximum(each, 0))).astype(np.int64) for each in loads]
    shapes = np.vstack([problem.kind, site, problem.demand, *loads])
    _, examples, shape_of = np.unique(shapes, axis=1, return_index=True, return_inverse=True)
    return examples, shape_of.ravel()


def _partner_hosts(walk: Walk, block: int) -> list[int]:
    family = walk.problem.families.get(walk.problem.family.item(block), ())
    friends = walk.problem.pairing.friends(block) if walk.problem.pairing else ()
    hosts = dict.fromkeys(walk.where[other] for other in (*islice(family, TARGETS_EXAMINED), *friends))
    return [host for host in hosts if host != walk.where[block]]


def _relief(walk: Walk, block: int) -> int:
    """The most that moving the block could take off `Score.hard`."""
    joining = min((walk.rooms[host].burden(block, False) for host in _partner_hosts(walk, block)), default=0)
    return walk.rooms[walk.where[block]].burden(block, True) - min(joining, 0)


class _Sweep:
    """Ranks hosts once for each shape of block, then makes the best moves that share no host."""

    def __init__(self, walk: Walk, examples: Ints, shape_of: Ints) -> None:
        self.walk, self.problem, self.shape_of = walk, walk.problem, shape_of
        self.levels = [np.array(each) for each in walk.levels]
        free = np.array([room.free for room in walk.rooms]).T
        chunk = max(1, _CELLS_AT_ONCE // self.problem.hosts)
        # With measured load nearly every block has a shape of its own, so those that cannot move are passed over.
        movable = examples[self.problem.movable[examples]]
        ranked = (each for at in range(0, len(movable), chunk) for each in self._rank(movable[at:][:chunk], free))
        self.ranked = [next(ranked) if can_move else [] for can_move in self.problem.movable[examples].tolist()]
        self.touched: set[int] = set()
        self.refusing: dict[tuple[int, int], set[int]] = {}

    def run(self, relief: dict[int, int]) -> bool:
        walk = self.walk
        gains = self._best_case_gains()
        hopeful = {*relief, *np.flatnonzero(gains > 0).tolist()}
        # Under a budget, look again often: what was second best may no longer be worth a move.
        look_again_at = walk.left * 7 // 8
        outlay = (self.problem.spend / np.maximum(self.problem.budget, 1)[:, None]).max(axis=0, initial=1e-9)
        outlay = outlay if walk.left.size else self.problem.size
        spent: set[tuple[int, int]] = set()
        for block in sorted(hopeful, key=lambda b: (-relief.get(b, 0) / outlay[b], -gains[b] / outlay[b], b)):
            if walk.where[block] in self.touched or not walk.affords(block):
                continue
            if (block not in relief and self._likeness(block) in spent) or not self.problem.can_leave(
                block, walk.where[block]
            ):
                continue
            options = [(self._net(block, host), host) for host in self._targets(block)]
            if options and min(options)[0] < _NO_CHANGE:
                target = min(options)[1]
                self.touched |= {walk.where[block], target}
                walk.move(block, target)
                if (walk.left <= look_again_at).any():
                    break
            elif block not in relief:
                spent.add(self._likeness(block))  # those like it that come later have even less to gain
        return bool(self.touched)

    def _net(self, block: int, host: int) -> Score:
        change = self.walk.change(block, host)
        return Score(change.hard, change.cost + self.problem.plain.price[block])

    def _rank(self, blocks: Ints, free: Ints) -> Iterator[list[int]]:
        """For each block, the hosts that have room for it, those where it unbalances least first."""
        problem = self.problem
        harm = np.zeros((len(blocks), problem.hosts)) - 1e-12 * free[1]
        for balance, levels, sums in zip(problem.balances, self.levels, self.walk.sums, strict=True):
            rise = balance.load[blocks, None] * balance.scale
            harm += balance.slope(*sums) * rise * (rise + 2 * (levels - sums[0] / balance.count))
        if problem.sites:
            rows = problem.sites.row[blocks]
            harm += problem.sites.cost[rows] + _BEYOND_COSTS * problem.sites.broken[rows]
        open_hosts = problem.allowed[problem.kind[blocks]]
        for demand, spare in zip(problem.demand[:, blocks, None], free, strict=True):
            open_hosts &= (demand <= spare) | (demand == 0)
        harm = np.where(open_hosts, harm, np.inf)
        if problem.hosts > 2 * TARGETS_EXAMINED:  # sorting only the leaders gives the same order
            open_hosts &= harm <= np.partition(harm, TARGETS_EXAMINED, axis=1)[:, TARGETS_EXAMINED, None]
            for row, leaders in zip(harm, map(np.flatnonzero, open_hosts), strict=True):
                yield leaders[np.argsort(row[leaders], kind="stable")[:TARGETS_EXAMINED]].tolist()
            return
        order = np.argsort(harm, axis=1, kind="stable")[:, :TARGETS_EXAMINED]
        for hosts, count in zip(order, open_hosts.sum(axis=1).tolist(), strict=True):
            yield hosts[:count].tolist()

    def _best_case_gains(self) -> Floats:
        """What each block would gain on the first host of its shape's ranking that is not its own."""
        problem, source = self.problem, np.array(self.walk.where)
        leading = np.array([[*hosts[:2], -1, -1][:2] for hosts in self.ranked])[self.shape_of]
        target = np.where(leading[:, 0] == source, leading[:, 1], leading[:, 0])
        gains = -problem.price
        for balance, levels, (total, squares) in zip(problem.balances, self.levels, self.walk.sums, strict=True):
            fall, rise = balance.load * balance.scale[source], balance.load * balance.scale[target]
            after = sums_after(total, squares, fall, levels[source], rise, levels[target])
            gains = gains + balance.cost(total, squares) - balance.costs(*after)
        if sites := problem.sites:
            gains = gains + sites.cost[sites.row, source] - sites.cost[sites.row, target]
        if problem.pairing:
            gains = gains + [self._best_case_pairing(block) for block in range(problem.blocks)]
        return np.where(target < 0, -np.inf, gains)

    def _best_case_pairing(self, block: int) -> float:
        pairing, rooms = self.problem.pairing, self.walk.rooms
        if not pairing or not pairing.links[block]:
            return 0.0
        elsewhere = [pairing.beside(block, rooms[host].blocks) for host in _partner_hosts(self.walk, block)]
        return pairing.beside(block, rooms[self.walk.where[block]].blocks) - min([0.0, *elsewhere])

    def _targets(self, block: int) -> Iterator[int]:
        """The hosts that admit the block: its partners', and the best-ranked up to one with none that it shuns."""
        rooms, source, pairing = self.walk.rooms, self.walk.where[block], self.problem.pairing
        yield from (h for h in _partner_hosts(self.walk, block) if h not in self.touched and rooms[h].admits(block))
        shape = self.shape_of.item(block)
        ranked = self.ranked[shape]
        while ranked and ranked[0] in self.touched:
            del ranked[0]
        refusing = self.refusing.setdefault(self._likeness(block), set())
        for host in ranked:
            if host != source and host not in self.touched and host not in refusing:
                if not rooms[host].admits(block):
                    refusing.add(host)
                    continue
                yield host
                if not pairing or pairing.beside(block, rooms[host].blocks) <= 0:
                    return

    def _likeness(self, block: int) -> tuple[int, int]:
        """Blocks that are alike in this are admitted by the same hosts."""
        problem = self.problem
        unique = problem.quotas[block] or (problem.pairing and problem.pairing.links[block])
        return self.shape_of.item(block), -1 - block if unique else problem.plain.affinity_class[block]
