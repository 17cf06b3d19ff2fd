"""Each finding of the audit: a cloud that has it, and a like one that does not."""

import json
import shlex
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._audit.auditor import audit
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.audit import SEVERITIES
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.changes import read_changes
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.editing import edited

from tests.clouds import cloud, crowd, group, host, plan_for, racks, random_cloud, server, with_nova_rules
from tests.module_call import call

NOW = "2026-03-01T12:00:00Z"
SMALL = {"id": "small", "resources": {"VCPU": 2, "MEMORY_MB": 4096}}
APART = {"rules": [{"servers": "web-.*", "never_with": "web-.*"}]}
ZONED = [host("A", zone="z1"), host("B", zone="z2")]


def audited(snapshot, policy=None):
    return audit(snapshot, read_policy(policy))


def one(*hosts, **more):
    return cloud(hosts or "AB", [server("web", "A", **more)], taken_at=NOW)


def pair(policy, second, **more):
    return cloud("ABCD", [server("web-1", "A"), server("web-2", second)], [group(policy, "web-1", "web-2")], **more)


def failed(times):
    return {"at": NOW, "completed": not times, "failures": times}


LEAKY = host("B", unlisted_vcpus=2, unlisted_memory_mb=4096)
RACKS = racks("AB", "CD")
# The code, its severity, a cloud that has it, one that does not, and the policy.
CASES = [
    ("host_down", "critical", one(host("A", up=False), "B"), one(), {}),
    ("host_down", "warning", one("A", host("B", up=False)), one(), {}),
    ("host_down", "note", one("A", host("B", up=False, enabled=False)), one(), {}),
    ("cannot_restart", "critical", one(host("A", up=False), host("B", 1)), one(host("A", up=False), "B"), {}),
    (
        "host_disabled",
        "warning",
        one("A", "B", host("C", enabled=False)),
        one("A", host("B", enabled=False)),
        {"failover": {"standby": "B"}},
    ),
    ("over_limit", "warning", cloud("AB", crowd(9)), cloud("AB", crowd(8)), {}),
    ("leaked_allocation", "warning", one("A", LEAKY), one("A", LEAKY, status="MIGRATING"), {}),
    (
        "leaked_allocation",
        "warning",
        one("A", LEAKY, gib=8, status="MIGRATING"),
        one("A", LEAKY, gib=8, status="VERIFY_RESIZE"),
        {},
    ),
    ("held_allocation", "note", one("A", LEAKY, status="VERIFY_RESIZE"), one(status="VERIFY_RESIZE"), {}),
    ("server_error", "warning", one(status="ERROR"), one(status="SHUTOFF"), {}),
    ("unconfirmed_resize", "warning", one(status="VERIFY_RESIZE"), one(status="RESIZE"), {}),
    (
        "server_stuck",
        "warning",
        one(task_state="deleting", busy_since="2026-03-01T09:00:00Z"),
        one(task_state="deleting", busy_since="2026-03-01T11:30:00Z"),
        {},
    ),
    ("server_stuck", "note", one(task_state="deleting"), one(), {}),
    ("failing_moves", "warning", one(last_migration=failed(2)), one(last_migration=failed(0)), {}),
    ("failing_moves", "note", one(last_migration={"at": NOW, "completed": False}), one(), {}),
    ("anti_affinity", "critical", pair("anti-affinity", "A"), pair("anti-affinity", "B"), {}),
    ("soft_anti_affinity", "warning", pair("soft-anti-affinity", "A"), pair("soft-anti-affinity", "B"), {}),
    ("affinity", "warning", pair("affinity", "B"), pair("affinity", "A"), {}),
    ("never_with", "warning", cloud("AB", crowd(2)), cloud("AB", crowd(1)), APART),
    (
        "shared_rack",
        "warning",
        pair("anti-affinity", "B", aggregates=RACKS),
        pair("anti-affinity", "C", aggregates=RACKS),
        {},
    ),
    (
        "shared_rack",
        "warning",
        pair("anti-affinity", "B", aggregates=RACKS),
        pair("anti-affinity", "B", aggregates=racks("ABCD")),
        {},
    ),
    ("cannot_drain", "note", one(locked=True), one(), {}),
    ("cannot_drain", "warning", one(host("A", hypervisor_version=9), host("B", hypervisor_version=8)), one(), {}),
    ("cannot_drain", "warning", one("A", host("B", 1)), one(), {}),
    (
        "failover",
        "warning",
        one("A", host("B", 1)),
        one(host("A", hypervisor_version=9), host("B", hypervisor_version=8)),
        {},
    ),
    (
        "failover",
        "warning",
        one("A", host("B", enabled=False), host("C", 1)),
        one("A", "B", host("C", enabled=False)),
        {"failover": {"standby": "C"}},
    ),
    (
        "failover_domain",
        "note",
        cloud("ABC", [*crowd(5), *crowd(5, "B")], aggregates=racks("AB", "C")),
        cloud("ABC", [*crowd(4), *crowd(4, "B")], aggregates=racks("AB", "C")),
        {},
    ),
    ("failover_zone", "note", one(*ZONED), one(*ZONED, unpinned=True), {}),
    ("failover_zone", "warning", one(*ZONED), one(*ZONED, unpinned=True), {"failover": {"domain": "zone"}}),
    ("uneven", "note", cloud("AB", crowd(4)), cloud("AB", [*crowd(2), *crowd(1, "B")]), {}),
    ("uneven", "warning", cloud("AB", crowd(8)), cloud("AB", crowd(4)), {"tolerance": 50}),
    (
        "no_capacity",
        "warning",
        cloud("A", crowd(8, flavor="small"), flavors=[SMALL]),
        cloud("A", crowd(7, flavor="small"), flavors=[SMALL]),
        {},
    ),
]


