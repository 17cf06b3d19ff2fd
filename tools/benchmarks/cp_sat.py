"""CP-SAT chooses an end state, and our ordering finds safe steps towards it."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.stages.cooldown import resting_servers
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.balancers import balancer_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.fitness import score_population
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.problem import Ints, Problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.safe_steps import walk_towards
from ortools.sat.python import cp_model

from .cp_model import PlacementModel, left_out_of_the_model
from .judging import price_of
from .trial import Answer, CannotModelError, Settings, moves_of

WORKERS = 2
# Shares of the time limit.
_EVEN_UNTIL = 0.5
_MENDED_UNTIL = 0.7


class _Solved(NamedTuple):
    end: Ints | None
    bound: float  # infinite if no end state keeps every rule


def solve(snapshot: Snapshot, policy: Policy, settings: Settings) -> Answer:
    compiled = compile_problem(context := Context(snapshot, policy))
    problem = compiled.problem
    if left_out := [*_later_stages(context), *left_out_of_the_model(problem)]:
        raise CannotModelError(f"not run, since the model lacks {', '.join(left_out)}")
    end, bound = _best_end(problem, settings)
    if end is None:
        return Answer((), "no end state keeps every rule" if bound == math.inf else "found no end state in time")
    walk = walk_towards(problem, end)
    priced = replace(problem, price=np.array([price_of(block, context) for block in compiled.blocks]))
    straight = f"end state of {problem.size[end != problem.home].sum()} moves, cost {_cost(priced, end):.1f}"
    notes = [straight if np.array_equal(walk.where, end) else f"{straight}, **not reached**"]
    # The search's prices can have small surcharges, and the model's bound is then not one on the table's cost.
    if bound > 0 and np.allclose(problem.price, priced.price):
        notes.append(f"proven bound {math.floor(bound * 10 + 1e-6) / 10:.1f}")
    return Answer(moves_of(compiled, walk.steps), "; ".join(notes))


def _later_stages(context: Context) -> list[str]:
    """What the planner lays around its search, and the compiled problem so does not hold."""
    policy = context.policy
    found = {
        f"goal: {policy.goal}": policy.goal not in ("balance", "repair", "drain"),
        f"balancer: {policy.balancer}": balancer_of(context).mark,
        "make_space": policy.make_space,
        "failover": policy.failover,
        "tolerance": policy.tolerance,
        "cooldown": resting_servers(context),
    }
    return [name for name, is_there in found.items() if is_there]


def _best_end(problem: Problem, settings: Settings) -> _Solved:
    """Linear models are far easier, so one gives the full model its start: of an even cloud, or else a mended one."""
    began, start = time.monotonic(), None

    def run_until(share: float, model: PlacementModel) -> _Solved:
        return _run(model, began + share * settings.cp_sat_seconds, settings.seed)

    if problem.balances and all(balance.grain for balance in problem.balances):
        start = run_until(_EVEN_UNTIL, PlacementModel(problem, even=True)).end
    if problem.balances and start is None:
        start = run_until(_MENDED_UNTIL, PlacementModel(replace(problem, balances=()), even=False)).end
    model = PlacementModel(problem, even=False)
    if start is not None:
        model.hint(start)
    full = run_until(1.0, model)
    ends = [end for end in (full.end, start) if end is not None]
    return _Solved(min(ends, key=lambda end: _cost(problem, end), default=None), full.bound)


def _run(model: PlacementModel, deadline: float, seed: int) -> _Solved:
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0.01)
    solver.parameters.num_workers = WORKERS
    solver.parameters.random_seed = seed % 2**31
    # With two workers only one searches the whole tree, and by default it leaves the cliques out of its relaxation.
    solver.parameters.subsolvers.append("max_lp")
    status = solver.solve(model.model)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {model.model.validate()}")
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return _Solved(None, math.inf if status == cp_model.INFEASIBLE else 0.0)
    return _Solved(model.placement(solver), solver.best_objective_bound - model.rounding if model.is_exact else 0.0)


def _cost(problem: Problem, end: Ints) -> float:
    return float(score_population(problem, end[None])[1][0])
