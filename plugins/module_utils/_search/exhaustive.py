"""The proven best plan for a tiny problem, where a full cloud can be a sliding puzzle that no heuristic solves."""

from __future__ import annotations

import math

import numpy as np

from .model.fitness import population_usage, score_population
from .model.problem import Floats, Ints, Mask, Problem
from .model.walk import Route, Step, Walk

_MOST_PLACEMENTS = 1 << 17
_MOST_CELLS = 1 << 22
_MOST_BLOCKS = 24


def _choices(problem: Problem) -> list[list[int]]:
    """The hosts that each block can ever be on, its own first."""
    return [
        [home, *(host for host in np.flatnonzero(problem.allowed[kind]).tolist() if host != home)]
        for home, kind in zip(problem.plain.home, problem.kind.tolist(), strict=True)
    ]


def is_tiny(problem: Problem) -> bool:
    """Of the budgets, only one on the number of moves can be followed here."""
    if np.count_nonzero(problem.movable) > _MOST_BLOCKS or not (problem.spend == problem.size).all():
        return False
    placements = math.prod(map(len, _choices(problem)))
    if placements > _MOST_PLACEMENTS:
        return False
    pairs = len(problem.edges.one) + (len(problem.pairing.pairs.one) if problem.pairing else 0)
    return placements * (problem.blocks + problem.hosts + pairs) <= _MOST_CELLS


def best_route(problem: Problem) -> Route:
    """Shortest paths through all placements, which form a grid with one axis for each block that can move."""
    choices = _choices(problem)
    blocks = [block for block, hosts in enumerate(choices) if len(hosts) > 1]
    if not blocks:
        return Walk(problem).route()
    shape = tuple(len(choices[block]) for block in blocks)
    placements = np.tile(problem.home, (math.prod(shape), 1))
    for block, picks in zip(blocks, np.indices(shape).reshape(len(shape), -1), strict=True):
        placements[:, block] = np.array(choices[block])[picks]
    safe = _could_have_arrived(problem, placements)
    tolls = [np.where(safe[:, block], problem.price[block], np.inf).reshape(shape) for block in blocks]
    sizes = problem.size[blocks].tolist()
    exits = [[pick for pick, host in enumerate(choices[b]) if problem.can_leave(b, host)] for b in blocks]

    # paid[n]: the least price at which each placement is reached in at most n migrations.
    paid: list[Floats] = [np.full(shape, np.inf)]
    paid[0].flat[0] = 0
    unchanged, most = 0, problem.budget.min(initial=np.iinfo(np.int64).max)
    while unchanged < max(sizes) and len(paid) <= most:
        cheapest = paid[-1]
        for axis, (toll, size) in enumerate(zip(tolls, sizes, strict=True)):
            if size <= len(paid):
                cheapest = np.minimum(
                    cheapest, paid[-size].take(exits[axis], axis).min(axis=axis, keepdims=True) + toll
                )
        unchanged = unchanged + 1 if np.array_equal(cheapest, paid[-1]) else 0
        paid.append(cheapest)

    reached = np.flatnonzero(np.isfinite(paid[-1]))
    ends = placements[reached]
    hard, cost = score_population(problem, ends)
    cost += paid[-1].ravel()[reached] - ((ends != problem.home) * problem.price).sum(axis=1)
    place = [int(each) for each in np.unravel_index(reached[np.lexsort((cost, hard))[0]], shape)]
    steps, moves = [], len(paid) - 1
    while any(place):
        _, axis, pick = min(
            (paid[moves - size][(*place[:axis], pick, *place[axis + 1 :])] + toll[tuple(place)], axis, pick)
            for axis, (toll, size) in enumerate(zip(tolls, sizes, strict=True))
            for pick in exits[axis]
            if size <= moves and pick != place[axis]
        )
        steps.append(Step(blocks[axis], choices[blocks[axis]][pick], choices[blocks[axis]][place[axis]]))
        place[axis], moves = pick, moves - sizes[axis]
    return Walk(problem, reversed(steps)).route()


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
