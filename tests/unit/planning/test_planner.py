from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan

from tests.clouds import RULES, cloud, crowd, group, host, hosts_after, plan_for, random_cloud, server


def test_a_lopsided_cloud_is_evened_out_with_the_fewest_moves():
    plan = plan_for(cloud("ABC", crowd(6)))
    assert len(plan.moves) == 4
    assert (plan.before.vcpu_deviation, plan.after.vcpu_deviation) == (5.657, 0)
    assert {move.code for move in plan.moves} == {"balance"}
    assert [(each.name, each.before.servers, each.after.servers) for each in plan.hosts] == [
        ("A", 6, 2),
        ("B", 0, 2),
        ("C", 0, 2),
    ]


def test_unlike_hosts_are_filled_to_the_same_share():
    snapshot = cloud([host("A", 16, 64), host("B", 32, 128)], crowd(6))
    assert list(hosts_after(snapshot, plan_for(snapshot)).values()).count("B") == 4


def test_memory_alone_is_worth_evening_out():
    snapshot = cloud("AB", crowd(4, gib=14) + crowd(4, "B", gib=2))
    assert plan_for(snapshot).after.memory_deviation_gib == 0


def test_of_two_servers_that_would_do_the_smaller_moves():
    snapshot = cloud("AB", [server("large", "A", gib=32), server("small", "A", gib=2)])
    plan = plan_for(snapshot, costs={"vcpu_balance": 1000, "moved_memory": 1})
    assert [move.server_id for move in plan.moves] == ["small"]


@pytest.mark.parametrize("seed", range(5))
def test_a_cloud_that_cannot_be_more_even_is_left_alone(seed):
    assert plan_for(cloud("AB", crowd(2) + crowd(1, "B")), seed).moves == ()


def test_a_slight_gain_is_taken_only_with_no_min_gain():
    hosts = [host(f"h{number}", 64, 256) for number in range(8)]
    servers = [server(f"big-{n}-{i}", f"h{n}", 8, 16, locked=True) for n in range(8) for i in range(5)]
    servers += [server(f"tiny-{n}-{i}", f"h{n}", 1, 1) for n in range(4) for i in range(2)]
    assert plan_for(cloud(hosts, servers)).moves == ()
    assert len(plan_for(cloud(hosts, servers), min_gain=0).moves) == 4


def test_min_gain_never_blocks_the_mending_of_a_rule():
    plan = plan_for(cloud("AB", [*crowd(4), server("db-1", "A"), server("db-2", "A")]), affinity=RULES, min_gain=1e6)
    assert [move.code for move in plan.moves] == ["never_with"]


@pytest.mark.parametrize(
    ("target", "policy"),
    [
        (host("B", enabled=False), {}),
        (host("B", up=False), {}),
        (host("B", zone="elsewhere"), {}),
        (host("B", vcpus=1, cpu_allocation_ratio=16), {}),
        (host("B", reserved_vcpus=15), {}),
        (host("B", unlisted_memory_mb=61 * 1024), {}),
        (host("B", gib=8), {"headroom_mb": 4097}),
        (host("B"), {"drain": "B"}),
    ],
)
def test_no_server_goes_to_a_host_that_must_not_take_it(target, policy):
    plan = plan_for(cloud(["A", target], [server("db-1", "A"), server("db-2", "A")]), affinity=RULES, **policy)
    assert plan.moves == ()
    assert [(each.code, each.cause) for each in plan.unresolved] == [("never_with", "no_safe_move")]


@pytest.mark.parametrize(
    ("state", "groups"),
    [
        ({"locked": True}, []),
        ({"status": "SHUTOFF"}, []),
        ({"task_state": "image_uploading"}, []),
        ({}, [group("affinity", "db-1", "db-2")]),
    ],
)
def test_pinned_servers_stay(state, groups):
    snapshot = cloud("AB", [server("db-1", "A", **state), server("db-2", "A", **state)], groups)
    plan = plan_for(snapshot, affinity=RULES)
    assert plan.moves == ()
    assert [each.cause for each in plan.unresolved] == ["contradiction" if groups else "cannot_move"]
    assert [each.server_id for each in plan.left_in_place] == ["db-1", "db-2"]


def test_a_stopped_server_still_takes_room():
    servers = [server("db-1", "A"), server("db-2", "A"), server("off", "B", gib=62, status="SHUTOFF")]
    assert plan_for(cloud("AB", servers), affinity=RULES).moves == ()


