"""A cost that no plan can beat, for clouds too large for CP-SAT.

A deviation is the length of a vector of gaps, so it is at least the product of that vector with any unit vector.
That product is a toll for each unit of load on each host. Under tolls, each block can choose its cheapest host
alone, and the sum is a lower bound whatever the tolls are. Gradient ascent only makes the bound tighter.
Capacity, rules between servers, and costs other than balances and moves are left out, which can only lower it.
"""

import numpy as np
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.balance import Balance
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.problem import Floats, Problem

from .judging import price_of

_STEP_LENGTHS = np.geomspace(0.1, 0.0005, 1500)
_MOMENTUM = 0.9


def least_cost(snapshot: Snapshot, policy: Policy) -> float:
    compiled = compile_problem(context := Context(snapshot, policy))
    problem, best = compiled.problem, 0.0
    if not problem.balances:
        return best
    choices = _Choices(problem, np.array([price_of(block, context) for block in compiled.blocks]))
    directions = _unit(np.array([_gaps(each, each.levels(problem.home)) for each in problem.balances]))
    drift = np.zeros_like(directions)
    for length in _STEP_LENGTHS:
        bound, gaps = choices.under(directions)
        best = max(best, bound)
        across = gaps - directions * (gaps * directions).sum(axis=1, keepdims=True)
        drift = _MOMENTUM * drift + (1 - _MOMENTUM) * across
        directions = _unit(directions + length * _unit(drift))
    return best


class _Choices:
    def __init__(self, problem: Problem, prices: Floats) -> None:
        self.problem, self.prices = problem, prices
        self.loads = np.array([each.load for each in problem.balances], dtype=np.float64)
        self.weights = np.array([[each.factor / each.count**0.5] for each in problem.balances])
        self.scales = np.array([each.scale for each in problem.balances])
        # Blocks of one kind and one load have the same cheapest host.
        _, self.examples, self.shape = np.unique(
            np.vstack([problem.kind, self.loads]), axis=1, return_index=True, return_inverse=True
        )
        self.barred = np.where(problem.allowed[problem.kind[self.examples]], 0.0, np.inf)

    def under(self, directions: Floats) -> tuple[float, Floats]:
        """The bound that these unit vectors give, and the gaps that the blocks' choices leave."""
        problem, tolls = self.problem, self.weights * directions * self.scales
        offers = self.loads[:, self.examples].T @ tolls + self.barred
        staying, leaving = (self.loads * tolls[:, problem.home]).sum(axis=0), offers.min(axis=1)[self.shape]
        moves = leaving + self.prices < staying
        end = np.where(moves, offers.argmin(axis=1)[self.shape], problem.home)
        gaps = np.array([_gaps(each, each.levels(end)) for each in problem.balances])
        return float((self.weights * directions * gaps).sum() + self.prices @ moves), gaps


def _gaps(balance: Balance, levels: Floats) -> Floats:
    return np.asarray(levels - balance.means_and_squares(levels)[0][balance.pool])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6))
