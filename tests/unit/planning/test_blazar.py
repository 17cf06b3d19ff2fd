"""Blazar's free pool and leased hosts."""

import pytest

from tests.clouds import cloud, crowd, host, plan_for, server

KEPT = {
    "free pool": {"name": "freepool"},
    "lease of hosts": {"name": "r1", "metadata": {"availability_zone": "blazar_r1"}},
    "old lease": {"name": "r1", "metadata": {"availability_zone": "blazar:r1"}},
    "lease of instances": {"name": "r1", "metadata": {"blazar:owner": "p"}},
}
LEASE = KEPT["lease of instances"]
every_kind = pytest.mark.parametrize("aggregate", KEPT.values(), ids=KEPT)


def with_kept(aggregate, servers, kept="K", others="AB", **more):
    return cloud(others + kept, servers, aggregates=[{**aggregate, "hosts": list(kept)}], **more)


@every_kind
@pytest.mark.parametrize("nova", [{}, {"enabled_filters": "ComputeFilter,BlazarFilter"}])
def test_the_other_hosts_are_balanced_among_themselves(aggregate, nova):
    plan = plan_for(with_kept(aggregate, crowd(6) + crowd(2, "B")), nova=nova)
    assert ([move.target for move in plan.moves], plan.after.vcpu_deviation) == (["B", "B"], 0)
    assert "unmodelled_filters" not in [note.code for note in plan.unchecked]


@every_kind
def test_a_kept_host_is_no_spare_no_restart_host_and_gives_no_slot(aggregate):
    snapshot = with_kept(aggregate, crowd(5) + crowd(5, "B"))
    packed = plan_for(snapshot, goal="consolidate", spare_hosts=1)
    assert (packed.emptied_hosts, packed.spare_hosts) == ((), ())
    assert plan_for(snapshot, goal="consolidate").emptied_hosts == ()
    assert plan_for(snapshot, goal="repair", failover=True).after.violations_by_kind["failover"]
    assert plan_for(snapshot, goal="make_space", make_space={"vcpus": 16, "memory_mb": 1024}).slots.after == 0


def test_filters_that_are_declared_without_blazar_open_the_hosts():
    snapshot = with_kept(KEPT["free pool"], crowd(2), others="A")
    assert [move.target for move in plan_for(snapshot, nova={"enabled_filters": "ComputeFilter"}).moves] == ["K"]
    assert not plan_for(snapshot).moves


def test_the_free_pool_can_have_another_name():
    snapshot = with_kept({"name": "lent"}, crowd(2), others="A")
    assert plan_for(snapshot).moves
    assert "free pool" in plan_for(snapshot, nova={"blazar_free_pools": "lent"}).why_empty.reason


def test_a_lease_is_known_by_the_zone_of_its_host():
    snapshot = cloud(["A", host("K", zone="blazar_r1")], crowd(1))
    assert plan_for(snapshot, goal="consolidate").emptied_hosts == ()


@pytest.mark.parametrize("policy", [{}, {"goal": "consolidate"}, {"drain": "K"}])
def test_servers_in_a_lease_stay(policy):
    plan = plan_for(with_kept(LEASE, crowd(2, "K") + crowd(1), others="A"), **policy)
    assert not plan.moves
    assert [(each.code, "leased" in each.reason) for each in plan.left_in_place] == [("blazar_lease", True)] * 2


def test_a_drain_of_the_free_pool_leaves_only_the_preemptible():
    flavors = [{"id": "spot", "extra_specs": {"blazar:preemptible": "True"}}]
    snapshot = with_kept(KEPT["free pool"], [server("spot", "K", flavor="spot"), server("web", "K")], flavors=flavors)
    assert [move.server_id for move in plan_for(snapshot, drain="K").moves] == ["web"]


@pytest.mark.parametrize(("leased", "stranded"), [("K", 1), ("KL", 0)])
def test_a_server_in_a_lease_restarts_only_there(leased, stranded):
    plan = plan_for(with_kept(LEASE, crowd(1, "K"), leased), goal="repair", failover=True)
    assert plan.after.violations == stranded