def test_a_paused_server_moves():
    assert len(plan_for(cloud("AB", crowd(2, status="PAUSED"))).moves) == 1


@pytest.mark.parametrize(("limit", "moves"), [(1, 3), (2, 2), (4, 0)])
def test_an_anti_affinity_group_is_spread_to_its_limit(limit, moves):
    servers = crowd(4)
    groups = [group("anti-affinity", *(each["id"] for each in servers), max_server_per_host=limit)]
    plan = plan_for(cloud("ABCD", servers, groups), goal="repair")
    assert (len(plan.moves), plan.after.violations) == (moves, 0)


def test_partners_are_joined_and_move_as_one():
    pairs = [server("pair-a-1", "A"), server("pair-b-1", "A"), server("pair-a-2", "A"), server("pair-b-2", "B")]
    snapshot = cloud("ABC", pairs)
    where = hosts_after(snapshot, plan_for(snapshot, affinity=RULES, drain="A"))
    assert where["pair-a-1"] == where["pair-b-1"] == "C"
    assert where["pair-a-2"] == where["pair-b-2"] == "B"


def test_the_first_matching_rule_decides():
    rules = {r"db-(\d)-.*": {"always_with": r"db-(\d)-.*"}, "db-.*": {"never_with": "db-.*"}}
    snapshot = cloud("AB", [server("db-1-main", "A"), server("db-1-log", "B"), server("db-2-main", "B")])
    plan = plan_for(snapshot, affinity=rules)
    assert [(move.server_id, move.target) for move in plan.moves] == [("db-1-log", "A")]


def test_full_hosts_swap_by_way_of_a_spare():
    servers = [server("pair-a-1", "A", gib=32, locked=True), server("pair-b-2", "A", gib=32)]
    servers += [server("pair-a-2", "B", gib=32, locked=True), server("pair-b-1", "B", gib=32)]
    plan = plan_for(cloud("ABC", servers), affinity=RULES, goal="repair")
    assert [move.code for move in plan.moves] == ["park", "always_with", "unpark"]
    assert plan.after.violations == 0
    stuck = plan_for(cloud("AB", servers), affinity=RULES, goal="repair")
    assert (stuck.moves, len(stuck.unresolved)) == ((), 2)


def test_a_host_over_its_limit_is_relieved():
    plan = plan_for(cloud([host("A", gib=8), "B"], crowd(3)), goal="repair")
    assert [move.code for move in plan.moves] == ["capacity"]


def test_max_moves_is_spent_on_rules_first_and_named_as_the_cause():
    servers = crowd(6) + [server(f"db-{number}", "B", 1, 1) for number in range(3)]
    plan = plan_for(cloud("ABC", servers), affinity=RULES, max_moves=1)
    assert [move.code for move in plan.moves] == ["never_with"]
    assert [each.cause for each in plan.unresolved] == ["max_moves"]


def test_a_rule_that_matches_nothing_is_a_warning():
    plan = plan_for(cloud("A", [server("db-1", "A")]), affinity={"db-.*": {"never_with": "db"}})
    assert [(each.servers, each.others) for each in plan.rule_matches] == [(1, 0)]
    assert "'db' matches the whole name of no server" in plan.warnings[0]


def test_a_mistyped_host_to_drain_is_an_error():
    with pytest.raises(InputError, match="Did you mean 'cmp01'"):
        plan_for(cloud(["cmp01"], []), drain="cpm01")


@pytest.mark.parametrize("hosts", [[], ["A"], [host("A", enabled=False)], [host("A", 0, 0)]])
def test_a_cloud_with_nothing_in_it_gives_an_empty_plan(hosts):
    assert plan_for(cloud(hosts, [])).moves == ()


def test_the_plan_depends_on_the_seed_and_the_facts_but_not_on_their_order():
    snapshot, policy = random_cloud(1, 8, 50, fill=0.6)
    plan = make_plan(snapshot, policy, 7)
    reordered = replace(snapshot, hosts=snapshot.hosts[::-1], servers=snapshot.servers[::-1])
    assert plan.moves
    assert make_plan(snapshot, policy, 7) == plan
    assert [(m.server_id, m.target) for m in make_plan(reordered, policy, 7).moves] == [
        (m.server_id, m.target) for m in plan.moves
    ]


def test_a_saved_plan_reads_back_whole():
    plan = make_plan(*random_cloud(7, 5, 20))
    assert read_plan(to_data(plan)) == plan
