"""Three ways to compute one score must agree: step by step, for a whole population, and by the checker."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.compile.compiler import compile_problem
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.local import tabu
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.local.items import FORBIDDEN, Items, joined_blocks
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.fitness import score_population
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.walk import Walk

from tests.clouds import cloud, group, random_cloud, server, with_nova_rules, with_operators_rules


def problem_of(seed, **policy):
    snapshot, policy = random_cloud(seed, 6, 40, **policy)
    snapshot = with_nova_rules(snapshot, seed) if seed % 4 > 1 else snapshot
    if seed % 3 == 2:
        snapshot, policy = with_operators_rules(snapshot, replace(policy, costs=policy.costs | {"traffic": 50}), seed)
    return compile_problem(Context(snapshot, policy)).problem


@pytest.mark.parametrize("seed", range(20))
def test_a_walk_scores_as_the_population_fitness_does(seed):
    problem, rng = problem_of(seed), np.random.default_rng(seed)
    walk, scores, placements = Walk(problem), [], []
    for block in rng.permutation(problem.blocks).tolist():
        target = (walk.where[block] + int(rng.integers(1, problem.hosts))) % problem.hosts
        before, change = walk.score, walk.change(block, target)
        walk.move(block, target)
        assert walk.score.hard == before.hard + change.hard
        assert walk.score.cost == pytest.approx(before.cost + change.cost + problem.price[block])
        scores.append(walk.score)
        placements.append(list(walk.where))
    hard, cost = score_population(problem, np.array(placements))
    assert hard.tolist() == [each.hard for each in scores]
    assert cost.tolist() == pytest.approx([each.cost for each in scores])


def weighted_cost(search, host):
    items, penalties = search.items, search.penalties
    used = np.array([np.bincount(host, row, items.problem.hosts) for row in items.load])
    strain = np.maximum(np.abs(used - penalties.centre) - penalties.slack, 0)
    own = (items.price * penalties.price_factor + penalties.site)[host, items.every]
    pairing = penalties.pairs[host[:, None] == host].sum(dtype=float) / 2
    return (strain * (penalties.linear + penalties.square * strain)).sum() + own.sum(dtype=float) + pairing


@pytest.mark.parametrize("quotas", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_local_search_prices_each_swap_as_a_fresh_computation_would(seed, quotas, monkeypatch):
    monkeypatch.setattr(tabu, "NOISE", 0.0)
    # A swap within one spread group is priced only roughly.
    problem, rng = replace(problem_of(seed, max_moves=12), spreads=None), np.random.default_rng(seed)
    if quotas:
        memberships = [tuple(rng.integers(5, size=rng.integers(3)).tolist()) for _ in range(problem.blocks)]
        problem = replace(problem, quotas=memberships, quota_limits=[2] * 5)
    items = Items(problem, joined_blocks(problem, problem.home))
    search = tabu.Tabu(items, problem.home, rng)
    search.run(45, lambda: False)
    assert search.left == (problem.budget - problem.spent_on(search.host[items.item_of])).tolist()

    changes = search.changes(items.every, search.penalties.strain())
    open_swaps = np.argwhere(changes < FORBIDDEN / 4)
    assert len(open_swaps) > 20
    for one, other in rng.permutation(open_swaps)[:60]:
        swapped = search.host.copy()
        swapped[[one, other]] = swapped[[other, one]]
        swapped[items.real :] = search.host[items.real :]
        expected = weighted_cost(search, swapped) - weighted_cost(search, search.host)
        assert changes[one, other] == pytest.approx(expected, rel=1e-3, abs=0.05)


def test_pricing_needs_no_table_of_every_group_shape_and_server():
    servers = [server(f"web-{number}", "ABCDEF"[number % 6]) for number in range(400)]
    names = [each["id"] for each in servers]
    groups = [group("anti-affinity", *names[first::100], max_server_per_host=2) for first in range(100)]
    problem = compile_problem(Context(cloud("ABCDEF", servers, groups), read_policy({}))).problem
    search = tabu.Tabu(Items(problem, np.arange(400)), problem.home, np.random.default_rng(1))
    tracemalloc.start()
    search.run(1, lambda: False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 100 * 400 * 4 / 2


@pytest.mark.parametrize("seed", range(8))
def test_the_figures_after_each_move_are_those_of_the_checker(seed):
    snapshot, policy = random_cloud(seed, 6, 40, fill=0.6)
    plan = make_plan(snapshot, policy, effort=Effort(0.1))
    assert plan.moves
    for count, move in enumerate(plan.moves, 1):
        then = check_plan(snapshot, Plan(moves=plan.moves[:count], policy=policy)).after
        gain = 1000 * (plan.before.vcpu_deviation - then.vcpu_deviation)
        gain += 250 * (plan.before.memory_deviation_gib - then.memory_deviation_gib)
        assert move.after.violations == then.violations
        assert move.after.vcpu_deviation == pytest.approx(then.vcpu_deviation, abs=0.0011)
        assert move.after.gain == pytest.approx(gain, abs=1.3)
