"""Evenkeel's own local searches, with no population, crossover or mutation."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.genetic.operators import join_partners
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.large.settling import settled
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.local.improver import Improver
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.active import ActivePart
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.problem import Ints, Problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.result import SearchResult
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Walk
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.routes import route_towards

from .trial import Answer, Settings, moves_of

# The best placement by the search's own score may need parking, so the best of each stretch is ordered and priced.
_STRETCH_ITERATIONS = 200
_LOW_PRICES = (0.2, 0.9)  # as shares of the true price


def one_long_run(snapshot: Snapshot, policy: Policy, settings: Settings) -> Answer:
    def search(improver: Improver, start: Ints) -> None:
        tabu = improver.local_search(start)
        while True:
            improver.advance(tabu, _STRETCH_ITERATIONS)
            if improver.timer.out_of_time():
                return

    return _best_of(search, snapshot, policy, settings)


def restarts(snapshot: Snapshot, policy: Policy, settings: Settings) -> Answer:
    def search(improver: Improver, start: Ints) -> None:
        while True:
            improver.improve(start, settings.restart_iterations)
            if improver.timer.out_of_time():
                return

    return _best_of(search, snapshot, policy, settings)


def settling(snapshot: Snapshot, policy: Policy, settings: Settings) -> Answer:
    """The whole planner, with single moves and swaps in place of the genetic rounds."""
    effort = Effort(timer=Timer(settings.local_search_cpu_seconds, clock=time.process_time))
    return Answer(make_plan(snapshot, policy, settings.seed, effort, _settle_repeatedly).moves)


def _settle_repeatedly(whole: Problem, seed: int, effort: Effort) -> SearchResult:
    """To leave a local optimum, it settles at a random lower price of moves, and then at the true one."""
    if not whole.movable.any() or not whole.budget.all():
        return SearchResult(whole, Walk(whole).route(), "bound")
    active, rng, out_of_time = ActivePart(whole), np.random.default_rng(seed), effort.timer.out_of_time
    problem = active.problem
    best = route_towards(problem.only_rules(), problem.home)
    end = settled(problem, best.end, math.inf, out_of_time, by_bulk=len(problem.balances) > 1)[0]
    best = route_towards(problem, end)
    while problem.has_soft_costs and not out_of_time():
        cheaper = replace(problem, price=problem.price * rng.uniform(*_LOW_PRICES))
        end = settled(problem, settled(cheaper, best.end, math.inf, out_of_time)[0], math.inf, out_of_time)[0]
        best = min(best, route_towards(problem, end), key=lambda route: route.score)
    return active.result(SearchResult(problem, best, "work"))


def _best_of(
    search: Callable[[Improver, Ints], None], snapshot: Snapshot, policy: Policy, settings: Settings
) -> Answer:
    timer = Timer(settings.local_search_cpu_seconds, clock=time.process_time)
    compiled = compile_problem(Context(snapshot, policy))
    problem = compiled.problem
    improver = Improver(problem, np.random.default_rng(settings.seed), timer)
    if problem.movable.any():
        search(improver, join_partners(problem, problem.home))
    # A plan that is ordered after the deadline is not completed, which would count against local search.
    best = min(improver.best, route_towards(problem, improver.best.end), key=lambda route: route.score)
    return Answer(moves_of(compiled, best.steps))
