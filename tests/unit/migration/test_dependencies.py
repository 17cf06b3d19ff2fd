"""Any order of moves that keeps their dependencies is safe."""

import random

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import run_moves
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.dependencies import Dependencies
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.clouds import mixed_cloud


@pytest.mark.parametrize("seed", range(12))
def test_under_a_spread_rule(seed):
    rules = [{"servers": "db-.*", "spread": {"key": "rack", "even": seed % 2}}]
    snapshot, policy = mixed_cloud(seed, 8, 40, rules=rules, max_moves_per_project=None, min_gain=0)
    context, moves = Context(snapshot, policy), dict(enumerate(make_plan(snapshot, policy, effort=Effort(0.1)).moves))
    needs, rng = Dependencies(Replay(context), moves).needs, random.Random(seed)
    for _ in range(10):
        order = []
        while ready := [step for step in moves if step not in order and needs[step] <= set(order)]:
            order.append(rng.choice(ready))
        assert len(order) == len(moves)
        assert run_moves(Replay(context), [moves[step] for step in order]) == []
