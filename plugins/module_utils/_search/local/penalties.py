"""The prices that steer local search: they grow on whatever stays wrong, and fade once it is right.

Balance is first worth little, so that moves are given up, and then ever more, so that the cheapest way to it is
found. That tide repeats. Weights are in mean moves, and amounts in typical blocks.
"""

from __future__ import annotations

import numpy as np

from ..model.problem import Floats, Ints, Mask
from .items import FORBIDDEN, RULE_WEIGHT, Items, Singles
from .tallying import TallyPenalties

RULE_RISE = 0.7
RULE_FADE = 0.3
LIMIT_WEIGHT = 1.0
LIMIT_RISE = 1.6
HOST_RISE = 2.0
MOST_HOST_PRESSURE = 3
HOST_FADE = 0.99
LOW_TIDE = (0.15, 0.4)
HIGH_TIDE = 12.0
TIDE_RISE = 1.2
TIDE_DWELL = 8
CURVATURE = 0.15
BUDGET_RISE = 1.15
TIDE_FALL = 1.1
HURRIED_TIDE_RISE = 1.5
GREED = 1.8  # moves get this much dearer when nothing is wrong, so that some are given up
_PAIRS_RAISED_AT_ONCE = 64


class Penalties:
    """A host pays `linear` x strain + `square` x strain ** 2 for each row of load, where the strain is how far that
    load is outside `centre` +- `slack`. Rows are limits first, then balances.

    `host` and `used` belong to the search, which changes them in place.
    """

    def __init__(self, items: Items, host: Ints, used: Floats, rng: np.random.Generator) -> None:
        self.items, self.host, self.used, self.rng = items, host, used, rng
        self.pairs = items.base_weights * np.float32(RULE_WEIGHT)
        misplaced = np.maximum(items.misplaced, 0.5 * (items.misplaced > 0))
        self.site: Singles = (items.closed * FORBIDDEN + misplaced * RULE_WEIGHT).astype(np.float32)
        self.tallies = items.problem.tallies and TallyPenalties(items.problem.tallies, items, host)
        self.site += items.site_pull
        self.price_factor = 1.0
        self.price_to_beat = np.inf  # the least paid for a placement with nothing wrong
        self.bands = np.zeros((4, *used.shape))
        self.centre, self.slack, self.linear, self.square = self.bands
        self.slack[: items.limits] = np.maximum(items.capacity, 0)
        self._pressure = np.ones_like(used)
        self._excused = np.zeros(len(items.one), dtype=bool)
        self._evicts = items.has_misplaced
        self._tide, self._at_high_tide = 0.0, 0
        self._sum_pairs()
        self._turn_tide()

    def learn_from(self, earlier: Penalties) -> None:
        """Take over which limits were hard to keep, which in a full cloud takes longer to find than a search lasts."""
        limits = self.items.limits
        self.price_to_beat = earlier.price_to_beat
        self._pressure[:limits] = earlier._pressure[:limits]
        self._turn_tide()

    def excuse(self, broken: Mask) -> None:
        """Put up with what is broken by no move of ours, and so attend to the costs."""
        items, limits = self.items, self.items.limits
        arrived = items.arrives[self.host, items.every]
        self._excused = broken & ~(items.forbids & (arrived[items.one] | arrived[items.other]))
        self._evicts = False
        overfull = self.used[:limits] > items.capacity
        overfull[:, self.host[arrived]] = False
        self.slack[:limits][overfull] = self.used[:limits][overfull]
        self.site[overfull.any(axis=0)[:, None] & items.arrives] = FORBIDDEN

    def anchor(self, blocks: Mask) -> None:
        """Double the price of moving these blocks."""
        items = self.items
        chosen = np.ones(items.count, dtype=bool)
        chosen[items.item_of[~blocks]] = False
        self.site += items.price * chosen

    def strain(self) -> Floats:
        return np.asarray(np.maximum(np.abs(self.used - self.centre) - self.slack, 0))

    def fade(self) -> None:
        self.pairs += (self.items.base_weights * np.float32(RULE_WEIGHT) - self.pairs) * np.float32(RULE_FADE)
        self._sum_pairs()

    def raise_on(self, broken: Mask, strain: Floats, overspent: bool, hurried: bool) -> None:
        """At a local minimum, make dearer whatever is wrong. A `hurried` search is about to end."""
        items, limits = self.items, self.items.limits
        pressing = (broken & ~self._excused).nonzero()[0][:_PAIRS_RAISED_AT_ONCE].tolist()
        for edge in pressing:
            one, other = items.one.item(edge), items.other.item(edge)
            rise = RULE_RISE if items.shuns.item(edge) else -RULE_RISE
            self.pairs[one, other] += rise
            self.pairs[other, one] += rise
            self.pairing[self.host.item(one), other] += rise
            self.pairing[self.host.item(other), one] += rise
        if self._evicts:
            stranded = np.flatnonzero(items.misplaced[self.host, items.every])
            self.site[self.host[stranded], stranded] += RULE_WEIGHT
        self.price_factor = min(1e4, max(1.0, self.price_factor * BUDGET_RISE ** (1 if overspent else -1)))

        strained = (strain > 1e-6) & items.counted
        price = float(items.price[self.host, items.every].sum())
        is_wrong = bool((self.tallies and self.tallies.raise_weights()) or pressing or strained.any())
        if not is_wrong:
            self.price_factor *= GREED
            self.price_to_beat = min(self.price_to_beat, price)
        self._pressure *= np.where(strained, items.by_row(LIMIT_RISE, HOST_RISE) * HOST_FADE, HOST_FADE)
        np.minimum(np.maximum(self._pressure, 1), items.by_row(1e4, MOST_HOST_PRESSURE), out=self._pressure)
        self.linear[:limits] = self._pressure[:limits] * (LIMIT_WEIGHT / items.typical[:limits, None])
        if hurried:
            self._tide *= HURRIED_TIDE_RISE
        elif price < self.price_to_beat + 0.5:
            self._tide *= TIDE_RISE
        else:
            self._tide = max(LOW_TIDE[0], self._tide / TIDE_FALL)
        self._at_high_tide += self._price_balance() or self._tide > HIGH_TIDE * self.price_factor
        if self._at_high_tide > TIDE_DWELL or not is_wrong:
            self._turn_tide()

    def _sum_pairs(self) -> None:
        """pairing[host, item]: the weight of the pairs that the item would form there."""
        order = np.argsort(self.host, kind="stable")
        starts = np.searchsorted(self.host[order], np.arange(self.items.problem.hosts))
        self.pairing: Singles = np.add.reduceat(self.pairs[order], starts)

    def _turn_tide(self) -> None:
        items, limits = self.items, self.items.limits
        self._tide = float(np.exp(self.rng.uniform(*np.log(LOW_TIDE)))) * self.price_factor
        self._at_high_tide = 0
        self.linear[:limits] = self._pressure[:limits] * (LIMIT_WEIGHT / items.typical[:limits, None])
        self._price_balance()

    def _price_balance(self) -> bool:
        """Returns whether the tide has brought each balance up to its true price, past which it never goes."""
        items = self.items
        slopes = []
        for row, balance in enumerate(items.problem.balances, items.limits):
            means, squares = balance.means_and_squares((self.used[row] + balance.base) * balance.scale)
            middle = balance.loads_at(means)
            # Within half a grain of the middle a host is as even as it can be.
            grain = balance.grain
            self.centre[row] = ((middle // grain + 0.5) * grain if grain else middle) - balance.base
            self.slack[row] = grain / 2
            slopes.append(balance.slope(squares) / items.unit)
        worth = [
            slope * (balance.top_scale * typical) ** 2
            for slope, balance, typical in zip(
                slopes, items.problem.balances, items.typical[items.limits :], strict=True
            )
        ]
        for row, (balance, slope, share) in enumerate(
            zip(items.problem.balances, slopes, worth, strict=True), items.limits
        ):
            true_square, typical = slope * balance.scale**2, items.typical.item(row)
            height = self._pressure[row] * (self._tide * share / max(worth) / typical)
            np.minimum(true_square * balance.grain, height, out=self.linear[row])
            np.minimum(true_square, height * (CURVATURE / typical), out=self.square[row])
        return bool(self._tide * CURVATURE >= max(worth, default=0.0))
