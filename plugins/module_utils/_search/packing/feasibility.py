"""Local search that makes the items of a neighbourhood fit again, after one was forced where it had no room.

A host may be overfull and foes may meet on the way. Whatever stays wrong gets dearer, until a move or a swap pays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..local.items import Singles
from ..model.problem import Ints, Mask, by_host
from .bundles import Neighbourhood

# Weights are in mean moves, for a typical item's worth of excess or for a pair of foes.
LIMIT_WEIGHT = 1.5
LIMIT_RISE = 0.3
LIMIT_GROWTH = 0.15
LIMIT_MEMORY = 0.5
FOE_WEIGHT = 2
LEAVERS_EXAMINED = 12
PARTNERS_EXAMINED = 500
_FAST_GROWTH_ENDS = 30
_LEAST_GAIN = 1e-3
_CLOCK_EVERY = 64


class FeasibilitySearch:
    """After the real items comes one vacancy for each host, so that a plain move is a swap with a vacancy."""

    def __init__(self, neighbourhood: Neighbourhood, rng: np.random.Generator, out_of_time: Callable[[], bool]) -> None:
        self.neighbourhood, self.rng, self.out_of_time = neighbourhood, rng, out_of_time
        hosts, self.items = neighbourhood.site.shape
        self.host: Ints = np.append(neighbourhood.host, np.arange(hosts))
        self.closed: Mask = np.arange(hosts) == hosts - 1
        self.over: Ints = by_host(neighbourhood.host, neighbourhood.load, hosts)
        self.over -= neighbourhood.capacity
        self.movable: Mask = np.isfinite(neighbourhood.site).sum(axis=0) > 1
        self.extra = 0.0  # the cost since the last `commit`
        self.iterations = 0
        self._journal: list[tuple[int, int]] = []
        self._load: Singles = np.pad(neighbourhood.load, ((0, 0), (0, hosts))).astype(np.float32)
        self._site: Singles = np.pad(neighbourhood.site, ((0, 0), (0, hosts)))
        self.entry: Singles = np.zeros(hosts, dtype=np.float32)  # by host: breaks ties between targets
        self._typical = np.maximum(neighbourhood.load.sum(axis=1), 1) / np.maximum(
            np.count_nonzero(neighbourhood.load, axis=1), 1
        )
        self._weight = np.full(self.over.shape, LIMIT_WEIGHT)
        self._binding = neighbourhood.load.sum(axis=1) > neighbourhood.capacity.min(axis=1)
        self._likeness = self._alike()

        # Items with no foes share the last row and column.
        self._ruled = len(neighbourhood.foes)
        self._rule_of = np.minimum(np.arange(len(self.host)), self._ruled)
        self._enmity: Singles = np.pad(neighbourhood.foes, (0, 1)) * np.float32(FOE_WEIGHT)
        self._pair_weights: Singles = np.zeros((hosts, self._ruled + 1), dtype=np.float32)
        np.add.at(self._pair_weights, self.host[: self._ruled], self._enmity[:-1])
        self._raised: set[tuple[int, int]] = set()

    def on(self, host: int) -> Ints:
        return np.flatnonzero(self.host[: self.items] == host)

    def put(self, item: int, target: int) -> None:
        source = self.host.item(item)
        self._journal.append((item, source))
        self.extra += self._site.item(target, item) - self._site.item(source, item)
        self._shift(item, target)

    def commit(self) -> None:
        self._journal.clear()
        self.extra = 0.0

    def undo(self) -> None:
        """Go back to the last `commit`."""
        for item, source in dict(reversed(self._journal)).items():
            self._shift(item, source)
        self.commit()

    def evict(self, host: int) -> bool:
        """Force each item of a closed host to where it does least harm, largest first."""
        items = self.on(host)
        bulk = (self._load[:, items] / self._typical[:, None]).sum(axis=0)
        for item in items[np.argsort(-bulk, kind="stable")].tolist():
            after = self.over + self.neighbourhood.load[:, item, None]
            excess = (np.maximum(after, 0) - np.maximum(self.over, 0)) / self._typical[:, None]
            harm = (
                (excess * self._weight).sum(axis=0) + self._site[:, item] + self._pair_weights[:, self._rule_of[item]]
            )
            harm[self.closed] = np.inf
            if np.isinf(harm.min()):
                return False
            self.put(item, int((harm + self.rng.random(len(harm)) * _LEAST_GAIN).argmin()))
        self.iterations += 1 + len(items) // 4
        return True

    def return_what_fits(self) -> bool:
        """Whether any item went home, to room that was free and to no foe."""
        home, load, before = self.neighbourhood.home, self.neighbourhood.load, len(self._journal)
        items = np.flatnonzero(~self.closed[home] & (self.over[:, home] + load <= 0).all(axis=0))
        items = items[self._site[home[items], items] < self._site[self.host[items], items]]
        for item in self.rng.permutation(items).tolist():
            host = home.item(item)
            if (self.over[:, host] + load[:, item] <= 0).all() and not self._pair_weights[host, self._rule_of[item]]:
                self.put(item, host)
        self.iterations += 1 + len(items) // 8
        return len(self._journal) > before

    def settle(self, patience: int, held: Sequence[int] = (), ceiling: float = np.inf) -> bool:
        """Whether all came to fit. Gives up after `patience` iterations with no progress, or past a `ceiling` on cost.

        The `held` items stay where they are.
        """
        self._relax()
        least, waited, free = np.inf, 0, self.movable.copy()
        free[list(held)] = False
        while True:
            self.iterations += 1
            clashing = self._pair_weights[self.host[: self._ruled], self._rule_of[: self._ruled]].nonzero()[0]
            excess = (np.maximum(self.over, 0) / self._typical[:, None]).sum(axis=0)
            trouble = excess + np.bincount(self.host[clashing], minlength=len(excess))
            if not (total := trouble.sum()):
                return True
            least, waited = (total, 0) if total < least else (least, waited + 1)
            if (
                waited > patience
                or self.extra > ceiling
                or (self.iterations % _CLOCK_EVERY == 0 and self.out_of_time())
            ):
                return False
            troubled = trouble.nonzero()[0]
            host = troubled.item(int(self.rng.random() * len(troubled)))
            clashing = clashing[self.host[clashing] == host]
            if not self._improve(host, self.on(host) if excess[host] else clashing, free):
                self._raise_weights(host, clashing)

    def _shift(self, item: int, target: int) -> None:
        source, load = self.host.item(item), self.neighbourhood.load[:, item]
        self.over[:, source] -= load
        self.over[:, target] += load
        if item < self._ruled:
            self._pair_weights[source] -= self._enmity[item]
            self._pair_weights[target] += self._enmity[item]
        self.host[item] = target

    def _alike(self) -> Ints:
        """A number for each item, shared by those of one size and home that have no foes."""
        neighbourhood = self.neighbourhood
        own = np.minimum(np.arange(self.items), len(neighbourhood.foes))
        numbers: dict[tuple[int, ...], int] = {}
        keys = map(tuple, np.vstack([neighbourhood.load, neighbourhood.home, own]).T.tolist())
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)

    def _improve(self, host: int, leavers: Ints, free: Mask) -> bool:
        """Make the best move or swap that takes one of the leavers off the host, if it pays."""
        leavers = leavers[free[leavers]]
        if len(leavers) > LEAVERS_EXAMINED:
            leavers = self.rng.permutation(leavers)
            distinct = dict(zip(self._likeness[leavers].tolist(), leavers.tolist(), strict=True))
            leavers = self.rng.permutation(list(distinct.values()))[:LEAVERS_EXAMINED]
        partners = self._partners(host, free)
        if not (len(leavers) and len(partners)):
            return False
        changes = self._changes(host, leavers, partners)
        row, column = divmod(int(changes.argmin()), len(partners))
        if changes.item(row, column) > -_LEAST_GAIN:
            return False
        partner = partners.item(column)
        self.put(leavers.item(row), self.host.item(partner))
        if partner < self.items:
            self.put(partner, host)
        return True

    def _partners(self, host: int, free: Mask) -> Ints:
        """The vacancies and a sample of the items. Those that have left home are favoured: they move on for nothing."""
        chosen = ~self.closed.take(self.host) & (self.host != host)
        items = chosen[: self.items]
        items &= free
        if self.items > PARTNERS_EXAMINED:
            away = self.host[: self.items] != self.neighbourhood.home
            moved = int(np.count_nonzero(away))
            share = min(moved, PARTNERS_EXAMINED // 2)
            luck = self.rng.random(self.items, dtype=np.float32)
            items &= (luck < (PARTNERS_EXAMINED - share) / self.items) | (away & (luck < share / max(moved, 1)))
        return np.flatnonzero(chosen)

    def _changes(self, host: int, leavers: Ints, partners: Ints) -> Singles:
        """leaver x partner: what their swap would add to the weighted cost."""
        targets = self.host.take(partners)
        entering = self._site.take(leavers, axis=1)
        returning = self._site[host].take(partners) - self._site[targets, partners]
        if self._ruled:
            own, theirs = self._rule_of.take(leavers), self._rule_of.take(partners)
            entering += self._pair_weights.take(own, axis=1)
            returning += self._pair_weights[host].take(theirs) - self._pair_weights[targets, theirs]
        changes: Singles = (entering - entering[host]).T.take(targets, axis=1)
        if self._ruled:
            changes -= 2 * self._enmity.take(own, axis=0).take(theirs, axis=1)  # each enters a host that the other left
        for row in self._rows_at_stake(leavers):
            over = self.over[row].astype(np.float32)
            weight = (self._weight[row] / self._typical[row]).astype(np.float32)
            there, weight_there = over.take(targets), weight.take(targets)
            flow = self._load[row].take(leavers)[:, None] - self._load[row].take(partners)
            changes += np.maximum(flow + there, 0) * weight_there
            changes += np.maximum(over[host] - flow, 0) * weight[host]
            returning -= np.maximum(there, 0) * weight_there + max(over[host], 0) * weight[host]
        changes += returning + self.entry.take(targets)
        return changes

    def _rows_at_stake(self, leavers: Ints) -> list[int]:
        """A quota matters here only if a leaver counts towards it, and a cloud can have hundreds."""
        rows, resources = self._binding, self.neighbourhood.resources
        if len(rows) > resources:
            rows = rows.copy()
            rows[resources:] &= self._load[resources:].take(leavers, axis=1).any(axis=1)
        return list(rows.nonzero()[0].tolist())

    def _raise_weights(self, host: int, clashing: Ints) -> None:
        weight = self._weight[:, host]
        weight += (self.over[:, host] > 0) * (LIMIT_RISE + LIMIT_GROWTH * np.minimum(weight, _FAST_GROWTH_ENDS))
        for position, one in enumerate(clashing.tolist()):
            for other in clashing[:position].tolist():
                if enmity := self._enmity.item(one, other):
                    self._raised.add((one, other))
                    self._add_enmity(one, other, 1 + min(enmity, _FAST_GROWTH_ENDS) // 4)

    def _add_enmity(self, one: int, other: int, amount: float) -> None:
        """Amounts are whole, so that `_pair_weights` stays exact."""
        for item, foe in (one, other), (other, one):
            self._enmity[item, foe] += amount
            self._pair_weights[self.host.item(item), foe] += amount

    def _relax(self) -> None:
        self._weight += (LIMIT_WEIGHT - self._weight) * (1 - LIMIT_MEMORY)
        for one, other in self._raised:
            self._add_enmity(one, other, FOE_WEIGHT - self._enmity.item(one, other))
        self._raised.clear()
