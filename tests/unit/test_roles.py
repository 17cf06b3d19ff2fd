"""What the roles and playbooks promise each other and the operator, as far as that needs no cloud."""

import json
import re

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.load import LOAD_OPTIONS

from tools.programs import ROOT

ROLES = sorted(folder.name for folder in (ROOT / "roles").iterdir())
OWNERS = {**{f"roles/{role}": role for role in ROLES}, "playbooks": "evenkeel", "awx": "awx"}


@pytest.mark.parametrize("folder", OWNERS)
def test_private_variables_stay_with_their_owner(folder):
    text = "".join(file.read_text() for file in (ROOT / folder).rglob("*.yml"))
    assert set(re.findall(r"\b__([a-z]+)_", text)) == {OWNERS[folder]}


@pytest.mark.parametrize("role", ROLES)
def test_every_variable_of_a_role_is_documented_with_its_default(role):
    entries = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"].values()
    documented = {name: option.get("default") for entry in entries for name, option in entry["options"].items()}
    assert documented == yaml.safe_load((ROOT / f"roles/{role}/defaults/main.yml").read_text())


@pytest.mark.parametrize(("name", "option"), [("plan", "effort"), ("what_if", "workers")])
def test_effort_and_workers_reach_the_planner(playbook, name, option):
    unanswered = {
        "evenkeel_snapshot_file": ROOT / "examples/snapshot.yml",
        "evenkeel_effort": "",
        "evenkeel_workers": "",
    }
    run = playbook(name, extra_vars=unanswered | {f"evenkeel_{option}": "-1"})
    assert f"{option}: expected a number from 0 up" in run.task("role_step").result["msg"]


def test_a_surveys_answers_on_the_drain_reach_the_planner(playbook):
    snapshot = ROOT / "examples/snapshot.yml"
    answers = {"rebalance_drain_excluded": "yes", "rebalance_drain_nothing_else": ""}
    policy = {"drain": yaml.safe_load(snapshot.read_text())["hosts"][0]["name"], "drain_nothing_else": True}
    run = playbook("plan", extra_vars={"evenkeel_snapshot_file": snapshot, "evenkeel_policy": policy, **answers})
    planned = run.task("role_step").result["ansible_facts"]["evenkeel_plan"]["policy"]
    assert (planned["drain_excluded"], planned["drain_nothing_else"]) == (True, True)


def test_every_path_under_load_starts_from_the_current_folder(playbook, tmp_path):
    keys = [key for key, option in LOAD_OPTIONS["load"]["options"].items() if option["type"] == "path"]
    for key in keys:
        (tmp_path / key).touch()
    load = {"source": "file", **{key: key for key in keys}}
    run = playbook("map", extra_vars={"evenkeel_load": json.dumps(load)})
    # The files are checked first, and only then the credentials, of which there are none.
    assert "The credentials lack" in run.task("placement_facts").result["msg"]


@pytest.mark.parametrize(
    ("role", "variables"),
    [
        ("migrate", {"migrate_tasks_before_run": "report.yml"}),
        ("drain", {"drain_tasks_when_empty": "report.yml", "drain_hosts": "A", "drain_rolling": True}),
    ],
)
def test_a_relative_base_folder_starts_from_the_playbook(playbook, tmp_path, role, variables):
    """With a relative path, Ansible would look among the role's own task files first."""
    task = {"ansible.builtin.include_role": {"name": f"evenkeel.cloud.{role}"}}
    run = playbook([task], extra_vars=variables | {f"{role}_base_dir": "hooks"})
    assert f"There is no task file {tmp_path}/hooks/report.yml." in run.output