@pytest.mark.parametrize(("code", "severity", "faulty", "sound", "policy"), CASES, ids=[each[0] for each in CASES])
def test_a_finding_appears_only_with_its_fault(code, severity, faulty, sound, policy):
    found = [each for each in audited(faulty, policy).findings if each.code == code]
    assert {each.severity for each in found} == {severity}
    assert code not in {each.code for each in audited(sound, policy).findings}


def test_a_sound_cloud_has_no_finding_and_the_audit_says_what_it_could_not_check():
    found = audited(cloud("ABC", [each for name in "ABC" for each in crowd(2, name)]))
    assert (found.findings, [each.partition(":")[0] for each in found.unchecked]) == ((), ["Racks", "Failed moves"])


def test_an_uneven_pool_has_what_a_plan_gains_unless_the_policy_packs():
    (finding,) = audited(snapshot := cloud("AB", crowd(4))).findings
    assert "from 0% (B) to 50% (A)" in finding.reason
    assert "2 moves makes that 25% to 25%" in finding.reason
    assert audited(snapshot, {"goal": "consolidate"}).findings == ()


def test_the_suggested_policy_fixes_the_finding():
    servers = [server("big", "A", 12), *crowd(3, "C"), *crowd(3, "D")]
    snapshot = cloud("ABCD", servers, aggregates=RACKS)
    (finding,) = (each for each in audited(snapshot).findings if each.code == "failover_domain")
    plan = plan_for(snapshot, **json.loads(shlex.split(finding.command)[-1])["evenkeel_policy"])
    assert (plan.before.violations, plan.after.violations) == (1, 0)


def test_capacity_heeds_zones_filters_and_shared_pools():
    flavors = [
        SMALL,
        {"id": "tall", "resources": {"VCPU": 1, "MEMORY_MB": 30720}},
        {"id": "ssd", "resources": SMALL["resources"], "extra_specs": {"trait:CUSTOM_SSD": "required"}},
        {"id": "wide", "resources": {**SMALL["resources"], "DISK_GB": 40}},
    ]
    hosts = [
        host("A", zone="z1", traits=["CUSTOM_SSD"]),
        host("B", zone="z1"),
        host("C", zone="z1", enabled=False),
        host("D", zone="z2"),
    ]
    pools = [{"name": "ceph", "hosts": list("ABC"), "inventory": {"total": 100}}]
    rows = audited(cloud(hosts, crowd(2, flavor="small"), flavors=flavors, shared_pools=pools)).capacity
    assert {(row.zone, row.flavor): (row.servers, row.more, row.runs_out) for row in rows} == {
        ("z1", "small"): (2, 14, "VCPU"),
        ("z1", "tall"): (0, 3, "MEMORY_MB"),
        ("z1", "ssd"): (0, 6, "VCPU"),
        ("z1", "wide"): (0, 2, "DISK_GB"),
        ("z2", "small"): (0, 8, "VCPU"),
        ("z2", "tall"): (0, 2, "MEMORY_MB"),
        ("z2", "ssd"): (0, 0, None),
        ("z2", "wide"): (0, 0, None),
    }


