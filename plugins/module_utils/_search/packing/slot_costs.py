"""Guesses what one more slot costs on each host, and learns from the guesses that were wrong."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..model.problem import Floats, Ints, Mask, Problem, by_host

_GRADES = 8  # of how much a host lacks for its next slot
_DIRECT = 0  # in place of a grade: the leavers have room elsewhere, so no swap is needed
_FAILURE = 3.0  # counts like a slot that cost this many times its guess
_NO_HOST = 1 << 20
_MOST_LEAVERS = 1e3


class Guesses(NamedTuple):
    """By host. Costs are in mean moves."""

    expected: Floats
    plain: Floats  # before what was learned
    shape: Ints  # of the bundle that would leave
    grade: Ints
    leavers: Ints
    hindrances: Ints  # not by host: the blocks whose leaving would free nothing, on hosts that need no swap


class SlotCosts:
    """Bundles have one shape if they are of one size, may go to the same hosts, and all have rules or none."""

    def __init__(self, problem: Problem, bundle: Ints, size: Ints) -> None:
        self._problem, self._size = problem, size
        _, firsts, self._bundle = np.unique(bundle, return_index=True, return_inverse=True)
        ruled = (problem.affinity_class > 0) | np.array([bool(each) for each in problem.quotas], dtype=bool)
        sums = by_host(self._bundle, np.vstack([~problem.movable, ruled, problem.demand]), len(firsts))
        self._movable: Mask = sums[0] == 0
        self._firsts = firsts[self._movable]
        keys = np.vstack([problem.kind[firsts], sums[1] > 0, sums[2:]])[:, self._movable]
        shapes, shape = np.unique(keys, axis=1, return_inverse=True)
        self._shape, self._kind, self._demand = shape.ravel(), shapes[0], shapes[2:]
        self._outcomes = np.zeros((2, len(self._kind), _GRADES + 1))  # what was paid, in guesses, and slots won
        self._tolls = np.zeros((len(self._kind), 2), dtype=np.int64)
        self._best_target = np.zeros(len(self._kind), dtype=np.int64)

    def survey(self, room: Ints, claims: Ints) -> None:
        """Find the two best targets of each shape, since the best may be the host that the bundle is to leave."""
        for shape in range(len(self._kind)):
            tolls = np.append(self._tolls_of(shape, room, claims), _NO_HOST)
            self._best_target[shape], self._tolls[shape] = tolls.argmin(), np.partition(tolls, 1)[:2]

    def targets(self, guesses: Guesses, source: int, placement: Ints, room: Ints, claims: Ints) -> tuple[Ints, int]:
        """The hosts that suit what would leave the source, and how many slots they must give up for it."""
        shape = guesses.shape.item(source)
        if guesses.grade[source] == _DIRECT:
            tolls = self._tolls_of(shape, room, claims)
            tolls[source] = _NO_HOST
            return np.flatnonzero(tolls == tolls.min()), int(tolls.min())
        allowed, hosts = self._problem.allowed, placement[self._firsts]
        flow = self._demand[:, shape, None] - self._demand[:, self._shape]
        share = (self._size - room[:, source]) / guesses.leavers[source]
        swaps = ((flow <= room[:, hosts]) & (flow >= share[:, None])).all(axis=0) & (hosts != source)
        return np.unique(hosts[swaps & allowed[self._kind[shape], hosts] & allowed[self._kind[self._shape], source]]), 0

    def guess(self, placement: Ints, room: Ints, cost: Floats, among: Mask) -> Guesses:
        """A bundle frees only what is left once the slots that it displaces have come here in exchange."""
        size, hosts = self._size[:, None], len(among)
        here = among[placement[self._firsts]]
        host, shape = placement[self._firsts[here]], self._shape[here]
        price = np.bincount(self._bundle, cost / cost.mean())[self._movable][here]
        short = np.maximum(size - room, 0) * (size > 0)
        lacking, demand = short[:, host], self._demand[:, shape]
        toll = self._tolls[shape, (self._best_target[shape] == host).astype(np.int64)]
        freed = demand - toll * size
        freed = np.maximum(freed, 0) * ((toll < _NO_HOST) & ((room[:, host] + freed >= 0) | (size == 0)).all(axis=0))
        suffices = (by_host(host, freed, hosts) >= short).all(axis=0)[host]

        # Each bundle stands for two ways: straight to a host with room, or by a swap, which takes another move.
        leavers = np.minimum(np.ceil(lacking / np.maximum([freed, demand], 1e-9)).max(axis=1), _MOST_LEAVERS)
        plain = np.array([np.where(suffices, leavers[0] * price, np.inf), (leavers[1] + 1) * price])
        grade = np.ceil(_GRADES * (lacking / np.maximum(size, 1)).max(axis=0)).clip(1, _GRADES).astype(np.int64)
        grades = np.array([np.full(len(host), _DIRECT), grade])
        expected = (plain * self._surcharges()[shape, grades]).ravel()

        order = np.lexsort((expected, np.tile(host, 2)))
        found, firsts = np.unique(np.tile(host, 2)[order], return_index=True)
        columns = np.full(hosts, np.inf), np.ones(hosts), *np.zeros((3, hosts), dtype=np.int64)
        for column, values in zip(columns, (expected, plain, np.tile(shape, 2), grades, leavers), strict=True):
            column[found] = values.ravel()[order[firsts]]
        least, guessed, shapes, way, counts = columns
        least[among & ~short.any(axis=0)] = 0
        hindrances = self._firsts[here][(way[host] == _DIRECT) & ~freed.any(axis=0)]
        return Guesses(least, guessed, shapes, way, counts, hindrances)

    def learn(self, guesses: Guesses, host: int, paid: float | None) -> None:
        """`paid` is None if the slot could not be made."""
        if guesses.expected[host]:
            outcome = (_FAILURE, 0) if paid is None else (max(1, paid / guesses.plain[host]), 1)
            self._outcomes[:, guesses.shape[host], guesses.grade[host]] += outcome

    def _surcharges(self) -> Floats:
        """shape x grade. A swap that was never tried is judged by the other swaps."""
        paid, won = self._outcomes
        untried = np.full(_GRADES + 1, (1 + paid[:, 1:].sum()) / (1 + won[:, 1:].sum()))
        untried[_DIRECT] = 1
        return np.asarray((untried + paid * np.where(won, 1, untried)) / (1 + won))

    def _tolls_of(self, shape: int, room: Ints, claims: Ints) -> Ints:
        """By host, the slots that it must give up to take the shape."""
        problem, size, demand = self._problem, self._size[:, None], self._demand[:, shape, None]
        lacking = np.maximum(demand - room, 0) * (demand > 0)
        tolls = np.where(size > 0, -(-lacking // np.maximum(size, 1)), (lacking > 0) * _NO_HOST).max(axis=0)
        return np.where(problem.allowed[self._kind[shape]] & ~problem.drained & (tolls <= claims), tolls, _NO_HOST)
