"""What awx/ would create holds together. No AWX runs: stand-ins for awx.awx's modules record their arguments."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.ansible_run import BIN, TIMEOUT_SECONDS, Playbook
from tests.awx_job import AWX, application_credential

CHECKOUT = AWX.parent
RECORDER = """
import json, os
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(os.environ["AWX_CALLS"], "a") as file:
            print(json.dumps([self._task.action.rpartition(".")[2], self._task.args]), file=file)
        return {}
"""
SETTINGS = {
    "evenkeel_awx_image": "evenkeel:test",
    "evenkeel_awx_project_url": "file:///project.git",
    "evenkeel_awx_application_credential": {"auth_url": "url", "id": "id", "secret": "secret"},
    "evenkeel_awx_vars": {"evenkeel_policy": {"exclude": {"names": r"db-\d"}}, "rebalance_max_moves": 0},
    "evenkeel_awx_parts": [
        {"name": "north", "vars": {"evenkeel_region": "North"}, "instance_groups": ["north"]},
        {"name": "az1", "vars": {"evenkeel_zones": ["az1"]}},
    ],
}
# An option, and the modules whose objects it can name.
REFERENCES = {
    "credential_type": ["credential_type"],
    "credentials": ["credential"],
    "execution_environment": ["execution_environment"],
    "inventory": ["inventory"],
    "project": ["project"],
    "unified_job_template": ["job_template", "workflow_job_template"],
    "workflow_job_template": ["workflow_job_template"],
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("setup")
    actions = folder / "ansible_collections/awx/awx/plugins/action"
    actions.mkdir(parents=True)
    for name in set(re.findall(r"awx\.awx\.(\w+):", "".join(map(Path.read_text, AWX.rglob("*.yml"))))):
        (actions / f"{name}.py").write_text(RECORDER)
    env = {"ANSIBLE_COLLECTIONS_PATH": str(folder), "AWX_CALLS": str(folder / "calls")}

    class Setup(Playbook):
        def _locate(self, playbook):
            return str(AWX / playbook)

    run = Setup(folder)("setup.yml", extra_vars=SETTINGS, env=env)
    assert run.rc == 0, run.output
    return [json.loads(line) for line in (folder / "calls").read_text().splitlines()]


def made(calls, module):
    return {each.get("name") or each["identifier"]: each for name, each in calls if name == module}


def nodes_of(calls, workflow):
    return {
        each["identifier"]: each
        for name, each in calls
        if name == "workflow_job_template_node" and each["workflow_job_template"] == workflow
    }


def variables_of(playbook):
    """Those that a project's playbook reads, itself or through its roles."""
    (play,) = yaml.safe_load((CHECKOUT / playbook).read_text())
    name = play["ansible.builtin.import_playbook"].removeprefix("evenkeel.cloud.")
    text = (CHECKOUT / f"playbooks/{name}.yml").read_text()
    found = set(re.findall(r"(?<![a-z])(evenkeel_\w+)", text))
    roles = {"plan": ["rebalance"], "apply": ["migrate"], "rebalance": ["rebalance", "migrate"], "undrain": ["drain"]}
    for role in roles.get(name, ["drain", "migrate"]):
        found |= set(yaml.safe_load((CHECKOUT / f"roles/{role}/defaults/main.yml").read_text()))
    return found


def questions(template):
    return {each["variable"]: each for each in template.get("survey_spec", {}).get("spec", [])}


def test_everything_is_created_before_it_is_named(calls):
    for index, (_, given) in enumerate(calls):
        earlier = calls[:index]
        for option in REFERENCES.keys() & given.keys():
            names = given[option] if isinstance(given[option], list) else [given[option]]
            assert set(names) <= {name for module in REFERENCES[option] for name in made(earlier, module)}, given
        for node in given.get("success_nodes", []) + given.get("always_nodes", []):
            assert node in nodes_of(earlier, given["workflow_job_template"]), given


def test_surveys_ask_only_what_the_playbooks_take(calls):
    templates = made(calls, "job_template")
    takes = {name: variables_of(each["playbook"]) for name, each in templates.items()}
    for name, template in templates.items():
        assert questions(template).keys() <= takes[name]
    workflow = made(calls, "workflow_job_template")["Evenkeel plan, approve, apply"]
    assert questions(workflow).keys() <= takes["Evenkeel plan"] | takes["Evenkeel apply"]


def test_survey_defaults_are_text_and_keep_the_settings(calls):
    asked = questions(made(calls, "job_template")["Evenkeel rebalance"])
    defaults = {name: each["default"] for name, each in asked.items() if each["default"] != ""}
    assert yaml.safe_load(defaults.pop("evenkeel_policy")) == SETTINGS["evenkeel_awx_vars"]["evenkeel_policy"]
    assert defaults == {"rebalance_max_moves": "0"}


@pytest.mark.parametrize("workflow", ["Evenkeel plan, approve, apply", "Evenkeel estate plan, approve, apply"])
def test_only_an_approval_leads_to_an_apply(calls, workflow):
    nodes = nodes_of(calls, workflow)
    approval = nodes.pop("approve")
    assert (approval["approval_node"]["timeout"], "always_nodes" in approval) == (72000, False)
    assert sorted(approval["success_nodes"]) == sorted(name for name in nodes if name.startswith("apply"))
    for name, node in nodes.items():
        following = node.get("success_nodes", []) + node.get("always_nodes", [])
        assert following == (["approve"] if name.startswith("plan") else [])


def test_each_part_has_its_own_scope_artifacts_and_nodes(calls):
    nodes = nodes_of(calls, "Evenkeel estate plan, approve, apply") | nodes_of(calls, "Evenkeel estate rebalance")
    assert nodes["approve"]["all_parents_must_converge"]
    for step in ("plan", "apply", "rebalance"):
        node = nodes[f"{step}_north"]
        assert node["extra_data"] == {"evenkeel_region": "North", "evenkeel_part": "north"}
        assert node["instance_groups"] == ["north"]
        template = made(calls, "job_template")[node["unified_job_template"]]
        assert template["playbook"] == f"awx/playbooks/{step}.yml"
        assert all(template[f"ask_{each}_on_launch"] for each in ("credential", "instance_groups", "variables"))
        assert template["allow_simultaneous"]


def test_the_schedule_is_off(calls):
    assert made(calls, "schedule")["Evenkeel nightly"]["enabled"] is False


def test_the_credential_type_reaches_awx_with_its_templates(calls):
    (sent,) = made(calls, "credential_type").values()
    assert sent["injectors"] == yaml.safe_load((AWX / "config/credential_type.yml").read_text())["injectors"]
    env = application_credential(**{field["id"]: field["id"] for field in sent["inputs"]["fields"]})
    assert (env["OS_CACERT"], env["OS_INTERFACE"]) == ("ca.pem", "interface")


def test_ansible_builder_writes_a_context_that_holds_the_collection(tmp_path):
    done = subprocess.run(
        [BIN / "ansible-builder", "create", "--file", "awx/execution-environment.yml", "--context", tmp_path],
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (wanted,) = yaml.safe_load((tmp_path / "_build/requirements.yml").read_text())["collections"]
    for name in ("galaxy.yml", "meta/runtime.yml", "playbooks/plan.yml", "plugins/modules/live_migrate.py", "roles"):
        assert (tmp_path / "_build" / wanted["name"] / name).exists()
    assert (tmp_path / "_build/requirements.txt").read_text() == (CHECKOUT / "requirements.txt").read_text()
