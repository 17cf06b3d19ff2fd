"""A cloud that changes by safe steps only, and keeps its score as it goes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .problem import SOFT_BREACH, VIOLATION, Ints, Problem, Score, sums_after


class Step(NamedTuple):
    block: int
    source: int
    target: int


class Route(NamedTuple):
    """Safe steps from the starting placement, where they end, and the score with every step paid for."""

    steps: list[Step]
    end: Ints
    score: Score


class Room:
    """One host and the blocks on it."""

    __slots__ = ("blocks", "free", "host", "plain", "problem")

    def __init__(self, problem: Problem, host: int, blocks: Iterable[int] = ()) -> None:
        self.problem, self.plain, self.host = problem, problem.plain, host
        self.free: list[int] = problem.capacity[:, host].tolist()
        self.blocks: list[int] = []
        for block in blocks:
            self.add(block)

    def add(self, block: int) -> None:
        self.blocks.append(block)
        for resource, amount in self.plain.needs[block]:
            self.free[resource] -= amount

    def remove(self, block: int) -> None:
        self.blocks.remove(block)
        for resource, amount in self.plain.needs[block]:
            self.free[resource] += amount

    def fits(self, block: int) -> bool:
        for resource, amount in self.plain.needs[block]:
            if amount > self.free[resource]:
                return False
        return not (self.problem.quotas[block] and self._over_quota(block))

    def foes(self, block: int) -> list[int]:
        affinity_class, between = self.plain.affinity_class, self.problem.affinity.between
        if not (own := affinity_class[block]):
            return []
        return [
            other
            for other in self.blocks
            if affinity_class[other] and other != block and between(own, affinity_class[other])[0]
        ]

    def admits(self, block: int) -> bool:
        """Whether it is safe to send the block here now."""
        problem = self.problem
        return self.fits(block) and problem.allowed.item(problem.kind.item(block), self.host) and not self.foes(block)

    def can_follow(self, steps: Iterable[Step]) -> bool:
        """Take the steps that leave or enter this host, as far as they are safe."""
        for block, source, target in steps:
            if source == self.host:
                self.remove(block)
            elif target == self.host:
                if not self.admits(block):
                    return False
                self.add(block)
        return True

    def burden(self, block: int, present: bool) -> int:
        """What the block adds to `Score.hard` by being here."""
        problem, affinity_class = self.problem, self.plain.affinity_class
        broken = self.plain.size[block] if problem.drained.item(self.host) else 0
        if problem.sites:
            broken += problem.sites.broken.item(problem.sites.row.item(block), self.host)
        breaches = 0
        if own := affinity_class[block]:
            for other in self.blocks:
                if affinity_class[other] and other != block:
                    apart, together, soft = problem.affinity.between(own, affinity_class[other])
                    breaches += soft
                    broken += apart - together
        if problem.quotas[block]:
            broken += self._over_quota(block)
        excess = 0
        for resource, amount in self.plain.needs[block]:
            free = self.free[resource] - (0 if present else amount)
            if free < 0:
                broken += free + amount >= 0
                excess += min(-free, amount) * problem.excess_weight[resource]
        return broken * VIOLATION + breaches * SOFT_BREACH + excess

    def expense(self, block: int) -> float:
        """What the block's preferences add to `Score.cost` by its being here."""
        sites, pairing = self.problem.sites, self.problem.pairing
        of_site = sites.cost.item(sites.row.item(block), self.host) if sites else 0.0
        return of_site + pairing.beside(block, self.blocks) if pairing else of_site

    def _over_quota(self, block: int) -> int:
        quotas, over = self.problem.quotas, 0
        for quota in set(quotas[block]):
            own = quotas[block].count(quota)
            others = sum(quotas[other].count(quota) for other in self.blocks if other != block)
            over += min(own, max(0, own + others - self.problem.quota_limits[quota]))
        return over


def blocks_by_host(problem: Problem, placement: Iterable[int]) -> list[list[int]]:
    blocks: list[list[int]] = [[] for _ in range(problem.hosts)]
    for block, host in enumerate(placement):
        blocks[host].append(block)
    return blocks


