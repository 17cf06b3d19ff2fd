"""Consolidation, making space, and failover head-room."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.goals.registry import goal_of
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.searching import Searcher
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.solver import solve

from tests.clouds import RULES, after, cloud, crowd, group, host, hosts_after, plan_for, server

BIG = {"vcpus": 12, "memory_mb": 4096}


def test_consolidation_empties_the_most_hosts_with_the_least_memory():
    snapshot = cloud("ABCD", [server("a", "A", 4, 32), server("b", "B", 4, 2), server("c", "C", 4, 4)])
    plan = plan_for(snapshot, goal="consolidate", spare_hosts=1)
    assert (set(hosts_after(snapshot, plan).values()), {move.code for move in plan.moves}) == ({"A"}, {"consolidate"})
    assert (plan.spare_hosts, plan.emptied_hosts) == (("B",), ("C", "D"))
    assert plan_for(after(snapshot, plan), goal="consolidate").why_empty.code == "none_to_empty"


def test_consolidation_obeys_rules_and_pins():
    servers = [server("db-1", "A"), server("db-2", "B"), server("off", "C", status="SHUTOFF"), server("web", "D")]
    plan = plan_for(cloud("ABCD", servers), goal="consolidate", affinity=RULES)
    assert (plan.after.hosts_in_use, plan.after.violations, "C" in plan.emptied_hosts) == (2, 0, False)


def test_a_host_that_may_hold_more_than_is_listed_or_is_not_ours_is_never_called_empty():
    hosts = [host("A"), host("leak", unlisted_vcpus=2), host("off", enabled=False), host("down", up=False), host("B")]
    assert plan_for(cloud(hosts, crowd(1, locked=True)), goal="consolidate").emptied_hosts == ("B",)


def test_too_few_spares_are_reported():
    (left,) = plan_for(cloud("AB", crowd(1)), goal="consolidate", spare_hosts=2).unresolved
    assert left.code == "spare_hosts"
    assert "does nothing" in plan_for(cloud("AB", crowd(1)), spare_hosts=2).warnings[0]


@pytest.mark.parametrize(("count", "moves", "slots"), [(1, 1, 1), (2, 2, 2), (5, 2, 2)])
def test_space_is_made_with_the_fewest_moves(count, moves, slots):
    snapshot = cloud("ABC", [server(name.lower(), name, 5) for name in "ABC"])
    plan = plan_for(snapshot, goal="make_space", make_space={**BIG, "count": count})
    assert ([move.code for move in plan.moves], plan.slots.before, plan.slots.after) == (
        ["make_space"] * moves,
        0,
        slots,
    )
    assert [each.code for each in plan.unresolved] == ["make_space"] * (count > slots)


def test_space_that_is_there_needs_no_move():
    assert plan_for(cloud("AB", crowd(4)), goal="make_space", make_space=BIG).why_empty.code == "enough_space"


def test_space_for_a_flavor_is_made_where_the_flavor_may_run():
    flavor = {"id": "f", "name": "gpu", "vcpus": 12, "memory_mb": 4096, "extra_specs": {"trait:CUSTOM_GPU": "required"}}
    snapshot = cloud([host("A", traits="CUSTOM_GPU"), host("B")], crowd(3), flavors=[flavor])
    plan = plan_for(snapshot, goal="make_space", make_space={"flavor": "gpu"})
    assert (len(plan.moves), plan.slots.before, plan.slots.after) == (1, 0, 1)
    with pytest.raises(InputError, match=r"make_space\.flavor: .* Did you mean 'gpu'"):
        plan_for(snapshot, goal="make_space", make_space={"flavor": "gpus"})


def test_balancing_keeps_the_space_that_is_asked_for():
    plan = plan_for(cloud("AB", crowd(8)), make_space=BIG, min_gain=0)
    assert (len(plan.moves), plan.slots.after) == (2, 1)


def test_room_is_cleared_for_a_large_server_to_restart():
    snapshot = cloud("ABC", [server("big", "A", 12, locked=True), *crowd(3, "B"), *crowd(3, "C")])
    plan = plan_for(snapshot, goal="repair", failover=True)
    assert ([move.code for move in plan.moves], plan.before.violations_by_kind) == (["failover"], {"failover": 1})
    assert plan.after.violations == 0


def test_balancing_does_not_use_up_the_head_room():
    snapshot = cloud("ABC", [server("big", "A", 12, locked=True), *crowd(6, "B")])
    plan = plan_for(snapshot, failover=True)
    assert (len(plan_for(snapshot).moves), len(plan.moves), plan.after.violations) == (3, 2, 0)
    assert plan_for(after(snapshot, plan), failover=True).moves == ()


@pytest.mark.parametrize(
    ("hosts", "groups"),
    [([host("A", zone="1"), host("B", zone="2")], []), ("AB", [group("anti-affinity", "web-A0", "web-B0")])],
)
def test_head_room_that_a_zone_or_a_group_rules_out_is_reported(hosts, groups):
    plan = plan_for(cloud(hosts, crowd(1) + crowd(1, "B"), groups), failover=True)
    assert [(each.code, each.host) for each in plan.unresolved] == [("failover", "A"), ("failover", "B")]


def test_consolidation_keeps_on_the_hosts_that_failover_needs_and_does_not_empty_them():
    snapshot = cloud("ABCD", [server(name.lower(), name, 4) for name in "ABCD"])
    plan = plan_for(snapshot, goal="consolidate", failover=True)
    assert (len(plan.emptied_hosts), plan.spare_hosts, len(plan.moves), plan.unresolved) == (2, (), 2, ())


def test_a_large_empty_host_is_filled_if_that_empties_several():
    snapshot = cloud([host("A", 8, 16), host("B", 8, 16), host("C", 32)], crowd(3) + crowd(3, "B"))
    plan = plan_for(snapshot, goal="consolidate")
    assert (plan.emptied_hosts, len(plan.moves)) == (("A", "B"), 6)
    assert plan_for(after(snapshot, plan), goal="consolidate").moves == ()


def test_a_large_empty_host_is_not_filled_in_exchange_for_one():
    snapshot = cloud([host("A", 8, 16), host("B", 8, 16), host("C", 10)], crowd(3) + crowd(3, "B"))
    assert plan_for(snapshot, goal="consolidate").moves == ()


def test_a_large_cloud_gives_back_a_host_that_failover_needs_without_another_search():
    closed = [host(f"closed-{number}", enabled=False) for number in range(60)]
    snapshot = cloud([*"ABCD", *closed], [server(name.lower(), name, 4) for name in "ABCD"])
    plan = plan_for(snapshot, goal="consolidate", failover=True)
    assert (len(plan.emptied_hosts), plan.spare_hosts, len(plan.moves), plan.unresolved) == (2, (), 2, ())


def test_a_projects_moves_go_on_emptying_whole_hosts():
    servers = [server(f"{number}{on}", on, 2, 4 + number, project_id="p") for number in range(2) for on in "ABCD"]
    plan = plan_for(cloud("ABCD", servers), goal="consolidate", max_moves_per_project=2)
    assert (len(plan.emptied_hosts), len(plan.moves)) == (1, 2)


@pytest.mark.parametrize("drained", "ABCD")
def test_a_projects_moves_go_on_a_drain_before_consolidation(drained):
    snapshot = cloud("ABCD", [server(name.lower(), name, project_id="p") for name in "ABCD"])
    plan = plan_for(snapshot, goal="consolidate", drain=drained, max_moves_per_project=1)
    assert ([move.source for move in plan.moves], plan.unresolved) == ([drained], ())


@pytest.mark.parametrize(("limit", "code"), [("max_moves", "max_moves"), ("max_moves_per_project", "project_limit")])
@pytest.mark.parametrize("aim", [{"failover": True}, {"make_space": BIG}])
def test_a_limit_that_stops_a_goal_is_named(aim, limit, code):
    snapshot = cloud("ABC", [server("big", "A", 12, locked=True), *crowd(3, "B"), *crowd(3, "C")])
    plan = plan_for(snapshot, **aim, **{limit: 0})
    assert ([each.cause for each in plan.unresolved], plan.why_empty.code) == ([code], code)


def test_space_that_no_host_could_give_is_explained():
    (left,) = plan_for(cloud("AB", crowd(2)), goal="make_space", make_space={"vcpus": 100}).unresolved
    assert "even if it were empty: A gives one server at most 16 VCPU" in left.reason


@pytest.mark.parametrize(("policy", "proven"), [({}, True), ({"failover": True}, False)])
def test_an_outcome_is_proven_only_if_no_rule_of_thumb_shaped_it(policy, proven):
    context = Context(cloud("ABC", crowd(4)), read_policy(policy), planning=True)
    outcome = goal_of(context).pursue(Searcher(context, 1, Effort(), solve), {})
    assert outcome.found.route.steps
    assert outcome.proven == proven
