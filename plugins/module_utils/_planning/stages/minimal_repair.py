"""Plans in which costs choose the targets, but never add a move."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._model.policy import DEFAULT_COSTS, factor_in
from ..._policy.balancers import Marking
from ..._policy.costs.definition import BalanceCost
from ..._policy.costs.weighting import costs_of
from ..._policy.pools import pools_of
from ..._search.model.bounds import shares_with_soft_peers
from ..._search.model.problem import NO_PARKING, Mask, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Route, Walk
from ..._search.ordering.descent import descend
from ..._search.ordering.routes import pruned
from ..compile.costs import balances, policy_prices
from ..searching import Searcher

_EVENING_EFFORT = 0.25


def minimal_repair(searcher: Searcher, problem: Problem) -> SearchResult:
    """Repairs what it can."""
    found = searcher.search(problem.only_rules())
    repaired = found.amended(cheapest(searcher, problem, found.route), problem)
    return repaired if problem.has_soft_costs else replace(repaired, proven=found.proven)


def cheapest(searcher: Searcher, problem: Problem, route: Route, share: float = 1.0) -> Route:
    """As good a route in no more moves, at the least cost, and with soft groups parted where that is free."""
    moved, parting = _moved(problem, route), problem.parting(True)
    if not route.steps or not (problem.has_soft_costs or shares_with_soft_peers(parting, moved)):
        return Walk(problem, route.steps).route()
    moves = sum(problem.plain.size[step.block] for step in route.steps)
    budget = np.append(problem.budget, moves)
    capped = replace(parting, spend=np.vstack([problem.spend, problem.size]), budget=budget, start=route.end)
    # Another server from the same hosts may do as well for less. One that may not be parked is never such a choice.
    others = np.isin(problem.home, problem.home[moved]) & (problem.home_class != NO_PARKING)
    found = searcher.solve(capped.narrowed(~(moved | others)), share).route
    best = min(route.steps, found.steps, key=lambda steps: Walk(parting, steps).route().score)
    # If that search found a shorter way, it has spent the moves that it saved on the costs alone.
    return Walk(problem, pruned(Walk(problem.only_rules(), best)).steps).route()


def evenest(searcher: Searcher, found: SearchResult) -> SearchResult:
    """For a policy that weighs no balance: of the routes that are as good, one that leaves the hosts most even."""
    problem, route, context, blocks = found.problem, found.route, searcher.context, searcher.compiled.grouping
    if not route.steps:
        return found
    reported = costs_of(context, BalanceCost, with_reported=True)
    costs = [
        replace(each, factor=factor_in(DEFAULT_COSTS["balance"], each.name)) for each in reported if not each.factor
    ]
    evening, prices = (
        replace(problem, balances=balances(blocks, costs, context.shared(pools_of))),
        policy_prices(blocks),
    )

    def merit(each: Route) -> tuple[int, float]:
        cost = prices[[step.block for step in each.steps]].sum() + problem.preference_cost(each.end)
        return each.score.hard, round(float(cost), 6)

    for narrower in evening, evening.narrowed(~_moved(problem, route)):
        even = Walk(problem, cheapest(searcher, narrower, route, _EVENING_EFFORT).steps).route()
        if merit(even) <= merit(route):
            return replace(found, route=even)
    return found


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