@pytest.mark.parametrize("lost", ["zone:z1", "rack-1", "aggregate:rack-1", ["A", "B"]])
def test_a_crash_names_the_servers_that_could_not_restart(lost):
    hosts = [host("A", zone="z1"), host("B", zone="z1"), host("C", zone="z2")]
    servers = [server("tied", "A", pinned_zone="z1"), server("free", "B", unpinned=True)]
    crashed = edited(cloud(hosts, servers, aggregates=racks("AB")), read_changes({"crash": lost}))
    assert [each.server_ids for each in audited(crashed).findings if each.code == "cannot_restart"] == [("tied",)]


def test_a_plan_does_not_call_a_cloud_sound_while_a_host_is_down():
    plan = plan_for(one(host("A", up=False), "B"), goal="repair")
    assert plan.why_empty.reason.startswith(plan.warnings[0])
    assert "hosts that are down: A" in plan.warnings[0]


def test_many_findings_of_a_kind_are_joined_and_still_counted():
    found = audited(cloud([host("A", 64, 256), host("B", 64, 256)], crowd(25, status="ERROR")))
    errors = [each for each in found.findings if each.code == "server_error"]
    assert (len(errors), found.count("warning"), len(errors[-1].server_ids)) == (21, 25, 5)


@pytest.mark.parametrize("seed", range(12))
def test_any_cloud_and_goal_give_findings_in_order(seed):
    snapshot, policy = random_cloud(seed, 7, 30)
    goal = ("balance", "repair", "consolidate", "maintenance")[seed % 4]
    found = audit(with_nova_rules(snapshot, seed), replace(policy, goal=goal)).findings
    ranks = [SEVERITIES.index(each.severity) for each in found]
    assert found
    assert ranks == sorted(ranks)


@pytest.mark.parametrize(
    ("others", "policy", "remedy", "freed"),
    [
        ([host("B", 1, 1), host("C", enabled=False)], {}, "enable C", None),
        (
            [host("B", 16, 2), host("C", 16, 6)],
            {"headroom_mb": 3072},
            "lower headroom_mb to 2048",
            {"headroom_mb": 2048},
        ),
        ([host("B", 1), "C"], {"scope": {"hosts": "[AB]"}}, "add a host that Nova's rules allow", None),
        (
            [host("B", 1), "C"],
            {"rules": [{"servers": "web", "avoid": "C"}]},
            "a weight under rules",
            {"rules": [{"servers": "web", "avoid": "C", "weight": 1}]},
        ),
    ],
)
def test_a_stuck_server_has_its_nearest_host_and_the_change_that_frees_it(others, policy, remedy, freed):
    snapshot = one("A", *others)
    (stuck,) = (
        each for each in plan_for(snapshot, goal="drain", drain="A", **policy).unresolved if each.code == "drain"
    )
    assert remedy in stuck.remedy
    assert f"The nearest is {stuck.nearest_host}, but" in stuck.reason
    if freed:
        assert [move.target for move in plan_for(snapshot, goal="drain", drain="A", **freed).moves] == [
            stuck.nearest_host
        ]


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_suggested_plan_keeps_the_operators_policy_and_zones(tmp_path, is_saved):
    (file := tmp_path / "my policy.json").write_text(json.dumps(APART))
    hosts = [host(name, zone="z1") for name in "AB"]
    snapshot = {"hosts": hosts, "servers": [server("web-1", "A"), server("web-2", "A"), *crowd(6, "B")]}
    policy = {"policy_file": str(file)} if is_saved else {"policy": APART}
    found = call("placement_audit", snapshot=snapshot, zones=["z1"], **policy)["findings"]
    given = {each["code"]: json.loads(shlex.split(each["command"])[-1]) for each in found}
    expected = {"evenkeel_policy_file": str(file) if is_saved else "YOUR-POLICY.yml", "evenkeel_zones": ["z1"]}
    assert given["never_with"] == given["failover"] == expected
    assert given["cannot_drain"] == expected | {"evenkeel_drain_hosts": "A"}


@pytest.mark.parametrize(("policy", "remedy"), [({}, "Set 'failover: true'"), ({"failover": True}, "Make a plan")])
def test_only_a_policy_without_failover_is_told_to_set_it(policy, remedy):
    (finding,) = (each for each in audited(one("A", host("B", 1)), policy).findings if each.code == "failover")
    assert finding.remedy.startswith(remedy)


def test_the_loss_of_a_zone_names_the_servers():
    (finding,) = (each for each in audited(one(*ZONED)).findings if each.code == "failover_zone")
    assert "could not restart elsewhere: web." in finding.reason
