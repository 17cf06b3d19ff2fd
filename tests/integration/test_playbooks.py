"""The shipped playbooks, as an operator runs them."""

import json
import shutil
from pathlib import Path

import pytest

from tools.lab import Server

QUICK = {"migrate_poll_interval": "0.3"}
TEMPLATE_NAME = "{{ 7*7 }}"


def crowded_snapshot(servers, hosts):
    return {
        "hosts": [{"name": f"h{number}", "vcpus": 400, "memory_mb": 900_000} for number in range(hosts)],
        "servers": [
            {"id": f"s{n}", "name": f"s{n}", "host": "h0", "vcpus": 4, "memory_mb": 4096} for n in range(servers)
        ],
    }


def read(path):
    return json.loads(path.read_text())


def test_plan_needs_no_cloud_sets_no_cap_and_takes_paths_from_the_current_folder(playbook, tmp_path):
    (tmp_path / "cloud.json").write_text(json.dumps(crowded_snapshot(80, 4)))
    (tmp_path / "policy.yml").write_text("headroom_mb: 1024")
    files = {
        "evenkeel_snapshot_file": "cloud.json",
        "evenkeel_policy_file": "policy.yml",
        "evenkeel_output_dir": "out/a",
    }

    # A listed localhost would have Ansible look for a Python of its own, and here it would find none.
    no_discovery = {"ansible_interpreter_python_fallback": ["/nonexistent/python"]}
    run = playbook("plan", extra_vars=files | no_discovery, flags=["--diff", "--inventory", "localhost,"])

    assert run.rc == 0, run.output
    plan = read(tmp_path / "out/a/plan.json")
    assert len(plan["moves"]) > 50
    assert plan["policy"]["headroom_mb"] == 1024
    assert run.task("role_step").result["diff"]
    assert f"Saved as {tmp_path}/out/a/plan.json" in run.output


@pytest.mark.parametrize("hosts", ["h0, h1", '["h0", "h1"]'])
def test_plan_takes_hosts_to_empty_as_text(playbook, tmp_path, hosts):
    (tmp_path / "cloud.json").write_text(json.dumps(crowded_snapshot(3, 3)))
    run = playbook("plan", extra_vars={"evenkeel_snapshot_file": "cloud.json", "evenkeel_drain_hosts": hosts})
    assert run.rc == 0, run.output
    plan = read(tmp_path / "evenkeel-output/plan.json")
    assert (plan["policy"]["drain"], [move["target"] for move in plan["moves"]]) == (["h0", "h1"], ["h2"] * 3)


def test_plan_then_apply_with_a_clouds_file_in_the_current_folder(empty_lab, playbook, tmp_path):
    lab = empty_lab
    names = [TEMPLATE_NAME, "{{ 7*7 }}-2"]
    lab.seed([Server(name, "cmp01", vcpus=16) for name in names])
    shutil.copy(lab.env["OS_CLIENT_CONFIG_FILE"], tmp_path / "clouds.yaml")
    options = {"extra_vars": {"evenkeel_cloud": "lab", **QUICK}, "env": {"OS_CLIENT_CONFIG_FILE": ""}}
    result_file = tmp_path / "evenkeel-output/result.json"

    planned = playbook("plan", **options)
    checked = playbook("apply", flags=["--check", "--diff"], **options)
    assert (planned.rc, checked.rc, checked.changed) == (0, 0, True), planned.output + checked.output
    assert f"+ {TEMPLATE_NAME}" in checked.output
    assert (lab.migrations(), result_file.exists()) == ([], False)

    applied, again = playbook("apply", **options), playbook("apply", **options)
    assert (applied.rc, applied.changed, again.rc, again.changed) == (0, True, 0, False), applied.output + again.output
    (move,) = read(result_file)["moves"]
    assert (move["outcome"], lab.server_hosts()[move["server_name"]]) == ("completed", move["target"])
    assert len(lab.migrations()) == 1


def test_rebalance_keeps_names_as_text_and_secrets_to_itself(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed([Server(f"{TEMPLATE_NAME}-{number}", "cmp01", vcpus=16) for number in range(4)])
    auth = lab.auth()
    variables = {"evenkeel_cloud": {"auth": auth}, **QUICK}

    checked = playbook("rebalance", extra_vars=variables, flags=["--check"])
    assert (checked.rc, checked.changed) == (0, True), checked.output
    assert ("3 of 3 moves would be made" in checked.output, "achieved" in checked.output) == (True, False)
    assert checked.task("role_step").result["ansible_facts"]["evenkeel_plan"]["policy"]["max_moves"] == 50
    assert (lab.migrations(), list(tmp_path.iterdir())) == ([], [])

    run = playbook("rebalance", extra_vars={**variables, "rebalance_max_moves": "2"}, flags=["-vvv"])
    assert run.rc == 0, run.output
    result = read(tmp_path / "evenkeel-output/result.json")
    assert [(move["outcome"], move["server_name"][:-2]) for move in result["moves"]] == [
        ("completed", TEMPLATE_NAME)
    ] * 2
    assert result["after"]["vcpu_deviation"] < result["before"]["vcpu_deviation"]
    assert read(tmp_path / "evenkeel-output/plan.json")["moves"][0]["server_name"].startswith(TEMPLATE_NAME)
    files = "".join(map(Path.read_text, (tmp_path / "evenkeel-output").iterdir()))
    assert auth["password"] not in run.output + files
    assert '"49-' not in checked.output + run.output


@pytest.mark.parametrize(("name", "option"), [("rebalance", "workers"), ("drain", "effort")])
def test_effort_and_workers_reach_the_planner(empty_lab, playbook, name, option):
    run = playbook(name, extra_vars={"evenkeel_drain_hosts": "cmp01", f"evenkeel_{option}": -1}, env=empty_lab.env)
    assert f"{option}: expected a number from 0 up" in run.task("role_step").result["msg"]


@pytest.mark.parametrize(
    ("name", "variables", "words"),
    [
        ("apply", {}, "evenkeel-output/plan.json: cannot be read"),
        ("rebalance", {"evenkeel_snapshot_file": "cloud.json"}, "For a snapshot, run evenkeel.cloud.plan"),
        ("apply", {"migrate_tasks_after_run": "typo.yml"}, "There is no task file"),
        ("plan", {"evenkeel_snapshot_file": "cloud.json", "evenkeel_load": {"file": "load.json"}}, "not both"),
        ("plan", {"evenkeel_policy": "max_moves: 5", "evenkeel_policy_file": "policy.yml"}, "not both"),
        ("drain", {"evenkeel_drain_hosts": " , "}, "No host to drain is named"),
        ("drain", {"evenkeel_drain_hosts": "a", "drain_tasks_when_empty": "a.yml"}, "Set drain_rolling"),
        (
            "drain",
            {"evenkeel_drain_hosts": "a", "drain_tasks_when_up": "a.yml", "drain_rolling": "yes"},
            "no task file",
        ),
    ],
)
def test_a_mistake_gets_a_clear_message(playbook, name, variables, words):
    run = playbook(name, extra_vars=variables)
    assert (run.rc, words in run.output) == (2, True), run.output
