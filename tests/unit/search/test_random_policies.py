"""What must hold of every plan, whatever the goal, preset and rules."""

import random
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.clouds import random_cloud, with_nova_rules, with_operators_rules

SPACE = {"vcpus": 6, "memory_mb": 16384, "count": 3}
AIMS = [
    {},
    {"costs": {"cpu_load_balance": 1000, "disk_load_balance": 10, "traffic": 100, "moves": 1}},
    {"goal": "repair"},
    {"goal": "consolidate", "spare_hosts": 1},
    {"goal": "make_space", "make_space": SPACE},
    {"make_space": SPACE},
    {"preset": "none"},
    {"preset": "evenly_distributed", "thresholds": {"high_utilization": 50}},
    {"preset": "power_saving", "thresholds": {"low_utilization": 40}},
    {"preset": "vm_evenly_distributed", "thresholds": {"high_vm_count": 3, "migration_threshold": 2}},
    {"goal": "consolidate", "make_space": SPACE, "preset": "none"},
]


def random_case(seed):
    rng = random.Random(seed)
    hosts = 56 if seed % 30 == 29 else rng.randint(2, 9)
    limits = rng.choice([{}, {}, {"max_moves": 5}, {"max_moves_per_project": 2}])
    aim = {**AIMS[seed % len(AIMS)], **limits, "failover": rng.random() < 0.3}
    snapshot, policy = random_cloud(seed, hosts, rng.randint(hosts, 5 * hosts), rng.choice([0.3, 0.6, 0.9]), **aim)
    return with_operators_rules(with_nova_rules(snapshot, seed) if rng.random() < 0.3 else snapshot, policy, seed)


@pytest.mark.parametrize("seed", range(66))
def test_a_plan_is_safe_and_says_what_the_checker_finds(seed):
    snapshot, policy = random_case(seed)
    plan = make_plan(snapshot, policy, effort=Effort(0.1))
    verdict = check_plan(snapshot, read_plan(to_data(plan)))
    assert (verdict.problems, verdict.before, verdict.after) == ((), plan.before, plan.after)
    broken = [each.violations - each.violations_by_kind.get("failover", 0) for each in (plan.before, plan.after)]
    assert broken[1] <= broken[0]
    assert not plan.moves or plan.moves[-1].after.violations == broken[1]
    hosts_after = {each.id: each.host for each in snapshot.servers} | {m.server_id: m.target for m in plan.moves}
    assert set(hosts_after.values()).isdisjoint(plan.emptied_hosts + plan.spare_hosts)


def test_costs_add_no_move_to_a_repair():
    snapshot, policy = random_case(134)
    plan = make_plan(snapshot, policy, effort=Effort(0.1))
    assert (policy.goal, plan.after.violations) == ("repair", 0)
    for move in plan.moves:
        rest = check_plan(snapshot, replace(plan, moves=tuple(each for each in plan.moves if each is not move)))
        assert rest.problems or rest.after.violations