class Walk:
    def __init__(self, problem: Problem, steps: Iterable[Step] = ()) -> None:
        self.problem = problem
        self.where = list(problem.plain.home)
        self.rooms = [Room(problem, host, each) for host, each in enumerate(blocks_by_host(problem, self.where))]
        self.steps: list[Step] = []
        self.left: Ints = problem.budget.copy()
        self.hard = 0
        self.paid = problem.preference_cost(problem.home)  # and the price of each step
        self._prefers = bool(problem.sites or problem.pairing)
        levels = [balance.levels(problem.home) for balance in problem.balances]
        self.levels: list[list[float]] = [each.tolist() for each in levels]
        self.sums = [balance.sums(each) for balance, each in zip(problem.balances, levels, strict=True)]
        for step in steps:
            self.move(step.block, step.target)

    @property
    def score(self) -> Score:
        return Score(self.hard, self.paid + self._imbalance(self.sums))

    @property
    def overspent(self) -> bool:
        return bool(self.left.size and self.left.min() < 0)

    def affords(self, block: int) -> bool:
        return not self.left.size or bool((self.problem.spend[:, block] <= self.left).all())

    def route(self) -> Route:
        """The walk so far. Its cost is computed afresh, so that equal plans score the same to the last digit."""
        end = np.array(self.where, dtype=np.int64)
        sums = [balance.sums(balance.levels(end)) for balance in self.problem.balances]
        paid = float(self.problem.price[sorted(step.block for step in self.steps)].sum())
        paid += self.problem.preference_cost(end)
        return Route(list(self.steps), end, Score(self.hard, float(f"{paid + self._imbalance(sums):.12g}")))

    def change(self, block: int, target: int) -> Score:
        """What the block's being on `target` would add to the score, before the price of the move."""
        source = self.where[block]
        hard = self.rooms[target].burden(block, False) - self.rooms[source].burden(block, True)
        cost = self._imbalance(self._sums_after(block, source, target)) - self._imbalance(self.sums)
        if self._prefers:
            cost += self.rooms[target].expense(block) - self.rooms[source].expense(block)
        return Score(hard, cost)

    def move(self, block: int, target: int) -> None:
        """Take a step, which the caller has found to be safe."""
        self.steps.append(Step(block, self.where[block], target))
        if self.left.size:
            self.left -= self.problem.spend[:, block]
        self.paid += self.problem.plain.price[block]
        self.place(block, target)

    def take_back(self) -> Step:
        step = self.steps.pop()
        self.left += self.problem.spend[:, step.block]
        self.paid -= self.problem.plain.price[step.block]
        self.place(step.block, step.source)
        return step

    def place(self, block: int, target: int) -> None:
        """Put the block on `target`, with no step recorded or paid for."""
        source = self.where[block]
        self.hard += self.rooms[target].burden(block, False) - self.rooms[source].burden(block, True)
        self.sums = self._sums_after(block, source, target)
        if self._prefers:
            self.paid += self.rooms[target].expense(block) - self.rooms[source].expense(block)
        for balance, levels in zip(self.problem.balances, self.levels, strict=True):
            levels[source] -= balance.load.item(block) * balance.scale.item(source)
            levels[target] += balance.load.item(block) * balance.scale.item(target)
        self.rooms[source].remove(block)
        self.rooms[target].add(block)
        self.where[block] = target

    def _sums_after(self, block: int, source: int, target: int) -> list[tuple[float, float]]:
        sums = []
        for balance, levels, (total, squares) in zip(self.problem.balances, self.levels, self.sums, strict=True):
            load = balance.load.item(block)
            fall, rise = load * balance.scale.item(source), load * balance.scale.item(target)
            sums.append(sums_after(total, squares, fall, levels[source], rise, levels[target]))
        return sums

    def _imbalance(self, sums: list[tuple[float, float]]) -> float:
        return sum(balance.cost(*each) for balance, each in zip(self.problem.balances, sums, strict=True))
