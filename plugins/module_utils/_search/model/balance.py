"""The cost of hosts that differ from the others of their pool."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_Ints = NDArray[np.int64]
_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Balance:
    """Costs `factor` times the root of the mean square gap between a host's level and the mean of its pool.

    A host's level is (base + load) x scale. The methods call the sum of the squared gaps `squares`.
    """

    name: str
    factor: float
    load: _Ints  # by block
    base: _Ints  # by host
    scale: _Floats  # by host; 0 leaves the host out
    pool: _Ints  # by host; the hosts that are left out share a pool of their own
    sizes: _Ints  # by pool: its hosts, with those outside this part of the cloud
    count: int  # the hosts of all pools
    outside: _Floats | float = 0.0  # by pool: the sum of the levels outside this part
    outside_squares: float = 0.0

    @classmethod
    def of(cls, name: str, factor: float, load: _Ints, base: _Ints, scale: _Floats, pool: _Ints) -> Balance:
        _, pool, sizes = np.unique(np.where(scale > 0, pool, -1), return_inverse=True, return_counts=True)
        return cls(name, factor, load, base, scale, pool, sizes, max(1, int(np.count_nonzero(scale))))

    @cached_property
    def top_scale(self) -> float:
        return float(self.scale.max())

    @cached_property
    def grain(self) -> int:
        """The step by which the load of a host changes, if all hosts are alike; otherwise 0."""
        alike = np.all((self.scale == 0) | np.isclose(self.scale, self.top_scale, rtol=1e-9, atol=0))
        return int(np.gcd.reduce(np.append(self.load, self.base[self.scale > 0]))) if alike else 0

    @cached_property
    def _least_deviation(self) -> float:
        """Keeps the slope finite in a cloud that is perfectly even."""
        return 1e-3 * max(float(self.load.mean()) * self.top_scale, 1e-9)

    def levels(self, placement: _Ints) -> _Floats:
        return np.asarray((self.base + np.bincount(placement, self.load, len(self.base))) * self.scale)

    def means_and_squares(self, levels: _Floats) -> tuple[_Floats, float]:
        totals = np.bincount(self.pool, levels, len(self.sizes)) + self.outside
        means = totals / self.sizes
        return means, float(levels @ levels - totals @ means) + self.outside_squares

    def squares_of_each(self, levels: _Floats) -> _Floats:
        """For levels by placement and host."""
        totals = levels @ np.eye(len(self.sizes))[self.pool] + self.outside
        return np.asarray((levels**2).sum(axis=1) - (totals**2 / self.sizes).sum(axis=1) + self.outside_squares)

    def loads_at(self, means: _Floats) -> _Floats:
        """By host: the load that puts it at the mean of its pool."""
        return np.asarray(means[self.pool] / np.where(self.scale > 0, self.scale, 1.0))

    def cost(self, squares: float) -> float:
        return float(self.factor * (squares / self.count) ** 0.5) if squares > 0 else 0.0

    def cost_at(self, levels: _Floats) -> float:
        return self.cost(self.means_and_squares(levels)[1])

    def costs(self, squares: _Floats) -> _Floats:
        return np.asarray(np.sqrt(np.maximum(squares, 0)) * (self.factor / self.count**0.5))

    def slope(self, squares: float) -> float:
        """What the cost gains for each unit added to the squares."""
        return self.factor / (2 * self.count * max(self.cost(squares) / self.factor, self._least_deviation))

    def part(self, hosts: _Ints, blocks: _Ints, placement: _Ints, padding: int) -> Balance:
        """As in `Problem.part`. The last `padding` hosts are left out."""
        elsewhere = self.levels(placement)
        held = np.bincount(placement[blocks], self.load[blocks], len(self.base)).astype(np.int64)
        base = self.base + np.bincount(placement, self.load, len(self.base)).astype(np.int64) - held
        elsewhere[hosts] = 0
        totals = np.bincount(self.pool, elsewhere, len(self.sizes)) + self.outside
        pools, pool = np.unique(self.pool[hosts], return_inverse=True)
        squares = self.outside_squares + elsewhere @ elsewhere - np.delete(totals**2 / self.sizes, pools).sum()
        return replace(
            self,
            load=self.load[blocks],
            base=np.pad(base[hosts], (0, padding)),
            scale=np.pad(self.scale[hosts], (0, padding)),
            pool=np.pad(pool, (0, padding), constant_values=len(pools)),
            sizes=np.pad(self.sizes[pools], (0, padding), constant_values=1),
            outside=np.pad(totals[pools], (0, padding)),
            outside_squares=float(squares),
        )


class RunningBalance:
    """A balance as blocks move, in lists, which Python reads much faster one item at a time."""

    def __init__(self, balance: Balance, placement: _Ints) -> None:
        self.balance, levels = balance, balance.levels(placement)
        means, self.squares = balance.means_and_squares(levels)
        self.levels: list[float] = levels.tolist()
        self.means: list[float] = means.tolist()
        self.cost = balance.cost(self.squares)
        self._scale: list[float] = balance.scale.tolist()
        self._pool: list[int] = balance.pool.tolist()
        self._share: list[float] = (1 / balance.sizes).tolist()  # of one host in its pool's mean

    def squares_after(self, block: int, source: int, target: int) -> float:
        load, here, there = self.balance.load.item(block), self._pool[source], self._pool[target]
        fall, rise, share = load * self._scale[source], load * self._scale[target], self._share
        leaving = fall * (fall * (1 - share[here]) - 2 * (self.levels[source] - self.means[here]))
        entering = rise * (rise * (1 - share[there]) + 2 * (self.levels[target] - self.means[there]))
        return float(self.squares + leaving + entering + (2 * fall * rise * share[here] if here == there else 0))

    def move(self, block: int, source: int, target: int) -> None:
        self.squares = self.squares_after(block, source, target)
        self.cost = self.balance.cost(self.squares)
        for host, sign in (source, -1), (target, 1):
            rise = sign * self.balance.load.item(block) * self._scale[host]
            self.levels[host] += rise
            self.means[self._pool[host]] += rise * self._share[self._pool[host]]
