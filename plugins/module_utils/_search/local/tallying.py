"""What local search pays for the limits that reach across hosts. A swap is priced as two moves."""

from __future__ import annotations

import numpy as np

from ..model.problem import Ints
from ..model.tallies import Tallies, amiss
from .items import RULE_WEIGHT, Items, Singles, tempered

RISE = 1.5
FADE = 0.97
_MOST_WEIGHT = 1e6


class TallyPenalties:
    """`host` belongs to the search, which changes it in place. Call `recount` after that."""

    def __init__(self, tallies: Tallies, items: Items, host: Ints) -> None:
        self._tallies, self._items, self._host = tallies, items, host
        self._item, self._entries = items.item_of[tallies.block], np.arange(len(tallies.block))
        self._is_hard = tallies.weight == 0
        self._base = np.where(self._is_hard, RULE_WEIGHT, tempered(tallies.weight / items.unit))
        self._weight = self._base.copy()
        self._slots = (np.arange(items.problem.hosts) * items.count + self._item[:, None]).ravel()
        self.recount()

    def recount(self) -> None:
        tallies = self._tallies
        self._cell = tallies.cell[self._entries, self._host[self._item]]
        self._counts = np.bincount(self._cell, tallies.servers, len(tallies.most)).astype(np.int64)
        self._amiss = amiss(self._counts, tallies.least, tallies.most)

    @property
    def violations(self) -> int:
        return int(self._amiss @ self._is_hard)

    @property
    def cost(self) -> float:
        return float(self._amiss @ self._tallies.weight)

    def discontent(self) -> Ints:
        """The items that could enter a cell with too few, or leave one with too many."""
        tallies = self._tallies
        too_many, too_few = self._counts > tallies.most, self._counts < tallies.least
        return self._item[too_many[self._cell] | (too_few[tallies.cell].any(axis=1) if too_few.any() else False)]

    def by_site(self) -> Singles:
        """host x item: what the item would pay there, with all others where they are."""
        cells, servers = self._tallies.cell, self._tallies.servers[:, None]
        others = self._counts[cells] - servers * (cells == self._cell[:, None])
        limits = self._tallies.least[cells], self._tallies.most[cells]
        paid = (amiss(others + servers, *limits) - amiss(others, *limits)) * self._weight[cells]
        return (
            np.bincount(self._slots, paid.ravel(), self._items.price.size)
            .astype(np.float32)
            .reshape(-1, self._items.count)
        )

    def raise_weights(self) -> bool:
        """At a local minimum. Returns whether a hard limit is broken."""
        broken = (self._amiss > 0) & self._is_hard
        self._weight = np.clip(self._weight * np.where(broken, RISE, FADE), self._base, _MOST_WEIGHT)
        return bool(broken.any())
