"""Makes single safe moves for as long as one pays: first those that fix rules. Scales to a whole cloud of any size."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..model.problem import VIOLATION, Floats, Ints, Mask, Score
from ..model.walk import Walk
from .move_costs import MoveCosts

TARGETS_EXAMINED = 256
_CELLS_AT_ONCE = 1 << 15
# A move is made if it gains this share of the most that another host offered when last asked.
_GOOD_ENOUGH = 0.85
_GOOD_ENOUGH_ON_A_BUDGET = 0.99
_PAYS = Score(0, -1e-9)


def descend(walk: Walk, out_of_time: Callable[[], bool] = lambda: False) -> None:
    """Extends the walk."""
    Descent(walk, out_of_time, redirects=False).run()


class Candidate(NamedTuple):
    net: Score
    block: int
    target: int


class Descent:
    """If it `redirects`, it improves an end state and takes no steps.

    A block that has left home then goes elsewhere for nothing, and home for a refund.
    """

    def __init__(self, walk: Walk, out_of_time: Callable[[], bool], *, redirects: bool) -> None:
        self.walk, self.problem, self.out_of_time, self.redirects = walk, walk.problem, out_of_time, redirects
        problem, self.costs = walk.problem, MoveCosts(walk)
        shares = (problem.spend / np.maximum(problem.budget, 1)[:, None]).max(axis=0, initial=1e-9)
        self.outlay = shares if walk.left.size else problem.size

    def run(self) -> None:
        problem, troubled = self.problem, self._suspects()
        while not self.is_over():
            # Safe steps break no rule, so a block that is at peace once stays so.
            relief = {block: amount for block in troubled if (amount := self._relief(block)) > 0}
            troubled = list(relief)
            if self._repair(relief):
                continue
            if not (problem.has_soft_costs or self.redirects) or not self._improve():
                return

    def is_over(self) -> bool:
        return not (self.redirects or self.walk.left.all()) or self.out_of_time()

    def _suspects(self) -> list[int]:
        problem, where = self.problem, self.costs.where
        found = problem.bound | (problem.misplaced(np.arange(problem.blocks), where) > 0)
        found |= problem.free(where).min(axis=0)[where] < 0
        return list(np.flatnonzero(problem.movable & (found | self._in_unmet_spreads())).tolist())

    def _in_unmet_spreads(self) -> Mask:
        return self.walk.domains.unmet() if self.walk.domains else np.zeros(self.problem.blocks, dtype=bool)

    def _partner_hosts(self, block: int) -> list[int]:
        family, where = self.problem.families.get(self.problem.family.item(block), ()), self.walk.where
        return [
            h for h in dict.fromkeys(where[other] for other in islice(family, TARGETS_EXAMINED)) if h != where[block]
        ]

    def _relief(self, block: int) -> int:
        """The most that moving the block could take off `Score.hard`."""
        walk, source = self.walk, self.walk.where[block]
        partners = self._partner_hosts(block) if self.problem.families else ()
        relief = walk.rooms[source].burden(block, True) - min(
            [0, *(walk.rooms[h].burden(block, False) for h in partners)]
        )
        if walk.domains and walk.domains.spreads.shares[block]:
            relief -= VIOLATION * int(walk.domains.changes(block, source, self.costs.hosts_near(source)[0])[0].min())
        return relief

    def can_go(self, block: int) -> bool:
        walk = self.walk
        if self.redirects and walk.where[block] != self.problem.plain.home[block]:
            return True
        return walk.affords(block) and self.problem.can_leave(block, walk.where[block])

    def _moves_paid(self, block: int, target: int) -> int:
        home = self.problem.plain.home[block]
        return (target != home) - (self.walk.where[block] != home) if self.redirects else 1

    def make(self, block: int, target: int) -> None:
        walk, source = self.walk, self.walk.where[block]
        if self.redirects:
            walk.pay(block, self._moves_paid(block, target))
            walk.place(block, target)
        else:
            walk.move(block, target)
        self.costs.update(block, source, target)

    def _net_costs(self, blocks: Ints) -> Floats:
        problem, costs = self.problem, self.costs.of(blocks)
        price, home = problem.price[blocks], problem.home[blocks]
        if not self.redirects:
            return np.asarray(costs + price[:, None])
        away = self.costs.where[blocks] != home
        costs += (price * ~away)[:, None]
        columns = self.costs.hosts_near(self.costs.where.item(blocks[0]))[1][home]
        rows = np.flatnonzero(away & (columns >= 0))
        costs[rows, columns[rows]] -= price[rows]
        return costs

    def _least_net_costs(self, blocks: Ints) -> Floats:
        least, regions = np.zeros(len(blocks)), self.costs.region[self.costs.where[blocks]]
        for region in np.unique(regions).tolist():
            inside = np.flatnonzero(regions == region)
            size = max(1, _CELLS_AT_ONCE // int(np.count_nonzero(self.costs.region == region)))
            for start in range(0, len(inside), size):
                chunk = inside[start : start + size]
                least[chunk] = self._net_costs(blocks[chunk]).min(axis=1)
        return least

    def _best_move(self, block: int, costs: Floats, *, repairs: bool) -> Candidate | None:
        """Tries hosts in the order of what can be known of them at once, until one is as good as it looked."""
        problem, walk, source = self.problem, self.walk, self.walk.where[block]
        hosts = self.costs.hosts_near(source)[0]
        hard = problem.misplaced(np.array(block), hosts) - walk.rooms[source].burden(block, True)
        if walk.domains and walk.domains.spreads.shares[block]:
            broken, of_domains = walk.domains.changes(block, source, hosts)
            hard, costs = hard + VIOLATION * broken, costs + of_domains
        hopeful = np.flatnonzero(np.isfinite(costs) & (hard < 0) if repairs else (costs < 0) & (hard <= 0))
        # With nothing else to choose by, the host with most memory free comes first.
        roomy = [self.costs.free[1, hosts[hopeful]] * -1] if repairs else []
        order = hopeful[np.lexsort((*roomy, costs[hopeful], hard[hopeful] * repairs))][:TARGETS_EXAMINED]
        best = Candidate(_PAYS, block, -1)
        ranked = zip(hosts[order].tolist(), (hard[order] * repairs).tolist(), costs[order].tolist(), strict=True)
        for host, *looked in (*((h, -np.inf, 0) for h in (self._partner_hosts(block) if repairs else ())), *ranked):
            if (looked[0], looked[1] + 1e-9) >= best.net and best.target >= 0:
                break
            if walk.admits(block, host):
                change = walk.change(block, host)
                net = Score(change.hard, change.cost + self._moves_paid(block, host) * problem.plain.price[block])
                best = Candidate(net, block, host) if net < best.net else best
        return best if best.target >= 0 else None

    def _repair(self, relief: dict[int, int]) -> bool:
        """A host gives up one block in a sweep, as that changes which should be next. A drained one gives up all."""
        if not relief:
            return False
        problem, where, blocks = self.problem, self.walk.where, np.array(list(relief))
        least = self._least_net_costs(blocks)
        turn = np.where(
            problem.drained[self.costs.where[blocks]], -problem.demand[1, blocks], least / self.outlay[blocks]
        )
        order = np.lexsort((turn, -np.array(list(relief.values())) / self.outlay[blocks]))
        touched: set[int] = set()
        has_a_chance = np.isfinite(least) | (problem.family[blocks] >= 0)
        for block in blocks[order][has_a_chance[order]].tolist():
            if self.is_over():
                break
            if (where[block] in touched and not problem.drained[where[block]]) or not self.can_go(block):
                continue
            if move := self._best_move(block, self._net_costs(np.array([block]))[0], repairs=True):
                touched |= {where[block], move.target}
                self.make(move.block, move.target)
        return bool(touched)

    def examples(self, hosts: Iterable[int]) -> Ints:
        """One of each kind of block that can leave these hosts."""
        shape, home, found = self.problem.shape, self.problem.plain.home, list[int]()
        for host in hosts:
            present = self.walk.rooms[host].blocks
            examples = {shape[b] if home[b] == host else ~b: b for b in reversed(present) if shape[b] >= 0}
            may_be_held = self.walk.left.size or self.walk.allowance
            found += [b for key, b in examples.items() if not (may_be_held or key < 0) or self.can_go(b)]
        return np.array(found, dtype=np.int64)

    def _improve(self) -> bool:
        """Asks every host for its best move, and then makes the moves of those that offer most, asking each anew."""
        blocks, unmet = self.examples(range(self.problem.hosts)), self._in_unmet_spreads()
        offers = np.zeros(self.problem.hosts)
        promise = np.where(unmet[blocks], -np.inf, self._least_net_costs(blocks) / self.outlay[blocks])
        np.minimum.at(offers, self.costs.where[blocks], promise)
        queue = sorted((offers.item(host), host) for host in np.flatnonzero(offers < _PAYS.cost).tolist())
        good_enough, moved = _GOOD_ENOUGH_ON_A_BUDGET if self.walk.left.size else _GOOD_ENOUGH, False
        while queue and not self.is_over():
            host = heapq.heappop(queue)[1]
            if move := self._best_move_from(host, unmet):
                offer = move.net.cost / self.outlay.item(move.block)
                if not queue or move.net.hard or offer <= good_enough * queue[0][0]:
                    self.make(move.block, move.target)
                    moved = True
                heapq.heappush(queue, (min(offer, 0), host))
        return moved

    def _best_move_from(self, host: int, unmet: Mask) -> Candidate | None:
        if not len(blocks := self.examples([host])):
            return None
        costs, outlay, best, offer = self._net_costs(blocks), self.outlay[blocks], None, _PAYS.cost
        promise = np.where(unmet[blocks], -np.inf, costs.min(axis=1) / outlay)
        for row in np.argsort(promise, kind="stable").tolist():
            if promise[row] >= offer - 1e-9:
                break
            move = self._best_move(blocks.item(row), costs[row], repairs=False)
            if move and move.net.cost / outlay[row] < offer:
                best, offer = move, move.net.cost / outlay[row]
        return best
