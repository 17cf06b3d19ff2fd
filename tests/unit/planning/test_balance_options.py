"""Stopped servers and local disk in the balance, and hosts under pressure."""

import pytest

from tests.clouds import RULES, cloud, crowd, host, plan_for, server

MAX_10 = {"thresholds": {"max_cpu_pressure": 10}}


def stopped(count, on):
    return [server(f"off-{number}", on, status="SHUTOFF") for number in range(count)]


def routes(plan):
    return sorted((move.source, move.target, move.code) for move in plan.moves)


@pytest.mark.parametrize("cost", ["vcpu_balance", "memory_balance", "server_count_balance", "cpu_load_balance"])
def test_stopped_servers_can_be_left_out_of_the_balance(cost):
    snapshot, costs = cloud("AB", stopped(4, "A") + crowd(2) + crowd(2, "B")), {cost: 1000, "moves": 1}
    assert len(plan_for(snapshot, costs=costs).moves) == 2
    plan = plan_for(snapshot, costs=costs, balance_stopped=False)
    assert (plan.moves, plan.before.vcpu_deviation, plan.before.memory_deviation_gib) == ((), 0, 0)


def test_stopped_servers_still_take_room():
    plan = plan_for(cloud("AB", stopped(7, "B") + crowd(6)), balance_stopped=False)
    assert (len(plan.moves), plan.after.vcpu_deviation, plan.moves[0].after.vcpu_deviation) == (1, 4, 4)


def test_disk_balance_evens_the_used_share_of_local_disks():
    hosts = [host(name, resources={"DISK_GB": {"total": total}}) for name, total in (("A", 100), ("B", 300))]
    pool = {"name": "ceph", "hosts": ["C"], "inventory": {"total": 1000}}
    snapshot = cloud([*hosts, "C"], crowd(4, resources={"DISK_GB": 20}), shared_pools=[pool])
    plan = plan_for(snapshot, costs={"disk_balance": 1000, "moves": 1}, scope={"hosts": "A|B"})
    assert [move.target for move in plan.moves] == ["B"] * 3
    assert {each.name: (each.before, each.after) for each in plan.costs}["disk_balance"] == (80, 0)
    assert "does nothing" in plan_for(cloud("AB", crowd(1)), costs={"disk_balance": 1}).warnings[0]


def pressed(servers, hosts="ABC", figure="cpu_pressure", **pressure):
    return cloud(hosts, servers, load={"hosts": {name: {figure: pressure.get(name, 0)} for name in hosts}})


EVEN = crowd(4) + crowd(4, "B") + crowd(4, "C")


@pytest.mark.parametrize("figure", ["cpu_pressure", "memory_pressure", "io_pressure"])
@pytest.mark.parametrize("policy", [{}, {"preset": "evenly_distributed"}, {"preset": "power_saving"}])
def test_a_host_under_pressure_is_relieved_by_one_move(plan_by_either, figure, policy):
    snapshot = pressed(crowd(4) + crowd(4, "B"), "AB", figure, A=15, B=10)
    limits = {f"max_{figure}": 10}
    plan = plan_by_either(snapshot, thresholds=limits, **policy)
    assert (routes(plan), plan.balancer.over_used, plan.unresolved) == ([("A", "B", "over_used")], ("A",), ())


def test_pressure_counts_only_past_a_threshold_that_is_set():
    assert not plan_for(pressed(EVEN, A=90)).moves
    plan = plan_for(pressed(EVEN, A=10), **MAX_10)
    assert (plan.why_empty.code, plan.warnings) == ("well_placed", ())


def test_the_highest_pressure_sheds_a_quarter():
    snapshot = pressed(crowd(8, vcpus=1) + crowd(8, "B", vcpus=1), "AB", A=100)
    assert routes(plan_for(snapshot, **MAX_10)) == [("A", "B", "over_used")] * 2


def test_the_other_hosts_are_still_balanced():
    plan = plan_for(pressed(crowd(4) + crowd(8, "B"), A=15), **MAX_10)
    assert [move.source for move in plan.moves].count("A") == 1
    assert [move.source for move in plan.moves].count("B") >= 3


@pytest.mark.parametrize("policy", [{}, {"goal": "drain", "drain": "B"}])
def test_a_host_under_pressure_takes_no_server(policy):
    plan = plan_for(pressed(crowd(4, "B"), A=50), **MAX_10, **policy)
    assert {move.target for move in plan.moves} == {"C"}


def test_rules_come_before_relief():
    snapshot = pressed([*crowd(4), server("db-1", "B"), server("db-2", "B")], A=50)
    plan = plan_for(snapshot, affinity=RULES, max_moves=1, **MAX_10)
    assert routes(plan) == [("B", "C", "never_with")]
    assert [each.reason.partition(".")[0] for each in plan.unresolved] == ["A stays over max_cpu_pressure (10%)"]


def test_a_threshold_with_no_figure_is_reported():
    assert "max_cpu_pressure does nothing on A, B" in plan_for(cloud("AB", crowd(1)), **MAX_10).warnings[0]
