"""The changes in docs/development/extending.md work, and need no others."""

import ast
import json
import re
import shutil

import pytest

from tests.ansible_run import Playbook
from tests.clouds import host, server
from tools.programs import ROOT

SOURCE = "plugins/module_utils"


def apply_change(folder, diff):
    (_, path), *lines = (diff.splitlines()[0].split(), *diff.splitlines()[1:])
    file = folder / SOURCE / path
    old, new = ("".join(f"{line[1:]}\n" for line in lines if line[:1] in signs) for signs in (" -", " +"))
    text = file.read_text() if old else ""
    assert text.count(old) == 1, f"{path} no longer has the lines that the page shows"
    file.write_text(text.replace(old, new))


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    copy = folder / "ansible_collections/evenkeel/cloud"
    for part in ("plugins", "meta"):
        shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    for diff in re.findall(r"(?ms)^```diff\n(.*?)^```", (ROOT / "docs/development/extending.md").read_text()):
        apply_change(copy, diff)
    gpu = {"traits": ["CUSTOM_GPU"]}
    snapshot = {
        "hosts": [
            host("A", enabled=False, **gpu),
            host("B", traits=["CUSTOM_OLD"]),
            host("C"),
            host("G", gib=9, **gpu),
        ],
        "servers": [server("plain", "A"), server("tagged", "A", tags=["gpu"]), server("old", "B"), server("g", "G")],
    }
    policies = {
        "filter": {"goal": "drain", "drain": ["A"], "filters": ["gpu_tag"]},
        "cost": {"costs": {"old_hardware": 10, "moves": 1}},
        "goal": {"goal": "leave_disabled"},
    }
    tasks = [
        {"evenkeel.cloud.migration_plan": {"snapshot": snapshot, "policy": policy, "dest": folder / name}}
        for name, policy in policies.items()
    ]
    run = Playbook(folder)(tasks, env={"ANSIBLE_COLLECTIONS_PATH": str(folder)})
    assert run.rc == 0, run.output
    return {name: json.loads((folder / name).read_text()) for name in policies}


def test_a_filter_on_tags_tells_like_servers_apart(plans):
    targets = {move["server_id"]: move["target"] for move in plans["filter"]["moves"]}
    assert targets["tagged"] == "G"
    assert targets["plain"] in ("B", "C")


def test_a_cost_moves_servers_and_is_reported(plans):
    assert [move["reason"] for move in plans["cost"]["moves"]] == ["lowers the cost 'old_hardware'"]
    assert {"name": "old_hardware", "factor": 10, "before": 2, "after": 0} in plans["cost"]["costs"]


def test_a_goal_plans_and_explains(plans):
    assert [move["reason"] for move in plans["goal"]["moves"]] == ["empties A"] * 2
    assert plans["goal"]["emptied_hosts"] == ["A"]


def test_only_the_goals_and_the_model_branch_on_the_goal():
    readers = {
        str(file.relative_to(ROOT / SOURCE))
        for file in (ROOT / SOURCE).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Attribute) and node.attr == "goal"
    }
    prints_it = "_report/html/page.py"
    assert readers == {"_model/policy.py", "_planning/goals/registry.py", prints_it}
