"""A plan passes between jobs that share no disk."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.packed import pack_plan, unpack_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import CloudIdentity

from tests.awx_job import application_credential, openstack_credential, run_job
from tools.lab import Server

NAME = "{{ 7*7 }}"
UNANSWERED = dict.fromkeys(
    ("evenkeel_region", "evenkeel_zones", "evenkeel_policy_file", "rebalance_max_moves", "migrate_max_parallel"), ""
)
STALE = {"evenkeel-output/plan.json": {"moves": []}}


def new_application_credential(lab):
    user = lab.keystone.get("/users", name="admin")["users"][0]["id"]
    body = {"application_credential": {"name": uuid.uuid4().hex}}
    made = lab.keystone.post(f"/users/{user}/application_credentials", body)["application_credential"]
    return application_credential(auth_url=lab.auth()["auth_url"], id=made["id"], secret=made["secret"])


def test_plan_refusals_and_apply(empty_lab, tmp_path):
    lab = empty_lab
    lab.seed([Server(NAME, "cmp01", vcpus=16), Server("pinned", "cmp01", vcpus=16)])
    answers = UNANSWERED | {"evenkeel_policy": "exclude:\r\n  names: pinned", "migrate_poll_interval": "0.3"}
    credential = new_application_credential(lab)

    def apply(folder, artifacts):
        return run_job(tmp_path / folder, "apply", answers | artifacts, credential, STALE)

    planned = run_job(tmp_path / "plan", "plan", answers, openstack_credential(lab.auth(), tmp_path))
    assert planned.rc == 0, planned.output
    assert planned.artifacts["evenkeel_plan_digest"]["moves"] == 1
    assert "{{" not in json.dumps(planned.artifacts)
    plan = unpack_plan(planned.artifacts["evenkeel_packed_plan"])

    for code, change in (
        ("plan_too_old", {"created_at": datetime.now(UTC) - timedelta(hours=25)}),
        ("other_cloud", {"cloud": CloudIdentity(id="elsewhere", name="devstack")}),
    ):
        refused = apply(code, {"evenkeel_packed_plan": pack_plan(replace(plan, **change))})
        assert (refused.rc, refused.artifacts["evenkeel_result"]["problems"]) == (2, {code: 1}), refused.output
    assert lab.migrations() == []

    # A part of an estate takes its own plan from the merged artifacts.
    merged = {"evenkeel_packed_plan_a": planned.artifacts["evenkeel_packed_plan"], "evenkeel_packed_plan_b": "other"}
    applied = apply("apply", planned.artifacts | merged | {"evenkeel_part": "a", "evenkeel_region": plan.cloud.region})
    assert applied.rc == 0, applied.output
    assert applied.artifacts["evenkeel_result_a"]["outcomes"] == {"completed": 1}
    assert lab.server_hosts()[NAME] == plan.moves[0].target
    assert f"{plan.moves[0].target}  {NAME}" in applied.output
    assert credential["OS_APPLICATION_CREDENTIAL_SECRET"] not in applied.output


def test_the_region_reaches_the_cloud(lab, playbook):
    run = playbook("plan", extra_vars={"evenkeel_region": "Nowhere", "evenkeel_cloud": {"auth": lab.auth()}})
    assert (run.rc, "no compute API in 'Nowhere'" in run.output) == (2, True), run.output


def test_a_plan_file_never_stands_in_for_a_missing_artifact(tmp_path):
    job = run_job(tmp_path, "apply", {"evenkeel_plan_file": "evenkeel-output/plan.json"}, files=STALE)
    assert (job.rc, "the artifact evenkeel_packed_plan is missing" in job.output) == (2, True), job.output


def test_nor_does_it_for_the_collection_s_playbook_in_a_workflow(playbook):
    run = playbook("apply", extra_vars={"awx_workflow_job_id": 7})
    assert (run.rc, "the artifact evenkeel_packed_plan is missing" in run.output) == (2, True), run.output


def test_a_part_plans_for_its_zones_under_its_own_names_and_prints_little(tmp_path):
    zones = {"a1": "zone a", "a2": "zone a", "b1": "b", "b2": "b"}
    snapshot = {
        "hosts": [{"name": name, "zone": zone, "vcpus": 900, "memory_mb": 10**6} for name, zone in zones.items()],
        "servers": [
            {"id": f"{host}-{number}", "name": NAME, "host": host, "vcpus": 2, "memory_mb": 1024}
            for host in ("a1", "b1")
            for number in range(200)
        ],
    }
    variables = {"evenkeel_snapshot_file": "cloud.json", "evenkeel_zones": "zone a, ", "evenkeel_part": "az-a"}
    variables |= {"evenkeel_policy": "goal: drain\ndrain: a1"}
    job = run_job(tmp_path, "plan", variables, files={"cloud.json": snapshot})

    assert (job.rc, sorted(job.artifacts)) == (0, ["evenkeel_packed_plan_az_a", "evenkeel_plan_digest_az_a"]), (
        job.output
    )
    plan = unpack_plan(job.artifacts["evenkeel_packed_plan_az_a"])
    assert (plan.policy.scope.zones, len(plan.moves), plan.moves[0].server_name) == (("zone a",), 200, NAME)
    assert len(job.output) < 6000


@pytest.mark.parametrize(("answer", "zones"), [("0", ("0",)), (["01", "no"], ("01", "no"))])
def test_answers_that_look_like_numbers_stay_as_they_were_typed(tmp_path, answer, zones):
    hosts = [{"name": f"h{zone}", "zone": zone, "vcpus": 1, "memory_mb": 1} for zone in ("0", "01", "1", "no")]
    hosts.append(hosts[0] | {"name": "010", "zone": zones[0]})
    files = {"cloud.json": {"hosts": hosts, "servers": []}, "0": {"headroom_mb": 7}}
    typed = {"rebalance_max_moves": "010", "evenkeel_drain_hosts": "010", "evenkeel_policy_file": "0"}
    variables = (
        UNANSWERED | typed | {"evenkeel_zones": answer, "evenkeel_part": "null", "evenkeel_snapshot_file": "cloud.json"}
    )
    job = run_job(tmp_path, "plan", variables, files=files)
    assert job.rc == 0, job.output
    policy = unpack_plan(job.artifacts["evenkeel_packed_plan_null"]).policy
    assert (policy.scope.zones, policy.max_moves, policy.drain, policy.headroom_mb) == (zones, 10, ("010",), 7)


def test_a_zone_given_as_the_number_0_is_not_the_whole_region(playbook, tmp_path):
    hosts = [{"name": "A", "zone": "az1", "vcpus": 1, "memory_mb": 1}]
    (tmp_path / "cloud.json").write_text(json.dumps({"hosts": hosts, "servers": []}))
    run = playbook("plan", extra_vars={"evenkeel_snapshot_file": "cloud.json", "evenkeel_zones": 0})
    assert (run.rc, "no host is in '0'" in run.output) == (2, True), run.output


def test_a_job_with_a_limit_fails(tmp_path):
    job = run_job(tmp_path, "drain", {"evenkeel_drain_hosts": "cmp01"}, flags="--limit rack1")
    assert (job.rc != 0, "in AWX, Limit" in job.output) == (True, True), job.output
