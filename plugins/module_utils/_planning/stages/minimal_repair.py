"""Plans in which costs choose the targets, but never add a move."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._policy.balancers import Marking
from ..._search.model.problem import Mask, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Route, Walk
from ..._search.ordering.descent import descend
from ..._search.ordering.routes import pruned
from ..searching import Searcher


def minimal_repair(searcher: Searcher, problem: Problem) -> SearchResult:
    """Repairs what it can."""
    found = searcher.search(problem.only_rules())
    repaired = found.amended(cheapest(searcher, problem, found.route), problem)
    return repaired if problem.has_soft_costs else replace(repaired, proven=found.proven)


def cheapest(searcher: Searcher, problem: Problem, route: Route) -> Route:
    """As good a route in no more moves, at the least cost."""
    best = Walk(problem, route.steps).route()
    if not (route.steps and problem.has_soft_costs):
        return best
    moved = _moved(problem, route)
    moves = sum(problem.plain.size[step.block] for step in route.steps)
    capped = replace(problem, spend=np.vstack([problem.spend, problem.size]), budget=np.append(problem.budget, moves))
    # Another server from the same hosts may do as well for less, but so tight a budget can defeat that search.
    for movers in (np.isin(problem.home, problem.home[moved]), moved):
        found = searcher.solve(capped.narrowed(~movers)).route
        best = min(best, Walk(problem, found.steps).route(), key=lambda each: (each.score.hard, each.score.cost))
        if best.steps == found.steps or np.array_equal(movers, moved):
            break
    # If that search found a shorter way, it has spent the moves that it saved on the costs alone.
    return Walk(problem, pruned(Walk(problem.only_rules(), best.steps)).steps).route()


def by_balancer(searcher: Searcher, problem: Problem, marking: Marking) -> SearchResult:
    """Only the moves that repair a hard rule may go other than from over-used hosts to the balancer's targets."""
    compiled, repair = searcher.compiled, minimal_repair(searcher, problem)
    if not marking.over_used:
        return repair
    needed = _moved(problem, repair.route)
    leaving = compiled.host_mask(marking.over_used)[problem.home] & ~needed
    guided = problem.narrowed(~needed & ~leaving).narrowed(leaving, compiled.host_mask(marking.targets))
    if marking.relieved:
        capacity = guided.capacity.copy()
        for code, (row, room) in compiled.ceilings.items():
            hosts = compiled.host_mask({host for host, over in marking.relieved if over == code})
            capacity[row, hosts] = room[hosts]
        found = minimal_repair(searcher, replace(guided, capacity=capacity))
    else:  # a plug-in sets no threshold, so the costs say when to stop
        found = searcher.search(guided)
    rules = problem.only_rules()
    walk = Walk(found.problem.only_rules(), found.route.steps)
    if Walk(rules, walk.steps).hard > Walk(rules, repair.route.steps).hard:  # relief took the moves that rules need
        descend(walk := Walk(walk.problem, repair.route.steps))
    relieved = replace(problem, capacity=found.problem.capacity)
    return found.amended(Walk(relieved, walk.steps).route(), relieved)


def with_relief(searcher: Searcher, problem: Problem, marking: Marking) -> SearchResult:
    """Follows the costs everywhere, unless that fixes fewer rules or relieves less than relief alone does."""
    relief = by_balancer(searcher, problem, marking)
    balanced = searcher.search(relief.problem)

    def left_broken(found: SearchResult) -> tuple[int, int]:
        return Walk(problem.only_rules(), found.route.steps).hard, Walk(relief.problem, found.route.steps).hard

    return min(balanced, relief, key=left_broken)


def _moved(problem: Problem, route: Route) -> Mask:
    return np.isin(np.arange(problem.blocks), [step.block for step in route.steps])
