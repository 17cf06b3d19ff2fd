"""What awx/ would create holds together. No AWX runs: a stand-in takes the calls to awx.awx."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.filter.plan_artifacts import plan_artifacts

from tests import awx_stand_in
from tests.ansible_run import Playbook
from tests.awx_job import AWX, application_credential
from tests.awx_stand_in import NODE, nodes_after, read_calls

CHECKOUT = AWX.parent
ESTATE = "Evenkeel estate plan, approve, apply"
# Each workflow with one approval, and the templates before and after it.
APPROVED = {
    "Evenkeel plan, approve, apply": ("Evenkeel plan", "Evenkeel apply"),
    "Evenkeel maintenance preview, approve, run": ("Evenkeel maintenance preview", "Evenkeel maintenance run"),
}
# What a setup with one more part left.
FORMER = [
    [NODE, {"workflow_job_template": ESTATE, "identifier": name}]
    for name in ("approve", "plan_north", "plan_gone", "apply_gone")
]
SETTINGS = {
    "evenkeel_awx_image": "evenkeel:test",
    "evenkeel_awx_project_url": "file:///project.git",
    "evenkeel_awx_application_credential": {"auth_url": "url", "id": "id", "secret": "secret"},
    "evenkeel_awx_kubernetes_credential": "Shop",
    "evenkeel_awx_vars": {
        "evenkeel_policy": {"exclude": {"names": r"db-\d"}},
        "rebalance_max_moves": 0,
        "evenkeel_zones": 0,
        "evenkeel_region": None,
    },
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
    "job_templates": ["job_template"],
    "project": ["project"],
    "teams": ["team"],
    "unified_job_template": ["job_template", "workflow_job_template"],
    "workflow_job_template": ["workflow_job_template"],
    "workflows": ["workflow_job_template"],
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("setup")
    for name in set(re.findall(r"awx\.awx\.(\w+)", "".join(map(Path.read_text, AWX.rglob("*.yml"))))):
        plugins = folder / "ansible_collections/awx/awx/plugins" / ("lookup" if name == "controller_api" else "action")
        plugins.mkdir(parents=True, exist_ok=True)
        shutil.copy(awx_stand_in.__file__, plugins / f"{name}.py")
    (folder / "calls").write_text("".join(f"{json.dumps(call)}\n" for call in FORMER))
    env = {"ANSIBLE_COLLECTIONS_PATH": str(folder), "AWX_CALLS": str(folder / "calls")}

    class Setup(Playbook):
        def locate(self, playbook):
            return str(AWX / playbook)

    run = Setup(folder)("setup.yml", extra_vars=SETTINGS, env=env)
    assert run.rc == 0, run.output
    return read_calls(folder / "calls")[len(FORMER) :]


def made(calls, module):
    return {each.get("name") or each["identifier"]: each for name, each in calls if name == module}


def nodes_of(calls, workflow):
    return nodes_after(FORMER + calls)[workflow]


def variables_of(playbook):
    """Those that a project's playbook reads, itself or through its roles."""
    (play,) = yaml.safe_load((CHECKOUT / playbook).read_text())
    name = play["ansible.builtin.import_playbook"].removeprefix("evenkeel.cloud.")
    text = (CHECKOUT / f"playbooks/{name}.yml").read_text()
    text += "".join((CHECKOUT / "playbooks" / each).read_text() for each in re.findall(r"_tasks: (tasks/\S+)", text))
    found = set(re.findall(r"(?<![a-z])(evenkeel_\w+)", text))
    roles = {"plan": ["rebalance"], "apply": ["migrate"], "rebalance": ["rebalance", "migrate"], "undrain": ["drain"]}
    roles["maintenance"] = ["maintenance", "migrate"]
    for role in roles.get(name, ["drain", "migrate"]):
        found |= set(yaml.safe_load((CHECKOUT / f"roles/{role}/defaults/main.yml").read_text()))
    return found


def questions(template, closed=False):
    """A closed one takes no answer."""
    spec = template.get("survey_spec", {}).get("spec", [])
    return {each["variable"]: each for each in spec if (each["max"] == 0) == closed}


def test_everything_is_created_before_it_is_named(calls):
    for index, (_, given) in enumerate(calls):
        earlier = calls[:index]
        for option in REFERENCES.keys() & given.keys():
            names = given[option] if isinstance(given[option], list) else [given[option]]
            names = set(names) - {SETTINGS["evenkeel_awx_kubernetes_credential"]}  # the operator creates it
            assert names <= {name for module in REFERENCES[option] for name in made(earlier, module)}, given


