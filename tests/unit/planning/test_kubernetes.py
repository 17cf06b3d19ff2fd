"""Planning for the Kubernetes clusters in a snapshot."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._audit.auditor import audit
from ansible_collections.evenkeel.cloud.plugins.module_utils._campaign.nights import first_wave, rest_of_night
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.scheduling.throttles import Throttles
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import Move, read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.anonymising import anonymised

from tests.clouds import cloud, crowd, hosts_after, plan_for, random_cloud, server


def cluster(nodes, workloads=(), name="prod", **more):
    """Nodes whose names start with cp are the control plane."""
    listed = [
        {"name": each, "server_id": each, "control_plane": each.startswith("cp"), "labels": {"pool": each[0]}}
        for each in nodes
    ]
    return {"name": name, "nodes": listed, "workloads": list(workloads), **more}


def workload(can_lose, name="shop/db", **replicas):
    return {"name": name, "can_lose": can_lose, "replicas": replicas}


def even_cloud(placed, *workloads, hosts="ABC", **more):
    """Other servers fill each host up to four, so that only the cluster is a reason to move."""
    on = Counter(placed.values())
    others = [each for name in hosts for each in crowd(4 - on[name], name)]
    nodes = [server(name, where) for name, where in placed.items()]
    return cloud(hosts, [*nodes, *others], kubernetes=[cluster(placed, workloads, **more)])


def most_on_a_host(snapshot, plan, *ids):
    return max(Counter(map(hosts_after(snapshot, plan).get, ids)).values())


def test_a_control_plane_is_parted_under_any_goal(plan_by_either):
    snapshot = even_cloud({"cp1": "A", "cp2": "A", "cp3": "B"})
    (move,) = plan_by_either(snapshot, goal="repair").moves
    assert (move.target, move.code) == ("C", "kubernetes")
    assert move.reason == "losing A takes 2 of the 3 control-plane nodes in the cluster prod"


def test_with_too_few_hosts_a_control_plane_is_as_far_apart_as_it_can_be():
    snapshot = even_cloud({"cp1": "A", "cp2": "A", "cp3": "A"}, hosts="AB")
    plan = plan_for(snapshot, goal="repair")
    assert (len(plan.moves), plan.unresolved) == (1, ())


@pytest.mark.parametrize("aim", [{"goal": "drain", "drain": "A"}, {"goal": "maintenance"}])
def test_a_control_plane_on_every_host_does_not_keep_one_from_being_emptied(aim):
    plan = plan_for(even_cloud({"cp1": "A", "cp2": "B", "cp3": "C"}), **aim)
    assert (bool(plan.moves), plan.unresolved) == (True, ())


def test_consolidating_keeps_a_control_plane_apart():
    snapshot = cloud("ABCD", [server(f"cp{name}", name) for name in "ABC"], kubernetes=[cluster(["cpA", "cpB", "cpC"])])
    assert plan_for(snapshot, goal="consolidate").moves == ()


def test_a_workload_is_soft_unless_the_policy_says_otherwise(plan_by_either):
    snapshot = even_cloud({"w1": "A", "w2": "A", "w3": "B"}, workload(1, w1=1, w2=1, w3=1))
    plan = plan_by_either(snapshot)
    assert most_on_a_host(snapshot, plan, "w1", "w2", "w3") == 1
    assert "losing A takes 2 of the 3 replicas of shop/db in the cluster prod" in [move.reason for move in plan.moves]
    assert plan_by_either(snapshot, goal="repair").moves == ()
    assert len(plan_by_either(snapshot, goal="repair", kubernetes_workloads="hard").moves) == 1
    assert plan_by_either(snapshot, kubernetes_workloads=False).moves == ()


@pytest.mark.parametrize("aim", [{"goal": "drain", "drain": "A"}, {"goal": "maintenance"}, {"goal": "consolidate"}])
def test_other_goals_keep_a_workload_apart_where_they_can(aim):
    servers = [server("w1", "A"), server("w2", "B"), *crowd(2, "C"), *crowd(2, "D")]
    snapshot = cloud("ABCD", servers, kubernetes=[cluster(["w1", "w2"], [workload(1, w1=1, w2=1)])])
    assert most_on_a_host(snapshot, plan_for(snapshot, **aim), "w1", "w2") == 1


@pytest.mark.parametrize("mode", ["soft", "hard"])
def test_a_node_counts_for_each_of_its_replicas(mode):
    placed = {"w1": "A", "w2": "A", "w3": "B"}
    assert plan_for(even_cloud(placed, workload(2, w1=1, w2=1, w3=2)), kubernetes_workloads=mode).moves == ()
    snapshot = even_cloud(placed, workload(2, w1=2, w2=1, w3=1))
    assert most_on_a_host(snapshot, plan_for(snapshot, kubernetes_workloads=mode), "w1", "w2") == 1


@pytest.mark.parametrize("mode", ["soft", "hard"])
@pytest.mark.parametrize(
    "hopeless", [workload(0, w1=1, w2=1), workload(1, w1=2, w2=1), workload(1, w1=1, w2=1, w3=1, w4=1)]
)
def test_a_budget_that_no_placement_can_meet_is_reported_and_costs_no_move(hopeless, mode):
    snapshot = even_cloud({"w1": "A", "w2": "A", "w3": "A", "w4": "B"}, hopeless)
    plan = plan_for(snapshot, kubernetes_workloads=mode)
    assert (plan.moves, plan.unresolved) == ((), ())
    assert "In the cluster prod, no placement lets shop/db survive" in plan.warnings[0]
    assert [each.code for each in audit(snapshot, read_policy({})).findings] == ["kubernetes_budget"]


def test_many_workloads_weigh_no_more_than_one():
    def cost(count):
        nodes = dict.fromkeys(["w1", "w2"], "A") | {f"w{number}": "B" for number in range(3, 7)}
        workloads = [workload(2, f"shop/{n}", w1=2, w2=2, **{f"w{3 + n % 4}": 1 + n // 4}) for n in range(count)]
        costs = plan_for(even_cloud(nodes, *workloads), max_moves=0).costs
        return next(each.factor * each.before for each in costs if each.name == "kubernetes_workloads")

    assert cost(8) == pytest.approx(cost(1)) == 10_000


def test_a_workload_that_stays_exposed_is_unresolved():
    snapshot = even_cloud({"w1": "A", "w2": "A"}, workload(1, w1=1, w2=1))
    (left,) = plan_for(snapshot, exclude={"names": "w."}).unresolved
    assert (left.code, left.cause, left.host) == ("kubernetes_workload", "cannot_move", "A")


@pytest.mark.parametrize(("nodes", "held"), [(["w1"], ["w1"]), ([], ["other", "w1"])])
def test_the_nodes_of_a_cluster_that_was_not_read_stay(nodes, held):
    servers = [server("w1", "A", project_id="p"), server("other", "A", project_id="p"), server("free", "A")]
    plan = plan_for(cloud("AB", servers, kubernetes=[cluster(nodes, project_id="p", unread=True)]), drain="A")
    assert sorted(each.server_id for each in plan.left_in_place if each.code == "cluster_unread") == held


def test_a_plan_keeps_its_rules_on_facts_that_have_no_clusters():
    snapshot = even_cloud({"cp1": "A", "cp2": "B", "w1": "A"})
    rule = {"servers": {"cluster": "prod", "node_labels": {"pool": "w"}}, "require": "[BC]"}
    plan = read_plan(to_data(plan_for(snapshot, goal="repair", rules=[rule])))
    assert [move.server_id for move in plan.moves] == ["w1"]
    for server_id, source, target, code in ("cp1", "A", "B", "spread"), ("w1", plan.moves[0].target, "A", "host_rule"):
        edited = replace(plan, moves=(*plan.moves, Move(server_id=server_id, source=source, target=target)))
        assert [each.code for each in check_plan(replace(snapshot, kubernetes=()), edited).problems] == [code]


def test_two_control_plane_nodes_of_a_cluster_never_migrate_at_once():
    servers = [server(name, on) for name, on in zip(["cp1", "cp2", "cp3", "w1"], "ABBB", strict=True)]
    snapshot = cloud("ABCD", servers, kubernetes=[cluster(["cp1", "cp2", "w1"]), cluster(["cp3"], name="test")])
    throttles = Throttles(Context(snapshot, read_policy({})), Limits(max_parallel=9, max_per_project=0))
    flying = Counter(throttles.claims("cp1", "A", "C"))
    allowed = [each for each in ("cp2", "cp3", "w1") if throttles.allow(throttles.claims(each, "B", "D"), flying)]
    assert allowed == ["cp3", "w1"]


def test_a_second_cluster_that_claims_a_server_does_not_hide_it_from_the_first():
    servers = [server("cp1", "A"), server("cp2", "B")]
    snapshot = cloud("ABCD", servers, kubernetes=[cluster(["cp1", "cp2"]), cluster(["cp2"], name="test")])
    throttles = Throttles(Context(snapshot, read_policy({})), Limits(max_parallel=9, max_per_project=0))
    assert not throttles.allow(throttles.claims("cp2", "B", "D"), Counter(throttles.claims("cp1", "A", "C")))
    plan = plan_for(snapshot, goal="repair", rules=[{"servers": {"cluster": "prod"}, "avoid": "B"}])
    assert [move.server_id for move in plan.moves] == ["cp2"]


def test_calling_every_node_a_control_plane_makes_no_hard_rule():
    def placed(hosts):
        servers = [server(f"cp{n}", hosts[n % len(hosts)], vcpus=1, memory_mb=1024) for n in range(16)]
        return cloud("ABCDEFGH", servers, kubernetes=[cluster([each["id"] for each in servers])])

    plan = plan_for(placed("ABC"), goal="repair")
    assert (plan.moves, plan.unresolved) == ((), ())
    assert "The cluster prod has 16 control-plane nodes" in plan.warnings[0]
    reasons = [each.reason for each in audit(placed("AB"), read_policy({})).findings]
    assert "losing A takes 8 of the 16 replicas of the control plane in the cluster prod." in reasons


def test_a_wave_carries_the_clusters_to_its_moves():
    snapshot = even_cloud({"cp1": "A", "cp2": "B"}, hosts="ABCD")
    wave = first_wave(plan_for(snapshot, goal="maintenance"), snapshot)
    edited = replace(wave, moves=(Move(server_id="cp1", source="A", target="B"),))
    assert [each.code for each in check_plan(replace(snapshot, kubernetes=()), edited).problems] == ["spread"]


@pytest.mark.parametrize("gone", ["nothing", "cp3"])
def test_a_campaign_keeps_the_clusters_of_its_approved_plan(gone):
    snapshot = even_cloud({"cp1": "A", "cp2": "B", "cp3": "C"}, hosts="ABCD")
    approved = plan_for(snapshot, goal="maintenance")
    fresh = replace(snapshot, kubernetes=(), servers=tuple(each for each in snapshot.servers if each.id != gone))
    plan = rest_of_night(fresh, approved.policy, approved, (), ())
    assert plan.kubernetes == approved.kubernetes != ()
    assert most_on_a_host(fresh, plan, "cp1", "cp2") == 1


def test_the_audit_names_the_cluster_and_the_workload():
    def findings(second):
        placed = {"cp1": "A", "cp2": second, "w1": "A", "w2": second}
        found = audit(even_cloud(placed, workload(1, w1=1, w2=1)), read_policy({})).findings
        return [(each.code, each.severity, each.reason) for each in found]

    assert findings("B") == []
    assert findings("A") == [
        ("kubernetes_control_plane", "critical", "losing A takes 2 of the 2 control-plane nodes in the cluster prod."),
        ("kubernetes_workload", "warning", "losing A takes 2 of the 2 replicas of shop/db in the cluster prod."),
    ]


AIMS = [{}, {"goal": "repair"}, {"goal": "consolidate"}, {"goal": "maintenance"}, {"failover": True}]


@pytest.mark.parametrize("seed", range(20))
def test_a_random_cloud_has_a_safe_plan_and_can_be_anonymised(seed):
    rng, mode = random.Random(seed), ("soft", "hard")[seed % 2]
    hosts = 52 if seed % 10 == 9 else rng.randint(3, 9)
    snapshot, policy = random_cloud(seed, hosts, 4 * hosts, 0.5, **AIMS[seed % 5], kubernetes_workloads=mode)
    ids = rng.sample([each.id for each in snapshot.servers], 10)
    workloads = [
        workload(rng.randint(1, 3), f"acme/{n}", **{each: rng.choice([1, 1, 2]) for each in rng.sample(ids, 4)})
        for n in range(6)
    ]
    described = cluster(ids, workloads, "acme")
    for node in described["nodes"][:3]:
        node["control_plane"] = True
    snapshot = read_snapshot(to_data(snapshot) | {"kubernetes": [described]})
    plan = make_plan(snapshot, policy, effort=Effort(0.1))
    verdict = check_plan(replace(snapshot, kubernetes=()), read_plan(to_data(plan)))
    assert (verdict.problems, verdict.after) == ((), plan.after)
    assert "acme" not in json.dumps([to_data(each) for each in anonymised(snapshot, policy)])
