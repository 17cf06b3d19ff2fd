"""Each of a policy's costs as servers come and go, kept up to date without a pass over the cloud."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import groupby

from .._model.rules import PREFER_WEIGHT
from .._model.snapshot import Server
from .._policy.context import Context
from .._policy.costs.definition import BalanceCost, HostCost, PairCost, Weighted
from .._policy.costs.weighting import costs_of
from .._policy.pools import pools_of
from .._policy.rules.spread_groups import SpreadGroup
from .._policy.spreads import DomainLimit, spread_limits


class RunningCost(ABC):
    def __init__(self, name: str, factor: float, move_code: str | None = "preference") -> None:
        self.name, self.factor, self.move_code, self._value = name, factor, move_code, 0.0

    @property
    def value(self) -> float:
        return self._value

    @abstractmethod
    def count(self, server: Server, host: str, sign: int) -> None:
        """Put the server on a host, or with -1 take it off."""


class _Deviation(RunningCost):
    def __init__(self, context: Context, cost: Weighted[BalanceCost]) -> None:
        super().__init__(cost.name, cost.factor, cost.move_code)
        self._shape = shape = cost.shape
        self._pool = context.shared(pools_of)
        self._capacity = {name: size for name in self._pool if (size := shape.capacity(context.hosts[name]))}
        self._mean_capacity = sum(self._capacity.values()) / max(1, len(self._capacity)) / shape.unit
        self._sizes = Counter(self._pool[name] for name in self._capacity)
        self._used, self._totals, self._squares = dict.fromkeys(self._capacity, 0), dict.fromkeys(self._sizes, 0.0), 0.0
        for name in self._capacity:
            self._add(name, shape.unlisted(context.hosts[name]))

    def _add(self, host: str, amount: int) -> None:
        before = self._used[host] / self._capacity[host]
        self._used[host] += amount
        after = self._used[host] / self._capacity[host]
        self._totals[self._pool[host]] += after - before
        self._squares += after**2 - before**2

    def count(self, server: Server, host: str, sign: int) -> None:
        if host in self._used:
            self._add(host, sign * self._shape.of_server(server))

    @property
    def value(self) -> float:
        count = max(1, len(self._used))
        variance = (self._squares - sum(self._totals[pool] ** 2 / size for pool, size in self._sizes.items())) / count
        # The root would blow rounding errors up to where they show.
        return float(variance**0.5 * self._mean_capacity) if variance > 1e-13 * (1 + self._squares / count) else 0.0


class _OfHosts(RunningCost):
    def __init__(self, context: Context, cost: Weighted[HostCost]) -> None:
        super().__init__(cost.name, cost.factor, cost.move_code)
        self._hosts, self._cost = context.hosts, cost.shape

    def count(self, server: Server, host: str, sign: int) -> None:
        if (need := self._cost.need(server)) is not None:
            self._value += sign * self._cost.cost(need, self._hosts[host])


class _OfPairs(RunningCost):
    def __init__(self, cost: Weighted[PairCost]) -> None:
        super().__init__(cost.name, cost.factor, cost.move_code)
        self._cost = cost.shape
        self._present: Counter[Hashable] = Counter()  # by link, host or none for anywhere, and sides
        self._sides: dict[str, dict[int, int]] = defaultdict(dict)  # 1 for left, 2 for right, 3 for both
        for number, link in enumerate(cost.shape.links):
            for side, servers in enumerate((link.left, link.right), 1):
                for server in servers:
                    self._sides[server][number] = self._sides[server].get(number, 0) | side

    def count(self, server: Server, host: str, sign: int) -> None:
        for link, sides in self._sides.get(server.id, {}).items():
            here, anywhere = (self._related(link, place, sides, sign) for place in (host, None))
            self._value += sign * self._cost.links[link].amount * (anywhere - here if self._cost.attracts else here)

    def _related(self, link: int, place: str | None, sides: int, sign: int) -> int:
        """Counts the server in or out, and gives the others there that it is related to."""
        self._present[link, place, sides] += sign
        related = sum(self._present[link, place, theirs] for theirs in (1, 2, 3) if sides | theirs == 3)
        return related - (sides == 3 and sign > 0)


class _OfDomains(RunningCost):
    """The members too many, or too few, in each domain."""

    def __init__(
        self, name: str, factor: float, groups: Sequence[tuple[SpreadGroup, Mapping[str, DomainLimit]]]
    ) -> None:
        super().__init__(name, factor)
        self._groups, self._present, self._groups_of = groups, Counter[Hashable](), defaultdict(list)
        for number, (group, limits) in enumerate(groups):
            for member in group.members:
                self._groups_of[member].append(number)
            self._value += 0 if group.cluster else sum(each.least for each in limits.values())

    def count(self, server: Server, host: str, sign: int) -> None:
        for number in self._groups_of.get(server.id, ()):
            group, limits = self._groups[number]
            if domain := group.domain_of.get(host):
                (least, most), before = limits[domain], self._present[number, domain]
                self._present[number, domain] = after = before + sign * group.members[server.id]
                worse = max(after - most, least - after, 0) - max(before - most, least - before, 0)
                self._value += worse * (group.rule.weight or 0.0) / self.factor


class CostSheet:
    """All costs of a placement but the price of moves. It starts from the snapshot."""

    def __init__(self, context: Context) -> None:
        balances = costs_of(context, BalanceCost, with_reported=True)
        self.deviations = {each.name: _Deviation(context, each) for each in balances}
        self._all: list[RunningCost] = [*self.deviations.values(), *_preferences(context)]
        self.costs = [each for each in self._all if each.factor]
        for server in context.snapshot.servers:
            self.count(server, server.host, 1)

    def count(self, server: Server, host: str, sign: int) -> None:
        for each in self._all:
            each.count(server, host, sign)

    def move(self, server: Server, source: str, target: str) -> None:
        self.count(server, source, -1)
        self.count(server, target, 1)

    def weighted(self) -> list[float]:
        return [each.factor * each.value for each in self.costs]


def _preferences(context: Context) -> Iterator[RunningCost]:
    yield from (_OfHosts(context, each) for each in costs_of(context, HostCost))
    yield from map(_OfPairs, costs_of(context, PairCost))
    spreads = zip(context.rulebook.spreads, context.shared(spread_limits), strict=True)
    soft = [each for each in spreads if each[0].rule.weight]
    for rule, groups in groupby((each for each in soft if not each[0].cluster), lambda each: each[0].rule):
        yield _OfDomains(rule.label, rule.weight or 0.0, list(groups))
    if workloads := [each for each in soft if each[0].cluster]:
        yield _OfDomains("kubernetes_workloads", PREFER_WEIGHT, workloads)
