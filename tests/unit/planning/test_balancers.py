"""oVirt's presets, and planning on measured load."""

from collections import Counter

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import RULES, after, cloud, crowd, host, hosts_after, server


def busy_cloud(cores_by_host, hosts=None, **load):
    """Hosts of 10 cores, with a server of 4 vCPUs for each figure. None stands for no sample."""
    cores = {f"{on}{n}": (on, cpu) for on, each in cores_by_host.items() for n, cpu in enumerate(each)}
    machines = [host(name, 10, cpu_allocation_ratio=8) for name in cores_by_host]
    load |= {"servers": {name: {"cpu": cpu} for name, (_, cpu) in cores.items()}, "hosts": hosts}
    return cloud(machines, [server(name, on, 4) for name, (on, _) in cores.items()], load=load)


def routes(plan):
    return sorted((move.source, move.target) for move in plan.moves)


def test_explicit_keys_override_a_preset():
    preset = read_policy({"preset": "power_saving"})
    assert (preset.balancer, preset.filters, preset.thresholds.low_utilization) == (
        "power_saving",
        ("cpu_overloaded",),
        20,
    )
    mine = read_policy({"preset": "power_saving", "filters": [], "costs": {"moves": 2}, "balancer": "none"})
    assert (mine.balancer, mine.filters, mine.costs) == ("none", (), {"moves": 2})


def test_none_only_mends_rules_and_its_costs_choose_the_target(plan_by_either):
    snapshot = cloud("ABCD", [server("db-1", "A"), server("db-2", "A"), *crowd(4, "B"), *crowd(1, "C")])
    assert routes(plan_by_either(snapshot, preset="none", affinity=RULES)) == [("A", "D")]
    assert plan_by_either(snapshot, preset="none").moves == ()


def test_evenly_distributed_relieves_an_over_used_host_and_no_more(plan_by_either):
    snapshot = busy_cloud({"A": [2, 2, 2, 2, 1], "B": [3, 3, 1], "C": [3], "D": [1]})
    plan = plan_by_either(snapshot, preset="evenly_distributed")
    assert (plan.balancer.over_used, plan.balancer.under_used) == (("A",), ("C", "D"))
    assert (routes(plan), plan.moves[0].code, plan.unresolved) == ([("A", "D")], "over_used", ())
    assert plan_by_either(after(snapshot, plan), preset="evenly_distributed").why_empty.code == "none_over_used"


def test_no_move_overloads_its_target(plan_by_either):
    plan = plan_by_either(busy_cloud({"A": [3, 3, 3], "B": [3, 3]}), preset="evenly_distributed")
    assert (plan.moves, [(each.code, each.host) for each in plan.unresolved]) == ((), [("over_used", "A")])


@pytest.mark.parametrize(
    ("recent", "minutes", "moves"),
    [([1, 9, 9], 2, 1), ([9, 1, 9], 2, 0), ([1, 9, 9], 3, 0), ([9, -1, 9], 2, 0), ([9], 2, 0), ([1, 1, 1], 0, 1)],
)
def test_a_host_counts_once_it_has_stayed_over_its_threshold(plan_by_either, recent, minutes, moves):
    snapshot = busy_cloud({"A": [3, 3, 3], "B": []}, {"A": {"cpu": 9, "recent_cpu": recent}})
    plan = plan_by_either(
        snapshot, preset="evenly_distributed", thresholds={"cpu_overcommit_duration_minutes": minutes}
    )
    assert len(plan.moves) == moves


def test_a_measurement_shorter_than_the_set_time_does_not_count(plan_by_either):
    assert (
        plan_by_either(busy_cloud({"A": [3, 3, 3], "B": []}, window_seconds=10), preset="evenly_distributed").moves
        == ()
    )


@pytest.mark.parametrize("sample", [None, -0.5])
def test_a_missing_or_negative_sample_is_not_read_as_idle(plan_by_either, sample):
    plan = plan_by_either(busy_cloud({"A": [3, 3, 3], "B": [sample, sample], "C": [4]}), preset="evenly_distributed")
    assert (routes(plan), plan.load_coverage) == ([("A", "C")], {"cpu": 0.666})
    assert "67% of the servers" in plan.warnings[0]


def test_with_no_load_a_preset_goes_by_allocation(plan_by_either):
    plan = plan_by_either(cloud("AB", crowd(7)), preset="evenly_distributed")
    assert (routes(plan), plan.load_coverage) == ([("A", "B")], {"cpu": 0.0})


