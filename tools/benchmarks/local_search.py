"""The genetic algorithm's own tabu search, with no population, crossover or mutation."""

import time
from collections.abc import Callable

import numpy as np
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.genetic.operators import join_partners
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.local.improver import Improver
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Timer
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.problem import Ints
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.routes import route_towards

from .trial import Answer, Settings, moves_of

# The best placement by the search's own score may need parking, so the best of each stretch is ordered and priced.
_STRETCH_ITERATIONS = 200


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
