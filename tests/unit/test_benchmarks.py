"""The benchmark's clouds and contenders work. Nothing here is timed."""

from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, server
from tools.benchmarks.cases import POLICIES
from tools.benchmarks.clouds import NORMAL_FILL, RULES, TIGHT_FILL, clean_cloud, scattered_cloud
from tools.benchmarks.contenders import LABELS, load_contender
from tools.benchmarks.judging import judge
from tools.benchmarks.trial import Settings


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