@pytest.mark.parametrize(
    "thresholds", [{"vcpu_to_physical_cpu_ratio": 1}, {"max_free_memory_for_over_utilized": 54 * 1024}]
)
def test_a_host_can_be_over_used_in_vcpus_or_memory(plan_by_either, thresholds):
    plan = plan_by_either(busy_cloud({"A": [0, 0, 0], "B": []}), preset="evenly_distributed", thresholds=thresholds)
    assert routes(plan) == [("A", "B")]


def test_power_saving_empties_under_used_hosts_and_relieves_over_used_ones(plan_by_either):
    snapshot = busy_cloud({"A": [3, 3, 2, 1], "B": [3], "C": [0.5, 0.5], "D": [], "E": [3]})
    plan = plan_by_either(snapshot, preset="power_saving", spare_hosts=1)
    assert Counter(move.code for move in plan.moves) == {"over_used": 1, "consolidate": 2}
    assert {move.target for move in plan.moves} <= {"B", "E"}
    assert (plan.spare_hosts, plan.emptied_hosts) == (("C",), ("D",))


def test_power_saving_leaves_a_host_that_it_cannot_empty(plan_by_either):
    plan = plan_by_either(
        busy_cloud({"A": [3, 3], "B": [0.9, 0.9]}), preset="power_saving", thresholds={"high_utilization": 75}
    )
    assert (plan.moves, plan.why_empty.code) == ((), "none_to_empty")


@pytest.mark.parametrize(
    ("counts", "expected"), [((12, 0), (10, 2)), ((10, 0), (10, 0)), ((14, 10), (14, 10)), ((20, 8), (16, 12))]
)
def test_vm_evenly_distributed_stops_at_either_threshold(plan_by_either, counts, expected):
    snapshot = cloud([host("A", 99, 999), host("B", 99, 999)], crowd(counts[0]) + crowd(counts[1], "B"))
    plan = plan_by_either(snapshot, preset="vm_evenly_distributed")
    placed = Counter(hosts_after(snapshot, plan).values())
    assert (placed["A"], placed["B"]) == expected
    assert plan_by_either(after(snapshot, plan), preset="vm_evenly_distributed").moves == ()


@pytest.mark.parametrize(
    ("cost", "figure", "heavy"),
    [
        ("cpu_load_balance", "cpu", 2),
        ("disk_load_balance", "disk_bytes_per_second", 2e8),
        ("network_load_balance", "network_bytes_per_second", 2e8),
    ],
)
def test_heavy_servers_are_kept_apart(plan_by_either, cost, figure, heavy):
    load = {"servers": {f"web-{on}{n}": {figure: heavy * (on == "A")} for on in "AB" for n in (0, 1)}}
    snapshot = cloud("AB", crowd(2) + crowd(2, "B"), load=load)
    assert "which the policy does not use" in plan_by_either(snapshot).warnings[0]
    plan = plan_by_either(snapshot, costs={"vcpu_balance": 1000, cost: 1000, "moves": 1}, min_gain=0)
    assert (routes(plan), plan.costs[1].after) == ([("A", "B"), ("B", "A")], 0)


def test_servers_that_talk_are_joined(plan_by_either):
    traffic = [{"source": "web-A0", "target": each, "bytes_per_second": 5e6} for each in ("web-B1", "gone")]
    snapshot = cloud("AB", crowd(2) + crowd(2, "B"), load={"traffic": traffic})
    plan = plan_by_either(snapshot, costs={"vcpu_balance": 1000, "traffic": 100, "moves": 1}, min_gain=0)
    where = hosts_after(snapshot, plan)
    assert (where["web-A0"] == where["web-B1"], plan.after.vcpu_deviation) == (True, 0)
    assert [(each.before, each.after) for each in plan.costs if each.name == "traffic"] == [(5, 0)]


@pytest.mark.parametrize("picked", ["cpu_steal", "same_hypervisor_version", "cpu_overloaded"])
def test_a_filter_that_the_policy_picks_closes_a_host(plan_by_either, picked):
    hosts = [host("A", hypervisor_version=7), host("B", hypervisor_version=8)]
    load = {"servers": {"web-B0": {"cpu": 2, "cpu_steal": 0.5}}, "hosts": {"B": {"cpu": 12}}}
    snapshot = cloud(hosts, crowd(1) + crowd(1, "B"), load=load)
    assert len(plan_by_either(snapshot, drain="A").moves) == 1
    (left,) = plan_by_either(snapshot, drain="A", filters=picked).unresolved
    assert [each.filter for each in left.refusals] == [picked]
