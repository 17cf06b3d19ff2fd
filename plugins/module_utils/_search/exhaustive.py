"""The proven best plan for a tiny problem, where a full cloud can be a sliding puzzle that no heuristic solves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from itertools import compress

import numpy as np

from .model.fitness import population_usage, score_population
from .model.problem import Floats, Ints, Mask, Problem
from .model.tallies import Spreads
from .model.walk import Route, Step, Walk

_MOST_PLACEMENTS = 1 << 17
_MOST_CELLS = 1 << 22
_MOST_BLOCKS = 24
_MOST_OUTLAYS = 500


def _choices(problem: Problem) -> list[list[int]]:
    """The hosts that each block can ever be on, its own first."""
    return [
        [home, *(host for host in np.flatnonzero(problem.allowed[kind]).tolist() if host != home)]
        for home, kind in zip(problem.plain.home, problem.kind.tolist(), strict=True)
    ]


def is_tiny(problem: Problem) -> bool:
    if np.count_nonzero(problem.movable) > _MOST_BLOCKS:
        return False
    if problem.numa and any(compress(problem.numa.guests, problem.movable)):  # a placement does not tell their nodes
        return False
    placements = math.prod(map(len, _choices(problem)))
    if placements > _MOST_PLACEMENTS:
        return False
    pairs = len(problem.edges.one) + (len(problem.pairing.pairs.one) if problem.pairing else 0)
    return placements * (problem.blocks + problem.hosts + pairs) <= _MOST_CELLS


def best_route(problem: Problem) -> Route | None:
    """None if the budgets can be spent in too many ways."""
    grid, spend, budget = _Grid(problem), problem.spend, problem.budget
    if limits := problem.allowances:
        blocks, projects, servers = limits.entries
        present, rows = np.unique(projects, return_inverse=True)
        spend = np.pad(spend, ((0, len(present)), (0, 0)))
        spend[len(budget) + rows, blocks] = servers
        budget = np.append(budget, limits.limit[present])
    steps = grid.best_steps(spend[:0], budget[:0])
    if steps and (spend[:, [step.block for step in steps]].sum(axis=1) > budget).any():
        steps = grid.best_steps(spend, budget)
    return None if steps is None else Walk(problem, steps).route()


class _Grid:
    """All placements, with one axis for each block that can move. A step changes the place on one axis."""

    def __init__(self, problem: Problem) -> None:
        self.problem, choices = problem, _choices(problem)
        self.blocks = [block for block, hosts in enumerate(choices) if len(hosts) > 1]
        self.hosts = [choices[block] for block in self.blocks]
        self.shape = tuple(map(len, self.hosts))
        self.placements = np.tile(problem.home, (math.prod(self.shape), 1))
        for axis, picks in enumerate(np.indices(self.shape).reshape(len(self.shape), -1)):
            self.placements[:, self.blocks[axis]] = np.array(self.hosts[axis])[picks]
        safe = _could_have_arrived(problem, self.placements)
        self.ways = [way for axis, block in enumerate(self.blocks) for way in self._ways(axis, safe[:, block])]

    def _ways(self, axis: int, safe: Mask) -> Iterator[tuple[int, list[int], Floats]]:
        """The axis, places on it that a step can leave, and by placement the price of a step from them to there."""
        problem, block, spreads = self.problem, self.blocks[axis], self.problem.spreads
        exits = [pick for pick, host in enumerate(self.hosts[axis]) if problem.can_leave(block, host)]
        groups = spreads.hard_groups(block) if spreads else []
        for picks in [[pick] for pick in exits] if groups else [exits]:
            allowed = safe.copy()
            if spreads:
                for group in groups:
                    allowed &= self._keeps_spread(spreads, group, block, self.hosts[axis][picks[0]])
            yield axis, picks, np.where(allowed, problem.price[block], np.inf).reshape(self.shape)

    def _keeps_spread(self, spreads: Spreads, group: int, block: int, source: int) -> Mask:
        members, _, servers = spreads.entries[:, spreads.entries[1] == group]
        cells = spreads.cells(np.array(group), self.placements[:, members])
        left, entered = spreads.cell(group, source), spreads.cells(np.array(group), self.placements[:, block])
        fits = (cells == entered[:, None]) @ servers <= spreads.most[entered]
        return np.asarray((entered == left) | (fits & ((cells == left) @ servers >= spreads.least[left])))

    def best_steps(self, spend: Ints, budget: Ints) -> list[Step] | None:
        """Shortest paths. For each way to spend the budgets, `paid` has the least price of each placement."""
        outlays = [spend[:, block] for block in self.blocks]
        paid = {(nothing := (0,) * len(budget)): np.full(self.shape, np.inf)}
        paid[nothing].flat[0] = 0
        changed = {nothing}
        while changed:
            changed.remove(spent := min(changed))
            for axis, picks, toll in self.ways:
                if ((total := outlays[axis] + spent) <= budget).all():
                    reached = paid[spent].take(picks, axis).min(axis=axis, keepdims=True) + toll
                    if (reached < (known := paid.get(key := tuple(total.tolist()), np.inf))).any():
                        paid[key] = np.minimum(reached, known)
                        changed.add(key)
            if len(paid) > _MOST_OUTLAYS or len(paid) * len(self.placements) > _MOST_CELLS:
                return None
        place = self._best_place(reduce(np.minimum, paid.values()))
        steps, spent = [], min(paid, key=lambda each: paid[each][place])
        while any(place):
            _, axis, pick, spent = min(
                (paid[before][(*place[:axis], pick, *place[axis + 1 :])] + toll[place], axis, pick, before)
                for axis, picks, toll in self.ways
                if (before := tuple((spent - outlays[axis]).tolist())) in paid
                for pick in picks
                if pick != place[axis]
            )
            steps.append(Step(self.blocks[axis], self.hosts[axis][pick], self.hosts[axis][place[axis]]))
            place = (*place[:axis], pick, *place[axis + 1 :])
        return steps[::-1]

    def _best_place(self, paid: Floats) -> tuple[int, ...]:
        problem, reached = self.problem, np.flatnonzero(np.isfinite(paid))
        ends = self.placements[reached]
        hard, cost = score_population(problem, ends)
        cost += paid.ravel()[reached] - ((ends != problem.home) * problem.price).sum(axis=1)
        return tuple(map(int, np.unravel_index(reached[np.lexsort((cost, hard))[0]], self.shape)))


def _could_have_arrived(problem: Problem, placements: Ints) -> Mask:
    """placement x block: whether a step that brought the block to its host there was safe."""
    safe = problem.allowed[problem.kind, placements]
    members, limits = problem.all_quota_rows
    for row, (demand, capacity) in enumerate(
        zip([*problem.demand, *members], [*problem.capacity, *limits], strict=True)
    ):
        fits = population_usage(problem, placements, demand[None])[0] <= capacity
        safe &= np.take_along_axis(fits, placements, axis=1) | ((demand == 0) & (row >= 2))
    for one, other, apart, *_ in zip(*problem.edges, strict=True):
        if apart:
            safe[:, [one, other]] &= (placements[:, one] != placements[:, other])[:, None]
    return np.asarray(safe)
