"""Pools, huge-page hosts, soft groups, and what a plan says of itself."""

from itertools import count

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort, Timer

from tests.clouds import RULES, cloud, crowd, group, host, hosts_after, plan_for, racks, server
from tools.programs import ROOT

NFV = {
    "flavors": [{"id": "vnf", "extra_specs": {"hw:mem_page_size": "1GB", "aggregate_instance_extra_specs:nfv": "yes"}}],
    "aggregates": [{"name": "nfv", "hosts": ["N"], "metadata": {"nfv": "yes"}}],
}
PAIR = [group("soft-anti-affinity", "m1", "m2")]


def test_the_default_plan_for_a_real_site_parts_its_soft_groups_and_spares_its_huge_page_hosts():
    snapshot = read_snapshot(read_file(str(ROOT / "tests/fixtures/site-16.json")))
    plan = plan_for(snapshot)
    assert (plan.before.soft_anti_affinity, plan.after.soft_anti_affinity) == (5, 0)
    assert {move.target for move in plan.moves}.isdisjoint({"cmp04", "cmp08", "cmp12", "cmp16"})


def test_an_idle_host_that_no_other_can_send_to_is_not_compared(plan_by_either):
    hosts = [host("small", 16, hypervisor_version=9), host("big", 48, 192, hypervisor_version=9)]
    servers = [*crowd(4, "small", gib=8), *crowd(12, "big", gib=8), server("idle", "old0", 1)]
    assert not plan_by_either(cloud([*hosts, host("old0", 64, 256, hypervisor_version=8)], servers)).moves


def test_a_full_older_host_is_compared_with_the_newer_ones(plan_by_either):
    hosts = [host("A", hypervisor_version=8), host("B", hypervisor_version=9)]
    assert len(plan_by_either(cloud(hosts, crowd(4))).moves) == 2


@pytest.mark.parametrize("goal", ["balance", "consolidate"])
def test_no_optional_move_goes_to_a_huge_page_host(plan_by_either, goal):
    snapshot = cloud("AN", [*crowd(4), server("fixed", "N", locked=True)], **NFV)
    assert not plan_by_either(snapshot, goal=goal).moves
    assert plan_by_either(snapshot, goal=goal, huge_page_hosts=[]).moves


def test_a_drain_uses_a_huge_page_host_last_and_says_so(plan_by_either):
    snapshot = cloud(["A", host("B", 6), "N"], crowd(4), **NFV)
    plan = plan_by_either(snapshot, goal="drain", drain=["A"])
    assert sorted(move.target for move in plan.moves) == ["B", "B", "B", "N"]
    assert any("to N. Such a host keeps its memory in huge pages" in each for each in plan.warnings)


def test_balance_parts_a_soft_group_even_at_a_cost_and_other_goals_do_not(plan_by_either):
    snapshot = cloud("AB", [server("m1", "A"), server("m2", "A"), server("big", "B", 4, 8, locked=True)], PAIR)
    assert [move.code for move in plan_by_either(snapshot).moves] == ["soft_anti_affinity"]
    assert len(plan_by_either(snapshot, tolerance=50).moves) == 1
    for policy in {"goal": "repair"}, {"part_soft_groups": False}:
        plan = plan_by_either(snapshot, **policy)
        assert (plan.moves, plan.unresolved, plan.after.soft_anti_affinity) == ((), (), 1)


def test_a_soft_group_that_cannot_be_parted_is_reported(plan_by_either):
    (left,) = plan_by_either(cloud(["A", host("B", 1)], [server("m1", "A"), server("m2", "A")], PAIR)).unresolved
    assert left.code == "soft_anti_affinity"
    assert left.reason.startswith("m1, m2 share A")


def test_consolidation_parts_a_soft_group_that_leaves_its_host(plan_by_either):
    servers = [server("m1", "A"), server("m2", "A"), *crowd(1, "B", locked=True), *crowd(1, "C", locked=True)]
    assert sorted(m.target for m in plan_by_either(cloud("ABC", servers, PAIR), goal="consolidate").moves) == ["B", "C"]


@pytest.mark.parametrize("policy", [{}, {"goal": "repair", "rules": [{"servers": ".*", "never_with": ".*"}]}])
@pytest.mark.parametrize("paused", ["a", "b"])
def test_a_paused_server_is_chosen_last(plan_by_either, policy, paused):
    servers = [server(name, "A", status="PAUSED" if name == paused else "ACTIVE") for name in "ab"]
    assert hosts_after(snapshot := cloud("AB", servers), plan_by_either(snapshot, **policy))[paused] == "A"


def test_a_drain_can_leave_the_other_hosts_alone(plan_by_either):
    snapshot = cloud("ABC", [server("web", "A"), server("db-1", "B"), server("db-2", "B")])
    plan = plan_by_either(snapshot, drain=["A"], affinity=RULES, drain_nothing_else=True)
    assert [move.server_id for move in plan.moves] == ["web"]
    assert [each.cause for each in plan.unresolved] == ["drain_nothing_else"]


def test_an_even_spread_does_not_count_on_a_rack_that_its_members_must_leave(plan_by_either):
    rules = [{"servers": ".*", "spread": {"key": "rack", "even": True}}, {"servers": ".*", "require": "A|B"}]
    snapshot = cloud("ABC", crowd(4, "C"), aggregates=racks("A", "B", "C"))
    assert sorted(move.target for move in plan_by_either(snapshot, rules=rules).moves) == ["A", "A", "B", "B"]


def test_a_server_that_breaks_require_never_ends_on_another_such_host(plan_by_either):
    snapshot = cloud(["A", host("B", 1), "C"], [server("a", "A")])
    assert not plan_by_either(snapshot, drain=["A"], rules=[{"servers": "a", "require": "B"}]).moves


@pytest.mark.parametrize(
    "snapshot",
    [
        cloud("AB", [*crowd(4, locked=True), server("free", "B")]),
        cloud(
            [host("A", hypervisor_version=9), host("B", hypervisor_version=9), host("C", hypervisor_version=8)],
            crowd(4) + crowd(4, "B"),
        ),
    ],
)
def test_an_uneven_cloud_that_is_stuck_is_not_well_placed(plan_by_either, snapshot):
    assert plan_by_either(snapshot).why_empty.code == "stuck"


def test_an_idle_huge_page_host_does_not_make_an_even_cloud_stuck(plan_by_either):
    assert plan_by_either(cloud("ABN", crowd(2) + crowd(2, "B"), **NFV)).why_empty.code == "well_placed"


def test_a_search_that_ran_out_of_time_says_so():
    snapshot = cloud([f"h{number}" for number in range(60)], crowd(8, "h0"))
    plan = make_plan(snapshot, read_policy({}), effort=Effort(timer=Timer(1, clock=count().__next__)))
    assert (plan.search.stopped_by, plan.why_empty.code) == ("time_limit", "time_limit")


def test_progress_is_shown_in_every_phase():
    lines = []
    make_plan(
        cloud("ABCDEFG", crowd(8)),
        read_policy({}),
        effort=Effort(timer=Timer(None, lines.append, count(0, 6).__next__)),
    )
    assert {"finding", "generation", "putting", "checking", "explaining"} <= {line.split()[2] for line in lines}