def test_surveys_ask_only_what_the_playbooks_take(calls):
    templates = made(calls, "job_template")
    takes = {name: variables_of(each["playbook"]) for name, each in templates.items()}
    for name, template in templates.items():
        assert questions(template).keys() <= takes[name]
    for name, (plan, apply) in APPROVED.items():
        assert questions(made(calls, "workflow_job_template")[name]).keys() <= takes[plan] | takes[apply]
        assert [nodes_of(calls, name)[step]["unified_job_template"] for step in ("plan", "apply")] == [plan, apply]


def test_survey_defaults_are_text_and_keep_the_settings(calls):
    asked = questions(made(calls, "job_template")["Evenkeel rebalance"])
    defaults = {name: each["default"] for name, each in asked.items() if each["default"] != ""}
    assert yaml.safe_load(defaults.pop("evenkeel_policy")) == SETTINGS["evenkeel_awx_vars"]["evenkeel_policy"]
    assert defaults == {"rebalance_max_moves": "0", "evenkeel_zones": "0"}


@pytest.mark.parametrize("workflow", [*APPROVED, ESTATE])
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


def test_only_the_nodes_of_a_former_part_are_removed(calls):
    """AWX denies a waiting approval when its node goes."""
    assert not any(given.get("destroy_current_nodes") for _, given in calls)
    assert [given["identifier"] for _, given in calls if given.get("state") == "absent"] == ["plan_gone", "apply_gone"]


def test_every_job_gets_the_kubernetes_credential(calls):
    given = [each["credentials"] for _, each in calls if each.get("credentials")]
    assert {"Shop" in each for each in given} == {True}


def test_a_secret_is_not_sent_again(calls):
    assert made(calls, "credential")["Evenkeel"]["update_secrets"] is False


def test_a_job_takes_the_policy_that_was_last_pushed(calls):
    project = made(calls, "project")["Evenkeel"]
    assert (project["scm_update_on_launch"], project["scm_update_cache_timeout"]) == (True, 0)


def test_the_teams_can_do_their_work_and_start_nothing_unapproved(calls):
    def held(team, role):
        grants = [
            given for name, given in calls if name == "role" and (given["teams"], given["role"]) == ([team], role)
        ]
        return {name for given in grants for name in given["workflows"] + given["job_templates"]}

    workflows, jobs = {*APPROVED, ESTATE}, {name for pair in APPROVED.values() for name in pair}
    parts = {"Evenkeel part plan", "Evenkeel part apply"}
    assert {given["role"] for name, given in calls if name == "role"} == {"approval", "execute", "read"}
    assert [held("Evenkeel approvers", role) for role in ("approval", "execute", "read")] == [
        workflows,
        set(),
        jobs | parts,
    ]
    assert [held("Evenkeel operators", role) for role in ("approval", "execute", "read")] == [
        set(),
        workflows | jobs | {"Evenkeel audit"},
        parts,
    ]
    assert not any(made(calls, "job_template")[name].get("ask_variables_on_launch") for name in jobs)


@pytest.mark.parametrize("workflow", APPROVED)
def test_an_operator_can_relaunch_an_apply_but_not_give_it_a_plan(calls, workflow):
    """AWX refuses the relaunch if the job has a variable that its template's survey lacks."""
    apply = made(calls, "job_template")[APPROVED[workflow][1]]
    answers = questions(made(calls, "workflow_job_template")[workflow])
    given = answers.keys() | plan_artifacts({"moves": []}).keys()
    assert questions(apply).keys() == {"evenkeel_region", "migrate_max_parallel"}
    assert questions(apply, closed=True).keys() == given - questions(apply).keys()


def test_awx_offers_only_playbooks_as_playbooks():
    """It takes any file outside a folder called tasks that has such a key on some line."""
    key = re.compile(r"^\s*-?\s*(hosts|(ansible\.builtin\.)?(include|import_playbook)):", re.MULTILINE)
    offered = {path for path in AWX.rglob("*.yml") if path.parent.name != "tasks" and key.search(path.read_text())}
    assert offered == {AWX / "setup.yml", *AWX.glob("playbooks/*.yml")}


def test_the_schedule_is_off(calls):
    assert made(calls, "schedule")["Evenkeel nightly"]["enabled"] is False


def test_the_credential_type_reaches_awx_with_its_templates(calls):
    (sent,) = made(calls, "credential_type").values()
    assert sent["injectors"] == yaml.safe_load((AWX / "config/credential_type.yml").read_text())["injectors"]
    env = application_credential(**{field["id"]: field["id"] for field in sent["inputs"]["fields"]})
    assert (env["OS_CACERT"], env["OS_INTERFACE"]) == ("ca.pem", "interface")
    audit = made(calls, "schedule")["Evenkeel daily audit"]
    assert (audit["unified_job_template"], audit["enabled"]) == ("Evenkeel audit", False)
