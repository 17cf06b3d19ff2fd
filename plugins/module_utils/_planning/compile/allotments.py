"""Deals out the places that a spread rule allows in each domain, so that the search need only look at hosts.

A member that keeps to domains in which it holds a place cannot crowd one, in whatever order the moves run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.snapshot import Host
from ..._policy.rules.rulebook import SpreadGroup
from ..._search.model.problem import Ints, Mask, Problem
from .blocks import numbered


class Allotment(NamedTuple):
    block: int
    members: int
    weight: float | None  # none for a hard rule
    hosts: Mask  # where the block holds a place
    home_domain: Mask
    crowded: bool  # once it has left, the block could not come back


def allotments(
    problem: Problem, hosts: Sequence[Host], groups: Sequence[SpreadGroup], block_of: Mapping[str, int], troubled: Mask
) -> Iterator[Allotment]:
    """A `troubled` block may have to move anyway, and so is the first to lose its place."""
    free, domains = problem.free(problem.home), {}
    for group in groups:
        if len(group.members) > group.limit:
            if id(group.domain_of) not in domains:
                domains[id(group.domain_of)] = numbered([None, *(group.domain_of.get(h.name) for h in hosts)])[1:]
            members = Counter(block_of[member] for member in group.members)
            yield from _Deal(problem, free, domains[id(group.domain_of)], members, group).allotments(troubled)


class _Deal:
    """Domain 0 holds the hosts that are in none."""

    def __init__(self, problem: Problem, free: Ints, domain: Ints, members: Counter[int], group: SpreadGroup) -> None:
        self.problem, self.domain, self.members, self.group = problem, domain, members, group
        self.home = {block: domain.item(problem.home[block]) for block in members}
        self.places = group.limit - np.bincount(list(self.home.values()), list(members.values()), domain.max() + 1)
        self.places[0] = 0
        self.own = {block: {home} for block, home in self.home.items()}
        self.appeal = {block: self._appeal(block, free) for block in members}

    def _appeal(self, block: int, free: Ints) -> Ints:
        """By domain: how many hosts allow the block, and far above that, how many have room for it now."""
        allowed = self.problem.allowed[self.problem.kind[block]]
        roomy = allowed & (self.problem.demand[:, block, None] <= np.maximum(free, 0)).all(axis=0)
        return np.bincount(self.domain, allowed + roomy * len(allowed)).astype(np.int64)

    def _options(self, block: int) -> Ints:
        options = self.appeal[block] * (self.places >= self.members[block])
        options[list(self.own[block])] = 0
        return np.asarray(options)

    def _give(self, block: int) -> bool:
        if not (options := self._options(block)).any():
            return False
        self.own[block].add(best := int(options.argmax()))
        self.places[best] -= self.members[block]
        return True

    def allotments(self, troubled: Mask) -> Iterator[Allotment]:
        problem, excess = self.problem, -self.places
        crowded, needy = excess > 0, []

        def turn(block: int) -> tuple[bool, bool, int, float]:
            options = self._options(block)
            fits = bool(options.max() > len(self.domain))
            return not troubled[block], not fits, int(np.count_nonzero(options)), problem.price.item(block)

        for block in sorted(self.members, key=turn):
            home = self.home[block]
            if (excess[home] > 0 or troubled[block]) and self._give(block):
                needy.append(block)
                if excess[home] > 0:
                    excess[home] -= self.members[block]
                    self.own[block].remove(home)
                    self.appeal[block][home] = 0
        for takers in (needy, list(self.members)):
            while takers:
                takers = [block for block in takers if self._give(block)]
        for block, count in self.members.items():
            hosts, at_home = np.isin(self.domain, list(self.own[block])), self.domain == self.home[block]
            yield Allotment(block, count, self.group.rule.weight, hosts, at_home, bool(crowded[self.home[block]]))
