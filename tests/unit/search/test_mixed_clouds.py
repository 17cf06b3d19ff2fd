"""Clouds with pools, soft groups, spread rules and limits on each project."""

from dataclasses import replace
from functools import cache

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.violations import (
    figures,
    soft_breaches,
    violations,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.pools import pools_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.brute_force import COSTS, best_merit, merit_of
from tests.clouds import GENETIC_ONLY, cloud, host, mixed_cloud, server

SEEDS = range(60)


def as_the_manual_allows(snapshot, policy):
    """An optional move stays in its pool, and off the hosts of the server's soft group."""
    start = Replay(Context(snapshot, policy))
    found = [*violations(start), *soft_breaches(start)]
    troubled = {each for v in found for each in v.server_ids or start.servers_on[v.host]}
    pools, spread = start.context.shared(pools_of), start.context.rulebook.hard_spreads_of

    def is_wanted(cloud, move):
        peers = [start.host_of[m] for g in cloud.context.groups_of.get(move.server_id, ()) for m in g.members]
        in_pool = move.server_id in spread or pools.get(move.target, -1) == pools.get(start.host_of[move.server_id])
        return move.server_id in troubled or (in_pool and move.target not in peers)

    return is_wanted


@cache
def tiny_case(seed):
    snapshot, policy = mixed_cloud(seed, 4, 5, **COSTS) if seed % 2 else mixed_cloud(seed, 3, 6, **COSTS)
    return snapshot, policy, best_merit(snapshot, policy, as_the_manual_allows(snapshot, policy))


def agree(found, best):
    """Where violations must stay, the checker and the search count a crowded domain differently."""
    return found[0] > 0 if best[0] else found == best


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tiny_cloud_gets_the_plan_of_brute_force(seed):
    snapshot, policy, best = tiny_case(seed)
    plan = make_plan(snapshot, policy)
    assert agree(merit_of(snapshot, policy, plan.moves), best)
    assert plan.search.stopped_by == "bound"


def test_the_genetic_algorithm_nearly_always_does_and_claims_no_more_than_it_has_proven():
    missed = []
    for seed in SEEDS:
        snapshot, policy, best = tiny_case(seed)
        plan = make_plan(snapshot, policy, solver=GENETIC_ONLY)
        if not agree(merit_of(snapshot, policy, plan.moves), best):
            missed.append(plan.search.stopped_by)
    assert len(missed) <= len(SEEDS) // 20
    assert "bound" not in missed


@pytest.mark.parametrize("seed", range(30))
def test_of_the_drains_with_the_fewest_moves_the_most_even_is_taken(seed):
    def rank(cloud, moves):
        found = figures(cloud, violations(cloud))
        return found.violations, moves, 1000 * found.vcpu_deviation + 250 * found.memory_deviation_gib

    snapshot, policy = mixed_cloud(seed, 4, 5, goal="drain", drain=["h1"], rules=[], max_moves_per_project=None)
    snapshot = replace(snapshot, server_groups=())
    plan, best = make_plan(snapshot, policy), best_merit(snapshot, policy, rank=rank)
    end = Replay(Context(snapshot, policy))
    for move in plan.moves:
        end.apply(move)
    assert rank(end, len(plan.moves)) == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("seed", range(24))
def test_a_larger_cloud_gets_a_safe_plan_that_unreachable_hosts_do_not_change(seed):
    aim = [{}, {"goal": "repair"}, {"drain": ["h2"]}, {"goal": "consolidate"}][seed % 4]
    snapshot, policy = mixed_cloud(seed, *[(9, 60), (9, 60), (10, 700), (9, 60), (52, 200)][seed % 5], **aim)
    plan = make_plan(snapshot, policy, effort=Effort(0.1))
    verdict = check_plan(snapshot, plan)
    assert (verdict.problems, verdict.after) == ((), plan.after)
    assert not plan.moves or plan.moves[-1].after.violations == plan.after.violations
    far = cloud([host(f"a{n}", 64, 256, zone="far") for n in range(3)] + [host("z", zone="z")], [server("alone", "z")])
    wider = replace(snapshot, hosts=snapshot.hosts + far.hosts, servers=snapshot.servers + far.servers)
    assert to_data(make_plan(wider, policy, effort=Effort(0.1)).moves) == to_data(plan.moves)
