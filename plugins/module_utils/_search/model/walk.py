"""A cloud that changes by safe steps only, and keeps its score as it goes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..._policy.numa.nodes import Nodes
from .balance import RunningBalance
from .problem import SOFT_BREACH, VIOLATION, Ints, Problem, Score
from .tallies import DomainCounts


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
    """One host and the blocks on it, at first those whose home it is."""

    __slots__ = ("blocks", "free", "host", "nodes", "plain", "problem", "ruled")

    def __init__(self, problem: Problem, host: int, like: Room | None = None) -> None:
        self.problem, self.plain, self.host = problem, problem.plain, host
        blocks, ruled, free = (like.blocks, like.ruled, like.free) if like else problem.at_home[host]
        self.blocks: list[int] = blocks.copy()
        self.ruled: list[int] = ruled.copy()
        self.free: list[int] = free.copy()
        self.nodes: Nodes | None = like.nodes if like else problem.numa.nodes[host] if problem.numa else None

    def add(self, block: int) -> None:
        self.blocks.append(block)
        if self.nodes and (numa := self.problem.numa):
            self.nodes = numa.arrived(self.nodes, block) or self.nodes
        if self.plain.affinity_class[block]:
            self.ruled.append(block)
        for resource, amount in self.plain.needs[block]:
            self.free[resource] -= amount

    def remove(self, block: int) -> None:
        self.blocks.remove(block)
        if self.nodes and (numa := self.problem.numa):
            self.nodes = numa.left(self.nodes, block)
        if self.plain.affinity_class[block]:
            self.ruled.remove(block)
        for resource, amount in self.plain.needs[block]:
            self.free[resource] += amount

    def fits(self, block: int) -> bool:
        for resource, amount in self.plain.needs[block]:
            if amount > self.free[resource]:
                return False
        if self.nodes and (numa := self.problem.numa) and not numa.arrived(self.nodes, block):
            return False
        return not (self.problem.quotas[block] and self._over_quota(block))

    def foes(self, block: int) -> list[int]:
        affinity_class, between = self.plain.affinity_class, self.problem.affinity.between
        if not (own := affinity_class[block]):
            return []
        return [other for other in self.ruled if other != block and between(own, affinity_class[other])[0]]

    def admits(self, block: int) -> bool:
        """Whether this host lets the block in now. `Walk.admits` knows of the limits that reach further."""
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
        breaches = 0
        if own := affinity_class[block]:
            for other in self.ruled:
                if other != block:
                    apart, together, soft = problem.affinity.between(own, affinity_class[other])
                    breaches += soft
                    broken += apart - together
        if problem.quotas[block]:
            broken += self._over_quota(block)
        excess = problem.sites.burden(block, self.host) if problem.sites else 0
        for resource, amount in self.plain.needs[block]:
            free = self.free[resource] - (0 if present else amount)
            if free < 0:
                broken += free + amount >= 0
                excess += min(-free, amount) * problem.excess_weight[resource]
        return broken * VIOLATION + breaches * SOFT_BREACH + excess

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
        self.rooms = [Room(problem, host) for host in range(problem.hosts)]
        self.steps: list[Step] = []
        self._nodes_before: list[tuple[Nodes | None, Nodes | None]] = []  # by step: of its source and its target
        self.left: Ints = problem.budget.copy()
        self.allowance: list[int] = problem.allowances.limit.tolist() if problem.allowances else []
        self.hard = 0
        self.paid = problem.preference_cost(problem.home)  # and the price of each step
        self.balances = [RunningBalance(balance, problem.home) for balance in problem.balances]
        self.domains = DomainCounts(problem.spreads, problem.home) if problem.spreads else None
        self._prefers = bool(problem.sites or problem.pairing)
        for step in steps:
            self.move(step.block, step.target)

    @property
    def score(self) -> Score:
        return Score(self.hard, self.paid + sum([each.cost for each in self.balances]))

    @property
    def overspent(self) -> bool:
        return bool(self.left.size and self.left.min() < 0)

    def affords(self, block: int) -> bool:
        within = not self.left.size or bool((self.problem.spend[:, block] <= self.left).all())
        return within and self.has_allowance(block)

    def has_allowance(self, block: int, moves: int = 1) -> bool:
        """Whether the block's projects may have that many more moves of it."""
        limits = self.problem.allowances
        return not limits or all(moves * n <= self.allowance[project] for project, n in limits.shares[block].items())

    def admits(self, block: int, target: int) -> bool:
        """Whether it is safe to send the block there now."""
        return self.rooms[target].admits(block) and not (
            self.domains and self.domains.refusing(block, self.where[block], target)
        )

    def route(self) -> Route:
        """The walk so far. Its cost is computed afresh, so that equal plans score the same to the last digit."""
        end = np.array(self.where, dtype=np.int64)
        cost = float(self.problem.price[sorted(step.block for step in self.steps)].sum())
        cost += self.problem.preference_cost(end) + sum(b.cost_at(b.levels(end)) for b in self.problem.balances)
        return Route(list(self.steps), end, Score(self.hard, float(f"{cost:.12g}")))

    def change(self, block: int, target: int) -> Score:
        """What the block's being on `target` would add to the score, before the price of the move."""
        source = self.where[block]
        hard, cost = self._change_of_rules(block, source, target)
        for each in self.balances:
            cost += each.balance.cost(each.squares_after(block, source, target)) - each.cost
        return Score(hard, cost)

    def move(self, block: int, target: int) -> None:
        """Take a step, which the caller has found to be safe."""
        self.steps.append(Step(block, self.where[block], target))
        self._nodes_before.append((self.rooms[self.where[block]].nodes, self.rooms[target].nodes))
        self.pay(block, 1)
        self.place(block, target)

    def take_back(self) -> Step:
        step = self.steps.pop()
        self.pay(step.block, -1)
        self.place(step.block, step.source)
        self.rooms[step.source].nodes, self.rooms[step.target].nodes = self._nodes_before.pop()
        return step

    def pay(self, block: int, moves: int) -> None:
        if self.left.size:
            self.left -= moves * self.problem.spend[:, block]
        for project, servers in self.problem.allowances.shares[block].items() if self.problem.allowances else ():
            self.allowance[project] -= moves * servers
        self.paid += moves * self.problem.plain.price[block]

    def place(self, block: int, target: int) -> None:
        """Put the block on `target`, with no step recorded or paid for."""
        source = self.where[block]
        hard, cost = self._change_of_rules(block, source, target)
        self.hard, self.paid = self.hard + hard, self.paid + cost
        for each in self.balances:
            each.move(block, source, target)
        if self.domains:
            self.domains.move(block, source, target)
        self.rooms[source].remove(block)
        self.rooms[target].add(block)
        self.where[block] = target

    def pair_cost(self, block: int, host: int) -> float:
        pairing = self.problem.pairing
        return pairing.beside(block, host, self.where, self.rooms[host].blocks) if pairing else 0.0

    def _change_of_rules(self, block: int, source: int, target: int) -> tuple[int, float]:
        hard, cost = self.rooms[target].burden(block, False) - self.rooms[source].burden(block, True), 0.0
        if self._prefers:
            cost = self.pair_cost(block, target) - self.pair_cost(block, source)
            if sites := self.problem.sites:
                row = sites.row.item(block)
                cost += sites.cost.item(row, target) - sites.cost.item(row, source)
        if self.domains:
            broken, of_domains = self.domains.change(block, source, target)
            return hard + broken * VIOLATION, cost + of_domains
        return hard, cost


def placed(problem: Problem, placement: Ints) -> Walk:
    """A walk with no steps that has each block where `placement` puts it, and has paid one move for that."""
    walk = Walk(problem)
    for block in np.flatnonzero(placement != problem.home).tolist():
        walk.pay(block, 1)
        walk.place(block, placement.item(block))
    return walk
