"""A problem without the hosts and blocks that no move can touch, so that they cost no work and change no plan."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .problem import Ints, Mask, Problem
from .result import SearchResult
from .walk import Step, Walk


class ActivePart:
    """`problem` is the part. `hosts` and `blocks` give the whole problem's number for each of its own."""

    def __init__(self, whole: Problem) -> None:
        kept = np.array(whole.allowed[np.unique(whole.kind[whole.movable])].any(axis=0))
        kept[whole.home[whole.movable]] = True
        for balance in whole.balances:  # its bound needs every host of a pool
            kept |= balance.scale > 0
        self.whole, self.hosts = whole, np.flatnonzero(kept)
        self.blocks: Ints = np.flatnonzero(whole.movable | (kept[whole.home] & _related_to_movers(whole)))
        self.problem = whole.part(self.hosts, self.blocks, whole.home, padded=False)

    def steps(self, steps: list[Step]) -> list[Step]:
        """In the whole problem's numbers."""
        return [Step(self.blocks.item(b), self.hosts.item(source), self.hosts.item(to)) for b, source, to in steps]

    def result(self, found: SearchResult) -> SearchResult:
        route = Walk(self.whole, self.steps(found.route.steps)).route()
        constant = route.score.cost - found.route.score.cost
        history = [each._replace(cost=each.cost + constant) for each in found.history]
        return replace(found, problem=self.whole, route=route, history=history)


def _related_to_movers(problem: Problem) -> Mask:
    movable, marks = problem.movable, problem.affinity.marks
    faced = {mark ^ 1 for each in np.unique(problem.affinity_class[movable]).tolist() for mark in marks(each)}
    classes = [each for each in np.unique(problem.affinity_class[~movable]).tolist() if faced & marks(each)]
    related = np.isin(problem.affinity_class, classes)
    for memberships in (problem.quotas, *([problem.pairing.links] if problem.pairing else [])):
        joined = {each for block in np.flatnonzero(problem.bound & movable).tolist() for each in memberships[block]}
        for block in np.flatnonzero(problem.bound & ~movable).tolist():
            related[block] |= not joined.isdisjoint(memberships[block])
    return related
