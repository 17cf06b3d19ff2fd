"""What drain_stopped and drain_excluded let a drain move."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, crowd, group, host, plan_for, server

CPUS = [
    {"id": "old", "arch": "x86_64", "vendor": "Intel", "features": ["sse"]},
    {"id": "new", "arch": "x86_64", "vendor": "Intel", "features": ["sse", "avx"]},
    {"id": "amd", "arch": "x86_64", "vendor": "AMD"},
    {"id": "arm", "arch": "aarch64"},
]
RESTING = {"exclude": {"tags": "rest"}, "drain_excluded": True}


def drained(source, target):
    servers = [server("off", "A", status="SHUTOFF", power_state="shutdown"), server("on", "A")]
    snapshot = cloud([host("A", **source), host("B", **target)], servers, cpu_models=CPUS)
    plan = plan_for(snapshot, goal="drain", drain="A", drain_stopped=True)
    return {move.kind: move.one_way for move in plan.moves}


@pytest.mark.parametrize(
    ("better", "worse"),
    [({"hypervisor_version": 9}, {"hypervisor_version": 8}), ({"cpu_model": "new"}, {"cpu_model": "old"})],
)
def test_a_cold_move_goes_both_ways_between_unlike_hosts(better, worse):
    assert drained(better, worse) == {"cold": False}
    assert drained(worse, better) == {"cold": False, "live": True}


@pytest.mark.parametrize(("model", "moves"), [("amd", {"cold": False}), ("arm", {}), (None, {})])
def test_a_cold_move_keeps_its_architecture(model, moves):
    assert drained({"cpu_model": "new"}, {"cpu_model": model}) == moves


@pytest.mark.parametrize("goal", ["repair", "balance", "consolidate"])
def test_an_excluded_server_moves_for_the_drain_alone(plan_by_either, goal):
    servers = [server("a", "A", tags=["rest"]), *crowd(5, "B", tags=["rest"])]
    snapshot = cloud("ABC", servers, [group("anti-affinity", "a", "web-B0")])
    plan = plan_by_either(snapshot, goal=goal, drain="A", **RESTING)
    assert [(move.server_id, move.target, move.code) for move in plan.moves] == [("a", "C", "drain")]
    assert not plan_by_either(snapshot, goal=goal, **RESTING).moves
    assert not plan_by_either(snapshot, goal=goal, drain="A", exclude=RESTING["exclude"]).moves


def test_a_server_that_is_excluded_by_id_stays_in_a_drain():
    snapshot = cloud("AB", crowd(2, tags=["rest"]))
    plan = plan_for(snapshot, drain="A", drain_excluded=True, exclude={"tags": "rest", "ids": "WEB-A0"})
    assert [move.server_id for move in plan.moves] == ["web-A1"]
    assert [each.reason for each in plan.left_in_place] == ["the policy's exclude.ids has 'WEB-A0'"]


def test_drain_nothing_else_needs_a_drain():
    with pytest.raises(InputError, match="drain_nothing_else: no host is drained"):
        read_policy({"drain_nothing_else": True})
