"""Tabu search over moves and swaps, with penalties that grow on whatever stays wrong.

Rules may be broken on the way. Balance is first worth little, so that moves are given up, and then ever more, so
that the cheapest way to it is found; that tide repeats. Each iteration prices every candidate in a few array
operations, and makes all the good ones that share no host.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .items import FORBIDDEN, Items, Singles
from .problem import Ints, Mask


@dataclass(frozen=True)
class Tuning:
    """Weights are in mean moves, and amounts in typical blocks."""

    tenure: int = 4
    noise: float = 0.25
    sampled_items: int = 24
    most_items: int = 110
    steps_at_once: int = 24
    rule_weight: float = 4.0
    rule_rise: float = 0.7
    rule_fall: float = 0.1
    limit_weight: float = 0.7
    limit_rise: float = 1.3
    low_tide: float = 0.3
    high_tide: float = 25.0
    tide_rise: float = 1.05
    curvature: float = 0.3
    host_rise: float = 1.4
    leak: float = 0.95
    dwell: int = 6
    keep: int = 3


class Tabu:
    def __init__(self, items: Items, placement: Ints, rng: np.random.Generator, tuning: Tuning, patient: bool) -> None:
        """A `patient` search puts up with the rules that `placement` breaks, and so attends to the costs."""
        self.items, self.problem, self.rng, self.tuning = items, items.problem, rng, tuning
        hosts = self.problem.hosts
        self.host = items.hosts_of(placement)
        self.every = np.arange(items.count)
        self.used = np.array([np.bincount(self.host, row, hosts) for row in items.load]).reshape(-1, hosts)
        self.load: Singles = items.load.astype(np.float32)
        self.load_of = items.load.T.astype(np.float64)
        self.banned_until = np.zeros((hosts, items.count), dtype=np.int32)
        self.noise = (rng.random((hosts + 64, items.count)) * tuning.noise).astype(np.float32)
        self.moves = int(items.moves[self.host, self.every].sum())
        self.budget = np.inf if self.problem.max_moves is None else self.problem.max_moves
        self.price_factor = 1.0
        self.has_drain = bool(items.undrained.any())

        self.excused_pairs = self._broken_pairs() & patient
        self.limit = items.capacity.astype(np.float64)
        self.closed = items.closed.copy()
        if patient:
            overfull = (self.used[: items.limits] > self.limit).any(axis=0)
            self.closed |= overfull[:, None] & (items.moves > 0)
            self.limit = np.maximum(self.limit, self.used[: items.limits])
        self.patient = patient
        # Two items that each shun many are hard to separate, so they go first and the rest make way.
        foes = np.count_nonzero(items.pairs > 0, axis=1)
        hardness = np.maximum(1, np.minimum.outer(foes, foes) / 10)
        self.base_weights: Singles = (items.pairs * hardness * tuning.rule_weight).astype(np.float32)
        self.weights = self.base_weights.copy()
        self.site: Singles = (self.closed * FORBIDDEN + items.undrained * tuning.rule_weight).astype(np.float32)
        self._sum_weights()

        self.tide = tuning.low_tide
        self.at_high_tide = 0
        self.pressure = np.ones_like(self.used)
        self.centre = np.zeros_like(self.used)
        self.slack = np.zeros_like(self.used)
        self.slack[: items.limits] = np.maximum(self.limit, 0)
        self.linear = np.zeros_like(self.used)
        self.square = np.zeros_like(self.used)
        self.grains = [self._grain(row) for row in range(len(self.problem.balances))]
        self._weigh_hosts()
        self.best: list[tuple[tuple[float, float], int, Ints]] = []
        self.cells = 0

    def run(self, iterations: int, out_of_time: Callable[[], bool]) -> list[Ints]:
        """The few best placements met, best first."""
        for now in range(1, iterations + 1):
            broken = self._broken_pairs()
            strain = np.maximum(np.abs(self.used - self.centre) - self.slack, 0)
            self._record(now, broken, strain)
            if not self._step(now, self._candidates(now, broken, strain), strain):
                self._reweigh(broken, strain)
            if now % 32 == 0:
                if out_of_time():
                    break
                self.weights += (self.base_weights - self.weights) * np.float32(self.tuning.rule_fall)
                self._sum_weights()
        return [hosts[self.items.item_of] for _, _, hosts in self.best]

    def hold(self, item: int, iterations: int) -> None:
        """Keep an item where it is for a while, so that the others must make way."""
        self.banned_until[:, item] = iterations

    def _broken_pairs(self) -> Mask:
        items = self.items
        return np.asarray((self.host.take(items.one) == self.host.take(items.other)) == items.shuns)

    def _sum_weights(self) -> None:
        """company[host, item]: the weight of the pairs that the item would form there."""
        order = np.argsort(self.host, kind="stable")
        starts = np.searchsorted(self.host[order], np.arange(self.problem.hosts))
        self.company: Singles = np.add.reduceat(self.weights[order], starts)

    def _grain(self, row: int) -> float:
        """The step by which a host's load changes, if hosts are alike; within half of it a host is balanced."""
        balance = self.problem.balances[row]
        scales = balance.scale[balance.scale > 0]
        if not scales.size or np.ptp(scales) > 1e-9 * scales[0]:
            return 0.0
        return float(np.gcd.reduce(np.append(balance.load, balance.base)))

    def _weigh_hosts(self) -> bool:
        """Set each host's band and the price of leaving it. Returns whether balance has its true price."""
        items, tuning, limits = self.items, self.tuning, self.items.limits
        self.linear[:limits] = self.pressure[:limits] * (tuning.limit_weight / items.typical[:limits, None])
        slopes = []
        for row, (balance, grain) in enumerate(zip(self.problem.balances, self.grains, strict=True), limits):
            total, squares = balance.sums((self.used[row] + balance.base) * balance.scale)
            middle = total / balance.count / np.where(balance.scale > 0, balance.scale, 1.0)
            self.centre[row] = ((middle // grain + 0.5) * grain if grain else middle) - balance.base
            self.slack[row] = grain / 2
            least = 1e-3 * balance.factor * items.typical[row] * balance.scale.max()
            slopes.append(
                balance.factor**2 / (2 * balance.count * items.unit * max(balance.cost(total, squares), least, 1e-12))
            )
        true_squares = [s * b.scale**2 for s, b in zip(slopes, self.problem.balances, strict=True)]
        worth = [each.max() * typical**2 for each, typical in zip(true_squares, items.typical[limits:], strict=True)]
        saturated = True
        for row, (true_square, share, grain) in enumerate(zip(true_squares, worth, self.grains, strict=True), limits):
            typical = items.typical[row]
            height = self.tide * share / max(*worth, 1e-12) / typical
            saturated &= height * tuning.curvature / typical >= true_square.max()
            height = height * self.pressure[row]
            self.linear[row] = np.minimum(true_square * grain, height)
            self.square[row] = np.minimum(true_square, height * (tuning.curvature / typical))
        return saturated

    def _reweigh(self, broken: Mask, strain: Singles) -> None:
        """At a local minimum, raise the price of what is wrong."""
        items, tuning, limits = self.items, self.tuning, self.items.limits
        pressing = broken & ~self.excused_pairs
        for edge in np.flatnonzero(pressing)[:64].tolist():
            one, other = items.one.item(edge), items.other.item(edge)
            rise = tuning.rule_rise if items.shuns.item(edge) else -tuning.rule_rise
            self.weights[one, other] += rise
            self.weights[other, one] += rise
            self.company[self.host.item(one), other] += rise
            self.company[self.host.item(other), one] += rise
        if self.has_drain and not self.patient:
            stranded = np.flatnonzero(items.undrained[self.host, self.every])
            self.site[self.host[stranded], stranded] += tuning.rule_rise * 4
        strained = strain > 1e-6
        self.pressure *= tuning.leak
        self.pressure[:limits][strained[:limits]] *= tuning.limit_rise
        self.pressure[limits:][strained[limits:] & (self.square[limits:] > 0)] *= tuning.host_rise
        np.clip(self.pressure[:limits], 1, 1e4, out=self.pressure[:limits])
        np.clip(self.pressure[limits:], 1, 4, out=self.pressure[limits:])
        if self.moves > self.budget:
            self.price_factor *= 1.15
        elif self.moves < self.budget:
            self.price_factor = max(1.0, self.price_factor / 1.15)

        self.tide *= tuning.tide_rise
        self.at_high_tide += self._weigh_hosts() or self.tide > tuning.high_tide * self.price_factor
        settled = not pressing.any() and not (strained & (self.linear + self.square > 0)).any()
        if settled or self.at_high_tide > tuning.dwell:
            self.tide, self.at_high_tide = tuning.low_tide * self.price_factor, 0
            self._weigh_hosts()

    def _record(self, now: int, broken: Mask, strain: Singles) -> None:
        items, host = self.items, self.host
        if self.moves > self.budget:
            return
        wrong = float(items.stake[broken].sum())
        if self.has_drain:
            wrong += items.undrained[host, self.every].sum()
        excess = self.used[: items.limits] - items.capacity
        overfull = np.count_nonzero(excess > 0)
        worst = self.best[-1][0] if len(self.best) == self.tuning.keep else (np.inf, 0.0)
        if wrong + overfull > worst[0]:
            return
        if wrong or overfull:
            # A rule may stay broken, but no move may break one; such a move would be undone.
            arrived = items.moves[host, self.every] > 0
            clashing = broken & items.shuns
            unsafe = np.count_nonzero(arrived[items.one[clashing]] | arrived[items.other[clashing]])
            unsafe += np.count_nonzero((excess > 0).any(axis=0)[host[arrived]])
            share = float((np.maximum(excess, 0).sum(axis=1) / items.typical[: items.limits]).sum())
            wrong += overfull + 2 * unsafe + share / (1 + share)
        cost = float(items.price[host, self.every].sum()) * items.unit
        for row, balance in enumerate(self.problem.balances, items.limits):
            cost += balance.cost(*balance.sums((self.used[row] + balance.base) * balance.scale))
        score = wrong, float(f"{cost:.6g}")
        if score <= worst:
            self.best.append((score, -now, host.copy()))
            self.best.sort(key=lambda each: each[:2])
            del self.best[self.tuning.keep :]

    def _candidates(self, now: int, broken: Mask, strain: Singles) -> Ints:
        """The items worth swapping with any other: those moved, those in trouble, a sample, and the vacancies."""
        items = self.items
        chosen = items.moves[self.host, self.every] > 0
        chosen[items.one[broken]] = chosen[items.other[broken]] = True
        if items.movable.size:
            chosen[items.movable[self.rng.integers(0, items.movable.size, self.tuning.sampled_items)]] = True
        rows = np.flatnonzero(chosen)
        if len(rows) > self.tuning.most_items:
            rows = self.rng.permutation(rows)[: self.tuning.most_items]
        return np.concatenate([rows, self.every[items.real :]])

    def _step(self, now: int, rows: Ints, strain: Singles) -> bool:
        """Make the best swap that is not tabu, and other good ones. Returns whether the best was a gain."""
        items, host = self.items, self.host
        changes = self._changes(now, rows, strain)
        self.cells += changes.size
        partners = changes.argmin(axis=1)
        best = changes[self.every[: len(rows)], partners]
        order = best.argsort(kind="stable")[: self.tuning.steps_at_once]
        touched: set[int] = set()
        gained = False
        for change, one, other in zip(
            best[order].tolist(), rows[order].tolist(), partners[order].tolist(), strict=True
        ):
            if change > (self.tuning.noise if touched else FORBIDDEN / 4):
                break
            here, there = host.item(one), host.item(other)
            if here in touched or there in touched:
                continue
            moves = items.moves
            extra = moves.item(there, one) - moves.item(here, one) + moves.item(here, other) - moves.item(there, other)
            if extra > 0 and self.moves + extra > self.budget + (1 if touched else 2):
                continue
            gained |= change < -0.01
            touched |= {here, there}
            self.moves += extra
            self._shift(now, one, here, there)
            self._shift(now, other, there, here)
        return gained

    def _changes(self, now: int, rows: Ints, strain: Singles) -> Singles:
        """What swapping each of `rows` with each item would add to the weighted cost."""
        items, host, every = self.items, self.host, self.every
        # replacing[shape, item]: the change on the item's host if something of that shape took its place.
        by_host = np.array([self.used - self.centre, self.slack, self.linear, self.square], dtype=np.float32)
        offset, slack, linear, square = by_host.take(host, axis=2)[:, :, None]
        after = items.shapes + (offset - self.load[:, None])
        np.abs(after, out=after)
        after -= slack
        np.maximum(after, 0, out=after)
        priced = after * square
        priced += linear
        priced *= after
        replacing = priced.sum(axis=0)
        replacing -= (strain * (self.linear + self.square * strain)).sum(axis=0).astype(np.float32).take(host)

        # entering[host, item]: the change in the item's own price and company if it went there.
        entering = items.price * np.float32(self.price_factor)
        entering += self.site
        entering += self.company
        entering -= entering[host, every]
        entering += self.noise[now * 7 % 64 :][: len(entering)]
        np.putmask(entering, self.banned_until > now, FORBIDDEN)
        entering[:, items.real :] = 0
        entering[host, every] = FORBIDDEN

        outward = replacing.take(rows, axis=1).take(items.shape_of, axis=0)
        outward += entering.take(rows, axis=1).take(host, axis=0)
        changes: Singles = replacing.take(items.shape_of[rows], axis=0)
        changes += entering.take(host[rows], axis=0)
        passing = self.weights.take(rows, axis=0)  # the two leave each other's company
        changes -= passing
        changes -= passing
        changes += outward.T
        changes[-self.problem.hosts :, items.real :] = FORBIDDEN
        return changes

    def _shift(self, now: int, item: int, source: int, target: int) -> None:
        if item >= self.items.real:
            return
        self.host[item] = target
        self.company[source] -= self.weights[item]
        self.company[target] += self.weights[item]
        self.used[:, source] -= self.load_of[item]
        self.used[:, target] += self.load_of[item]
        self.banned_until[source, item] = now + self.tuning.tenure + (now * item) % self.tuning.tenure
