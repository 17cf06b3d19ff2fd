"""Descent prices many moves at once, and must agree with a walk that prices one."""

import numpy as np
import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.large.settling import settled
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Walk, placed
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.descent import descend
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.ordering.move_costs import MoveCosts

from tests.brute_force import COSTS
from tests.clouds import cloud, mixed_cloud, server


def problem_of(seed):
    return compile_problem(Context(*mixed_cloud(seed, 8, 50))).problem


def safe_moves(walk):
    problem = walk.problem
    for block in range(problem.blocks):
        if walk.affords(block) and problem.can_leave(block, walk.where[block]):
            yield from ((block, h) for h in range(problem.hosts) if h != walk.where[block] and walk.admits(block, h))


@pytest.mark.parametrize("seed", range(12))
def test_a_table_of_moves_has_the_cost_of_each(seed):
    walk = Walk(problem_of(seed))
    table, moves = MoveCosts(walk).of(np.arange(walk.problem.blocks)), list(safe_moves(walk))
    assert moves
    assert [table[each] for each in moves] == pytest.approx([walk.change(*each).cost for each in moves], abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_descent_ends_where_no_single_move_pays(seed):
    descend(walk := Walk(problem_of(seed)))
    assert walk.steps
    for block, host in safe_moves(walk):
        hard, cost = walk.change(block, host)
        assert (hard, cost + walk.problem.price[block]) > (0, -1e-6)


def test_settling_swaps_where_no_single_move_pays():
    servers = [server(f"wide-{n}", "A", 4, 24) for n in range(2)] + [server(f"slim-{n}", "B", 4, 4) for n in range(2)]
    policy = read_policy(COSTS | {"costs": {"vcpu_balance": 1000, "memory_balance": 10, "moves": 1}})
    problem = compile_problem(Context(cloud("AB", servers), policy)).problem
    without_swaps, with_swaps = (settled(problem, problem.home, work, lambda: False)[0] for work in (0, 100))
    assert without_swaps.tolist() == problem.home.tolist()
    assert placed(problem, with_swaps).score.cost == pytest.approx(2)
