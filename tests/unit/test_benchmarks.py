"""The benchmark's clouds and contenders work. Nothing here is timed."""

from dataclasses import replace
from itertools import product

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.scheduling import Inventory
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.clouds import cloud, server
from tools.benchmarks.cases import GENERATED_CASES, POLICIES, MixedCase
from tools.benchmarks.clouds import NORMAL_FILL, RULES, TIGHT_FILL, clean_cloud, scattered_cloud
from tools.benchmarks.contenders import LABELS, load_contender
from tools.benchmarks.cost_bound import least_cost
from tools.benchmarks.judging import judge
from tools.benchmarks.mixed_clouds import MixedCloud
from tools.benchmarks.trial import CannotModelError, Settings


@pytest.mark.parametrize(("copies", "fill"), [(1, NORMAL_FILL), (1, TIGHT_FILL), (2, NORMAL_FILL)])
def test_a_generated_cloud_repeats_and_breaks_rules_that_can_all_hold(copies, fill):
    clean, scattered = clean_cloud(1, copies, fill), scattered_cloud(1, copies, fill)
    policy = read_policy({"rules": RULES})

    assert read_snapshot(to_data(scattered)) == scattered_cloud(1, copies, fill) != scattered_cloud(2, copies, fill)
    assert (len(scattered.hosts), len(scattered.servers)) == (30 * copies, 250 * copies)
    used, total = (sum(each.memory_mb for each in part) for part in (scattered.servers, scattered.hosts))
    assert used / total == pytest.approx(fill, abs=0.03)
    assert {s.id: replace(s, host="") for s in clean.servers} == {s.id: replace(s, host="") for s in scattered.servers}
    assert judge(clean, policy, ()).violations == 0 < judge(scattered, policy, ()).violations


@pytest.mark.parametrize("goal", POLICIES)
@pytest.mark.parametrize("name", LABELS)
def test_each_contender_mends_a_tiny_cloud_safely(name, goal):
    if name == "cp-sat":
        pytest.importorskip("ortools")
    crowded = ["archive-1", "archive-2", "prod_shop-worker-1", "test_shop-db-1", "test_shop-db-2"]
    snapshot = cloud(["a", "b", "c"], [*(server(each, "a") for each in crowded), server("prod_shop-store-1", "b")])
    policy = read_policy({**POLICIES[goal], "rules": RULES, "classic": {"generations": 10, "population": 100}})
    settings = Settings(local_search_cpu_seconds=0.1, restart_iterations=50, cp_sat_seconds=30)

    quality = judge(snapshot, policy, load_contender(name)(snapshot, policy, settings).moves)

    assert quality.objections == 0
    assert quality.violations < judge(snapshot, policy, ()).violations


def test_a_mixed_cloud_repeats_and_has_the_shape_asked_for():
    recipe = MixedCloud(hosts=12, new_hosts=2, fill=0.7, load=True)
    snapshot = recipe.snapshot()

    assert read_snapshot(to_data(snapshot)) == recipe.snapshot() != replace(recipe, seed=2).snapshot()
    used = [
        sum(s.memory_mb for s in snapshot.servers if s.host == h.name) / h.memory_capacity_mb for h in snapshot.hosts
    ]
    assert used[:12] == pytest.approx([0.7] * 12, abs=0.05)
    assert used[12:] == [0, 0]
    assert (len(snapshot.server_groups), len({host.zone for host in snapshot.hosts})) == (48, 2)
    start = judge(snapshot, read_policy({}), ())
    assert (start.violations, start.soft_sharing) == (0, 0)


@pytest.mark.parametrize(
    "case", [c for c in GENERATED_CASES.values() if isinstance(c, MixedCase)], ids=lambda c: c.name
)
def test_the_judge_counts_every_cost_that_the_plan_does(case):
    snapshot, policy = replace(case, cloud=replace(case.cloud, hosts=3, new_hosts=1, fill=0.1)).load()
    plan = make_plan(snapshot, policy, effort=Effort(0.02))

    quality = judge(snapshot, replace(policy, min_gain=0), plan.moves)

    assert quality.moves > quality.objections == 0
    assert quality.cost == pytest.approx(sum(each.factor * each.after for each in plan.costs), rel=1e-3)


def test_a_move_costs_at_least_what_min_gain_asks():
    snapshot = cloud(["a", "b"], [server("s1", "a"), server("s2", "a")])
    moves = (Move(server_id=snapshot.servers[0].id, source="a", target="b"),)

    free, dear = (
        judge(snapshot, read_policy({"costs": {"vcpu_balance": 1000, "moves": 1}, "min_gain": each}), moves)
        for each in (0, 0.5)
    )

    assert free.cost == 1 < dear.cost


def test_the_bound_is_close_under_the_best_of_all_plans():
    servers = [server(f"s{n}", "ab"[n // 4], vcpus=1 + n % 3, resources={"DISK_GB": 10 * n}) for n in range(5)]
    snapshot = cloud(["a", "b", "c"], servers)
    snapshot = replace(
        snapshot, hosts=tuple(replace(h, resources={"DISK_GB": Inventory(total=500)}) for h in snapshot.hosts)
    )
    policy = read_policy({"costs": {"vcpu_balance": 10, "moves": 2, "moved_disk": 0.1}, "min_gain": 0})
    plans = (
        tuple(
            Move(server_id=s.id, source=s.host, target=to)
            for s, to in zip(snapshot.servers, end, strict=True)
            if to != s.host
        )
        for end in product("abc", repeat=len(servers))
    )

    best = min(judge(snapshot, policy, moves).cost for moves in plans)

    assert 0.7 * best < least_cost(snapshot, policy) <= best + 0.005


@pytest.mark.parametrize(
    ("policy", "lacks"),
    [
        ({}, "several pools"),
        ({"failover": True}, "failover"),
        ({"costs": {"traffic": 1, "disk_balance": 1}}, "pairs.*disk_balance"),
    ],
)
def test_cp_sat_refuses_what_it_cannot_model(policy, lacks):
    pytest.importorskip("ortools")
    snapshot = MixedCloud(hosts=14, fill=0.1, load=True).snapshot()

    with pytest.raises(CannotModelError, match=lacks):
        load_contender("cp-sat")(snapshot, read_policy(policy), Settings(cp_sat_seconds=1))
