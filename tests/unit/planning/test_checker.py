from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.failover import stranded
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.failures import Failure
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import RULES, cloud, group, host, server


def verdict(snapshot, *moves, **policy):
    steps = [dict(zip(("server_id", "source", "target", "kind"), each.split(), strict=False)) for each in moves]
    return check_plan(snapshot, read_plan({"moves": steps, "policy": {"affinity": RULES, **policy}}))


def codes(*arguments, **policy):
    return [problem.code for problem in verdict(*arguments, **policy).problems]


@pytest.mark.parametrize(
    ("target", "code"),
    [
        (host("B", enabled=False), "target_disabled"),
        (host("B", up=False), "target_down"),
        (host("B", zone="far"), "zone"),
        (host("B", vcpus=1, cpu_allocation_ratio=8), "host_too_small"),
        (host("B", unlisted_vcpus=15), "no_room_vcpus"),
        (host("B", reserved_memory_mb=61 * 1024), "no_room_memory"),
        (host("C"), "target_missing"),
    ],
)
def test_a_target_is_refused(target, code):
    assert codes(cloud(["A", target], [server("web", "A")]), "web A B") == [code]


@pytest.mark.parametrize(
    ("state", "move", "expected"),
    [
        ({}, "web A B", []),
        ({"status": "paused"}, "web A B", []),
        ({"status": "ERROR"}, "web A B", ["server_state"]),
        ({"locked": True}, "web A B", ["server_locked"]),
        ({"task_state": "rebooting"}, "web A B", ["server_busy"]),
        ({}, "web C B", ["not_on_source"]),
        ({}, "web A A", ["already_on_target"]),
        ({}, "ghost A B", ["server_missing"]),
        ({}, "web A B cold", ["cold_move"]),
    ],
)
def test_the_server_must_be_able_to_go(state, move, expected):
    assert codes(cloud("ABC", [server("web", "A", **state)]), move) == expected


def test_nothing_leaves_a_host_that_is_down():
    assert codes(cloud([host("A", up=False), "B"], [server("web", "A")]), "web A B") == ["source_down"]


def test_the_policy_of_the_plan_applies():
    snapshot = cloud("AB", [server("web", "A")])
    assert codes(snapshot, "web A B", headroom_mb=60 * 1024) == []
    assert codes(snapshot, "web A B", headroom_mb=60 * 1024 + 1) == ["no_room_memory"]
    assert codes(snapshot, "web A B", drain="B") == ["target_drained"]
    assert codes(snapshot, "web A B", max_moves=0) == ["max_moves"]


def test_order_matters():
    snapshot = cloud("ABC", [server("loud-1", "A"), server("quiet-1", "B")])
    assert codes(snapshot, "quiet-1 B C", "loud-1 A B") == []
    (problem,) = verdict(snapshot, "loud-1 A B", "quiet-1 B C").problems
    assert (problem.code, problem.step, problem.server_id) == ("never_with", 1, "loud-1")


@pytest.mark.parametrize(
    ("policy", "limit", "expected"),
    [
        ("anti-affinity", 1, ["anti_affinity"]),
        ("anti-affinity", 2, []),
        ("affinity", 1, ["affinity_group"]),
        ("soft-anti-affinity", 1, []),
    ],
)
def test_server_groups(policy, limit, expected):
    groups = [group(policy, "one", "two", "deleted", max_server_per_host=limit)]
    assert codes(cloud("AB", [server("one", "A"), server("two", "B")], groups), "one A B") == expected


def test_partners_may_be_apart_only_between_their_own_moves():
    snapshot = cloud("AB", [server("pair-a-1", "A"), server("pair-b-1", "A"), server("pair-b-2", "A")])
    assert codes(snapshot, "pair-a-1 A B", "pair-b-1 A B") == []
    assert codes(snapshot, "pair-b-2 A B") == []
    assert codes(snapshot, "pair-b-1 A B") == ["always_with"]


def test_figures_count_each_kind_of_violation():
    servers = [server(f"db-{n}", "A", gib=30) for n in range(3)] + [server("pair-a-1", "A"), server("pair-b-1", "B")]
    found = verdict(cloud("AB", servers, [group("anti-affinity", "db-0", "db-1")]), "db-0 A B", drain="A")
    assert found.before.violations_by_kind == {
        "always_with": 1,
        "anti_affinity": 2,
        "capacity": 1,
        "drain": 4,
        "never_with": 3,
    }
    assert found.after.violations_by_kind == {"always_with": 1, "drain": 3, "never_with": 1}


def test_a_plan_for_another_cloud_is_refused_and_one_written_by_hand_draws_warnings():
    snapshot = replace(cloud("A", []), cloud=CloudIdentity(id="ours"))
    foreign = check_plan(snapshot, read_plan({"moves": [], "cloud": {"id": "theirs"}}))
    assert [problem.code for problem in foreign.problems] == ["other_cloud"]
    by_hand = check_plan(snapshot, read_plan({"moves": []}))
    assert (by_hand.problems, len(by_hand.warnings)) == ((), 2)


@pytest.mark.parametrize("proposed", ["small", "elsewhere", "A", "off"])
def test_a_restart_that_the_search_proposes_wrongly_counts_as_stranded(proposed):
    hosts = ["A", "B", "off", host("small", gib=2), host("elsewhere", zone="az2")]
    snapshot = cloud(hosts, [server("web", "A")])
    replay, (web,) = Replay(Context(snapshot, read_policy({"failover": True}))), snapshot.servers
    assert stranded(replay, Failure("A", ("A",)), [(web, "B")], {"off"}) == []
    assert stranded(replay, Failure("A", ("A",)), [(web, proposed)], {"off"}) == [web]
