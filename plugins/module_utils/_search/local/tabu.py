"""Tabu search over moves and swaps. Rules may be broken on the way, at the prices of `Penalties`.

Each iteration prices every candidate in a few array operations, and makes all the good ones that share no host.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..model.problem import Floats, Ints, Mask, by_host
from .items import FORBIDDEN, Items, Singles
from .penalties import Penalties

TENURE = 4
NOISE = 0.25  # breaks ties, and lets like blocks trade places for nothing
SAMPLED_ITEMS = 4
MOST_ITEMS = 110
SWAPS_EXAMINED = 40
LAST_ITERATIONS = 32  # in which balance is hurried to its true price
PLACEMENTS_KEPT = 3
_FADE_EVERY = 32
_NOISE_ROWS = 64


def _priced(load: Singles | np.float32, bands: Singles) -> Singles:
    """What hosts would pay with `load` more, for `Penalties.bands` whose first row is the offset from the centre."""
    offset, slack, linear, square = bands
    strain = load + offset
    np.abs(strain, out=strain)
    strain -= slack
    np.maximum(strain, 0, out=strain)
    priced: Singles = strain * square
    priced += linear
    priced *= strain
    return priced


class Tabu:
    def __init__(self, items: Items, placement: Ints, rng: np.random.Generator) -> None:
        self.items, self.rng = items, rng
        hosts = items.problem.hosts
        self.host = items.hosts_of(placement)
        self.used: Floats = by_host(self.host, items.load, hosts).astype(np.float64).reshape(-1, hosts)
        self.penalties = Penalties(items, self.host, self.used, rng)
        self.left: list[int] = (items.problem.budget - items.spend[self.host, items.every].sum(axis=0)).tolist()
        self.now = 0
        self.cells = 0
        self._banned_until = np.zeros((hosts, items.count), dtype=np.int32)
        self._noise = rng.random((hosts + _NOISE_ROWS, items.count), dtype=np.float32) * np.float32(NOISE)
        self._best: list[tuple[tuple[float, float], int, Ints]] = []

    def hold(self, item: int, iterations: int) -> None:
        """Keep an item where it is for a while, so that the others must make way."""
        self._banned_until[:, item] = self.now + iterations

    def run(self, iterations: int, out_of_time: Callable[[], bool]) -> list[Ints]:
        """The few best placements met in these iterations, best first."""
        self._best = []
        for remaining in range(iterations, 0, -1):
            self.now += 1
            broken, strain = self.broken_pairs(), self.penalties.strain()
            overspent = min(self.left, default=0) < 0
            if not overspent:
                self._record(broken)
            if not self._step(self._candidates(broken), strain):
                self.penalties.raise_on(broken, strain, overspent, hurried=remaining <= LAST_ITERATIONS)
            if self.now % _FADE_EVERY == 0:
                if out_of_time():
                    break
                self.penalties.fade()
        return [hosts[self.items.item_of] for _, _, hosts in self._best]

    def broken_pairs(self) -> Mask:
        items = self.items
        broken: Mask = (self.host.take(items.one) == self.host.take(items.other)) == items.shuns
        return broken

    def changes(self, rows: Ints, strain: Floats) -> Singles:
        """What swapping each of `rows` with each item would add to the weighted cost, give or take NOISE each."""
        items, host, penalties = self.items, self.host, self.penalties
        # replacing[shape, item]: the change on the item's host if something of that shape took its place.
        by_host = penalties.bands.astype(np.float32)
        by_host[0] = self.used - penalties.centre
        bands = by_host.take(host, axis=2)
        bands[0] -= items.single_load
        replacing = _priced(items.shapes[items.quotas :], bands[:, items.quotas :, None]).sum(axis=0)
        if items.quotas:
            # A shape counts towards few quotas, so a table of every quota, shape and item would be mostly waste.
            shapes, quotas = items.member_shapes, items.member_quotas
            vacated = _priced(np.float32(0), bands[:, : items.quotas])
            replacing += vacated.sum(axis=0)
            filled = _priced(items.shapes[quotas, shapes], bands.take(quotas, axis=1)) - vacated[quotas]
            for shape, extra in zip(shapes.tolist(), filled, strict=True):
                replacing[shape] += extra
        replacing -= (strain * (penalties.linear + penalties.square * strain)).sum(axis=0, dtype=np.float32).take(host)

        # entering[host, item]: the change in the item's own price and pairs if it went there.
        entering = items.price * np.float32(penalties.price_factor)
        entering += penalties.site
        entering += penalties.pairing
        if penalties.tallies:
            entering += penalties.tallies.by_site()
        here = host * items.count + items.every
        entering -= entering.take(here)
        entering += self._noise[self.now * 7 % _NOISE_ROWS :][: len(entering)]
        np.putmask(entering, self._banned_until > self.now, FORBIDDEN)
        entering[:, items.real :] = 0
        entering.put(here, FORBIDDEN)

        outward = replacing.take(rows, axis=1).take(items.shape_of, axis=0)
        outward += entering.take(rows, axis=1).take(host, axis=0)
        changes: Singles = replacing.take(items.shape_of.take(rows), axis=0)
        changes += entering.take(host.take(rows), axis=0)
        passing = penalties.pairs.take(rows, axis=0)  # each enters a host that the other has left
        changes -= passing
        changes -= passing
        changes += outward.T
        changes[-len(entering) :, items.real :] = FORBIDDEN
        return changes

    def swap(self, ones: list[int], others: list[int]) -> None:
        """Exchange the hosts of pairs of items, no two of which may share a host."""
        moving, penalties = np.array(ones + others), self.penalties
        opposite = np.array(others + ones)
        sources, targets = self.host.take(moving), self.host.take(opposite)
        penalties.pairing[sources] += penalties.pairs.take(opposite, axis=0) - penalties.pairs.take(moving, axis=0)
        self.used[:, sources] += self.items.load.take(opposite, axis=1) - self.items.load.take(moving, axis=1)
        self.host[moving] = np.where(moving < self.items.real, targets, sources)
        self._banned_until[sources, moving] = self.now + TENURE + self.now * moving % TENURE
        if penalties.tallies:
            penalties.tallies.recount()

    def _candidates(self, broken: Mask) -> Ints:
        """The items worth swapping with any other: those moved, those in trouble, a sample, and the vacancies."""
        items = self.items
        chosen = items.arrives.take(self.host * items.count + items.every)
        if broken.any():
            chosen[items.one[broken]] = chosen[items.other[broken]] = True
        if items.problem.sites or items.problem.pairing:
            chosen[items.discontent(self.host)] = True
        if self.penalties.tallies:
            chosen[self.penalties.tallies.discontent()] = True
        if items.movable.size:
            chosen[items.movable.take((self.rng.random(SAMPLED_ITEMS) * items.movable.size).astype(int))] = True
        rows = chosen.nonzero()[0]
        if len(rows) > MOST_ITEMS:
            rows = self.rng.permutation(rows)[:MOST_ITEMS]
        return np.concatenate([rows, items.every[items.real :]])

    def _step(self, rows: Ints, strain: Floats) -> bool:
        """Make the best swap that is not tabu, and other good ones. Returns whether any was a gain."""
        changes = self.changes(rows, strain)
        self.cells += max(changes.size, self.items.shapes.size * self.items.count)  # many, if load is measured
        partners = changes.argmin(axis=1)
        best = changes[self.items.every[: len(rows)], partners]
        order = best.argsort(kind="stable")[:SWAPS_EXAMINED]
        host: list[int] = self.host.tolist()
        touched: set[int] = set()
        ones: list[int] = []
        others: list[int] = []
        gained = False
        for change, one, other in zip(
            best[order].tolist(), rows[order].tolist(), partners[order].tolist(), strict=True
        ):
            if change > (NOISE if touched else FORBIDDEN / 4):
                break
            if host[one] in touched or host[other] in touched or (self.left and not self._pay(one, other, not ones)):
                continue
            gained |= change < -0.01
            touched.update((host[one], host[other]))
            ones.append(one)
            others.append(other)
        if ones:
            self.swap(ones, others)
        return gained

    def _pay(self, one: int, other: int, first: bool) -> bool:
        """Charge a swap to the budgets. Overspending a little is how a poor move gets traded for a better one."""
        spend, here, there = self.items.spend, self.host.item(one), self.host.item(other)
        left = [
            amount
            + (spend.item(here, one, row) - spend.item(there, one, row))
            + (spend.item(there, other, row) - spend.item(here, other, row))
            for row, amount in enumerate(self.left)
        ]
        for before, after, overdraft in zip(self.left, left, self.items.overdraft, strict=True):
            if after < before and after < -overdraft * (1 + first):
                return False
        self.left = left
        return True

    def _record(self, broken: Mask) -> None:
        items, host = self.items, self.host
        worst = self._best[-1][0] if len(self._best) == PLACEMENTS_KEPT else (np.inf, 0.0)
        excess = self.used[: items.limits] - items.capacity
        wrong = float(np.count_nonzero(excess > 0) + items.stake[broken].sum())
        if items.has_misplaced:
            wrong += items.misplaced[host, items.every].sum()
        tallies = self.penalties.tallies
        wrong += tallies.violations if tallies else 0
        if wrong > worst[0]:
            return
        if wrong:
            # A rule may stay broken, but no move may break one: such a move would be undone.
            arrived, clashing = items.arrives[host, items.every], broken & items.forbids
            unsafe = np.count_nonzero(arrived[items.one[clashing]] | arrived[items.other[clashing]])
            unsafe += np.count_nonzero((excess > 0).any(axis=0)[host[arrived]])
            share = float((np.maximum(excess, 0).sum(axis=1) / items.typical[: items.limits]).sum())
            wrong += 2 * int(unsafe) + share / (1 + share) / 128
        cost = float(items.price.take(host * items.count + items.every).sum()) * items.unit
        cost += items.preference_cost(host) + (tallies.cost if tallies else 0)
        for row, balance in enumerate(items.problem.balances, items.limits):
            cost += balance.cost_at((self.used[row] + balance.base) * balance.scale)
        if (score := (wrong, float(f"{cost:.6g}"))) <= worst:
            self._best.append((score, -self.now, host.copy()))
            self._best.sort(key=lambda each: each[:2])
            del self._best[PLACEMENTS_KEPT:]
