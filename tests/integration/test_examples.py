"""The documentation renders, and its examples run."""

import json
import re
import subprocess
from pathlib import Path
from typing import get_args

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.plan_check import check_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import GoalName
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.presets import PRESETS
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.files import read_file
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort

from tests.ansible_run import BIN, TIMEOUT_SECONDS
from tools.lab import Server

CHECKOUT = Path(__file__).parents[2]
MODULES = {path.stem: path.read_text() for path in sorted(CHECKOUT.glob("plugins/modules/[a-z]*.py"))}
CLOUD_MODULES = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["action_groups"]["openstack"]
# These need a compute host or a cluster. tests/guests and tests/kubernetes run them.
ELSEWHERE = ("hypervisor_facts", "kubernetes_labels")
ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())


def run_examples(playbook, module, env=None):
    (examples,) = re.findall(r'^EXAMPLES = r"""(.*?)"""', MODULES[module], re.DOTALL | re.MULTILINE)
    run = playbook(yaml.safe_load(examples), env=env)
    assert run.rc == 0, run.output
    assert {task.status for task in run.tasks} == {"ok"}, run.output
    assert "VARIABLE IS NOT DEFINED" not in run.output
    assert run.task(module).action == f"evenkeel.cloud.{module}"


def code_blocks(page):
    return re.findall(r"^```(?:yaml|json)\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("module", [name for name in MODULES if name not in (*CLOUD_MODULES, *ELSEWHERE)])
def test_examples_that_need_no_cloud(playbook, module):
    run_examples(playbook, module)


@pytest.mark.parametrize("module", [name for name in CLOUD_MODULES if name not in ELSEWHERE])
def test_examples_that_need_a_cloud(empty_lab, playbook, module):
    empty_lab.seed([Server(f"web-{number}", "cmp01", vcpus=16) for number in range(2)])
    run_examples(playbook, module, empty_lab.env)


@pytest.mark.parametrize(("kind", "names"), [("module", list(MODULES)), ("role", ROLES)])
def test_ansible_doc_renders(tmp_path, kind, names):
    done = subprocess.run(
        [BIN / "ansible-doc", "--type", kind, *(f"evenkeel.cloud.{name}" for name in names)],
        cwd=tmp_path,
        env={"ANSIBLE_HOME": str(tmp_path), "ANSIBLE_NOCOLOR": "1", "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert (done.returncode, "[WARNING]" in done.stderr) == (0, False), done.stderr
    assert sorted(re.findall(r"^> \w+:? \*?evenkeel\.cloud\.(\w+)", done.stdout, re.MULTILINE)) == names


POLICY_PAGES = (
    "guide/consolidate",
    "guide/maintenance",
    "guide/make-space",
    "guide/plugins",
    "guide/rules",
    "reference/policies",
    "reference/presets",
)
POLICIES = [block for page in POLICY_PAGES for block in code_blocks(f"docs/{page}.md")]
POLICIES.append((CHECKOUT / "examples/nightly.yml").read_text())


@pytest.mark.parametrize("block", POLICIES, ids=lambda block: re.sub(r"\W+", "-", block)[:40])
def test_each_policy_in_the_manual_plans_moves_for_the_example_cloud(tmp_path, monkeypatch, block):
    monkeypatch.chdir(CHECKOUT / "examples")
    (tmp_path / "policy.yml").write_text(block)
    snapshot = read_snapshot(read_file("snapshot.yml") | {"history_hours": 168})
    plan = make_plan(snapshot, read_policy(read_file(str(tmp_path / "policy.yml"))), effort=Effort(0.2))
    assert plan.moves
    assert (plan.unresolved, check_plan(snapshot, plan).problems) == ((), ())
    assert not [warning for warning in plan.warnings if warning.startswith("The rule")]


def test_the_manual_has_an_example_of_each_goal_and_preset():
    policies = [yaml.safe_load(block) for block in POLICIES]
    assert {each.get("goal") for each in policies} >= set(get_args(GoalName))
    assert {each.get("preset") for each in policies} >= set(PRESETS)


def test_the_plan_in_the_manual_fits_its_snapshot():
    snapshot_text, plan_text = code_blocks("docs/reference/formats.md")
    snapshot, plan = read_snapshot(yaml.safe_load(snapshot_text)), read_plan(json.loads(plan_text))
    assert len(plan.moves) == 1
    assert check_plan(snapshot, plan).problems == ()
