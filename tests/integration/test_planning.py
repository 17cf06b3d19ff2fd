"""migration_plan and plan_check through ansible-playbook, with no cloud. Each run holds many tasks, to save time."""

import json

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data

from tests.ansible_run import Playbook
from tests.clouds import RULES, host, random_cloud, server

TEMPLATE_NAME = "{{ 7*7 }}"
SNAPSHOT = {
    "hosts": [host("cmp01"), host("cmp02"), host("cmp03"), host("tiny", gib=1, enabled=False)],
    "servers": [server(name, "cmp01") for name in ("db-1", "db-2", "web-1", "web-2", "web-3", "web-4")],
}
POLICY = {"affinity": {"db-.*": {"never_with": "db-.*"}}}
MOVE = {"server_id": "db-1", "source": "cmp01", "target": "cmp02"}


def plan(keywords=(), **options):
    return _task("migration_plan", keywords, options)


def check(keywords=(), **options):
    return _task("plan_check", keywords, options)


def _task(module, keywords, options):
    snapshot = {} if "snapshot_file" in options else {"snapshot": SNAPSHOT}
    return {f"evenkeel.cloud.{module}": snapshot | options, "ignore_errors": True, **dict(keywords)}


def run_all(folder, tasks):
    run = Playbook(folder)([{"name": name, **task} for name, task in tasks.items()])
    assert run.rc == 0, run.output
    return run


def without(folder, *libraries):
    """Task keywords under which the module's Python cannot import the libraries."""
    site = folder / f"without-{libraries[0]}"
    site.mkdir()
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({libraries!r}))\n")
    return {"environment": {"PYTHONPATH": str(site)}}


def plan_of(run, name):
    assert run.task(name).status == "ok", run.task(name).result
    return run.task(name).result["ansible_facts"]["evenkeel_plan"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("planning")


@pytest.fixture(scope="module")
def good(folder):
    (folder / "cloud.json").write_text(json.dumps(SNAPSHOT))
    (folder / "policy.yml").write_text(yaml.safe_dump(POLICY))
    named = [server(f"s{number}", "cmp01") | {"name": TEMPLATE_NAME} for number in range(2)]
    (folder / "template.json").write_text(json.dumps(SNAPSHOT | {"servers": named}))
    no_sdk = without(folder, "openstack", "keystoneauth1")
    show = {"ansible.builtin.debug": {"msg": "{{ ansible_facts.evenkeel_plan.moves[0].server_name }}"}}
    tasks = {
        "inline": plan({"diff": True}, policy=POLICY, seed=7, dest="plan.json"),
        "files": plan(no_sdk, snapshot_file="cloud.json", policy_file="policy.yml", seed=7),
        "check fact": check(plan="{{ ansible_facts.evenkeel_plan }}"),
        "check file": check(no_sdk | {"check_mode": True}, snapshot_file="cloud.json", plan_file="plan.json"),
        "unsafe": check(plan={"moves": [MOVE, MOVE | {"server_id": "db-2", "target": "tiny"}]}),
        "check mode": plan({"check_mode": True}, policy=POLICY, seed=7, dest="unwritten.json"),
        "settled": plan(policy={"goal": "repair", "affinity": {"db": {"never_with": "db"}}}),
        "option over policy": plan(policy=POLICY | {"max_moves": 3}, max_moves=0),
        "policy over default": plan(policy={"max_moves": 2}, default_max_moves=1),
        "default": plan(default_max_moves=1),
        "drain over default": plan(policy={"drain": ["cmp01"]}, default_max_moves=1),
        "template": plan(snapshot_file="template.json"),
        "show template": show,
        "check template": check(snapshot_file="template.json", plan="{{ ansible_facts.evenkeel_plan }}"),
    }
    return run_all(folder, tasks)


def test_the_plan_mends_and_balances_and_is_saved(good, folder):
    made = plan_of(good, "inline")
    assert (made["before"]["violations"], made["after"]["violations"], made["after"]["vcpu_deviation"]) == (1, 0, 0)
    assert len(made["moves"]) == 4
    assert good.task("inline").changed
    assert json.loads((folder / "plan.json").read_text()) == made


def test_the_same_seed_gives_the_same_plan_from_files_and_without_openstacksdk(good):
    assert plan_of(good, "files") == plan_of(good, "inline")


def test_diff_shows_each_host_before_and_after(good):
    assert "-  6 servers, 12/16 vCPUs" in good.output
    assert "+  2 servers, 4/16 vCPUs" in good.output
    assert "diff" not in good.task("files").result


def test_check_mode_plans_and_writes_nothing(good, folder):
    assert plan_of(good, "check mode") == plan_of(good, "inline")
    assert not (folder / "unwritten.json").exists()


@pytest.mark.parametrize("name", ["check fact", "check file", "check template"])
def test_plan_check_accepts_the_plan(good, name):
    assert (good.task(name).result.get("safe"), good.task(name).changed) == (True, False), good.task(name).result


def test_plan_check_fails_and_names_the_unsafe_step(good):
    task = good.task("unsafe")
    assert (task.status, task.result["safe"]) == ("failed", False)
    assert {(each["step"], each["code"]) for each in task.result["problems"]} == {
        (2, "target_disabled"),
        (2, "host_too_small"),
        (2, "no_room_memory"),
    }


def test_nothing_to_do_is_no_change_and_an_idle_rule_is_a_warning(good):
    assert (plan_of(good, "settled")["moves"], good.task("settled").changed) == ([], False)
    assert "The rule 'db never_with db' does nothing" in good.output


@pytest.mark.parametrize(
    ("name", "moves"),
    [("option over policy", 0), ("policy over default", 2), ("default", 1), ("drain over default", 6)],
)
def test_which_cap_on_moves_applies(good, name, moves):
    assert len(plan_of(good, name)["moves"]) == moves


def test_what_the_cap_leaves_is_unresolved(good):
    (left,) = plan_of(good, "option over policy")["unresolved"]
    assert (left["code"], left["cause"]) == ("never_with", "max_moves")


def test_a_name_is_never_a_template(good):
    assert good.task("show template").result["msg"] == TEMPLATE_NAME


CLASSIC = {
    "generations": 15,
    "population": 40,
    "first_population": "random",
    "selection": "tournament",
    "crossover": "uniform",
    "mutation": "adaptive",
}


@pytest.fixture(scope="module")
def searches(folder):
    for name, size in {"large": (300, 600), "medium": (10, 60)}.items():
        (folder / f"{name}.json").write_text(json.dumps(to_data(random_cloud(2, *size, fill=0.6)[0])))
    large = {"snapshot_file": "large.json", "policy": {"affinity": RULES}, "max_moves": 60, "effort": 0.05}
    medium = {"snapshot_file": "medium.json", "policy": {"affinity": RULES}}
    tasks = {
        "classic": plan(policy=POLICY, algorithm="classic", **CLASSIC),
        "check classic": check(plan="{{ ansible_facts.evenkeel_plan }}"),
        "classic option alone": plan(generations=3),
        "no effort": plan(**medium, effort=0),
        "full effort": plan(**medium),
        "no time": plan(**medium, time_limit=0),
        "one worker": plan(**large, workers=1),
        "two workers": plan(**large, workers=2),
        "check large": check(snapshot_file="large.json", plan="{{ ansible_facts.evenkeel_plan }}"),
    }
    return run_all(folder, tasks)


def test_the_classic_algorithm_takes_its_options(searches):
    made = plan_of(searches, "classic")
    assert (made["policy"]["algorithm"], made["policy"]["classic"]) == ("classic", CLASSIC)
    assert made["policy"]["costs"] == {"vcpu_balance": 1000, "moves": 1}
    assert (made["search"]["generations"], made["after"]["violations"]) == (15, 0)
    assert searches.task("check classic").result["safe"]
    assert "generations: only the classic algorithm" in searches.task("classic option alone").result["msg"]


def test_effort_sets_how_long_the_search_goes_on(searches):
    least, full = (plan_of(searches, name) for name in ("no effort", "full effort"))
    assert least["moves"]
    assert least["search"]["generations"] == 0 < full["search"]["generations"]


def test_a_time_limit_that_is_reached_is_a_warning(searches):
    assert plan_of(searches, "no time")["search"]["stopped_by"] == "time_limit"
    assert "The search reached its time_limit" in searches.output


def test_the_plan_does_not_depend_on_the_workers(searches):
    made = plan_of(searches, "two workers")
    assert made == plan_of(searches, "one worker")
    assert made["search"]["generations"] > 0
    assert searches.task("check large").result["safe"]


BAD_FILES = {
    "cut.json": json.dumps(SNAPSHOT)[:100],
    "tabs.yml": "drain:\n\t- cmp01\n",
    "no-target.json": json.dumps({"moves": [MOVE | {"target": None}]}),
}
MISTAKES = {
    "cut snapshot": (plan(snapshot_file="cut.json"), "cut.json: line "),
    "absent snapshot": (plan(snapshot_file="absent.json"), "absent.json: cannot be read"),
    "unknown host": (
        plan(snapshot=SNAPSHOT | {"servers": [server("a", "tinny")]}),
        "snapshot: servers[0].host: 'tinny' is not among the hosts. Did you mean 'tiny'?",
    ),
    "malformed policy": (plan(policy_file="tabs.yml"), "tabs.yml: line 2: is indented with a tab"),
    "bad pattern": (plan(policy={"affinity": {"db-(": {"never_with": "db"}}}), "'db-(' is not a regular expression"),
    "unknown key": (plan(policy={"afinity": {}}), "policy: unknown key 'afinity'. Did you mean 'affinity'?"),
    "unknown drain": (plan(policy={"drain": ["tinny"]}), "drain: 'tinny' is no host, hypervisor"),
    "negative seed": (plan(seed=-1), "seed: expected a number from 0 up"),
    "dest in no folder": (plan(dest="absent/plan.json"), "does not exist. Create it first."),
    "dest is a folder": (plan(dest="."), "is a folder. Name a file."),
    "malformed plan": (check(plan_file="no-target.json"), "no-target.json: moves[0]: the key 'target' is missing"),
    "unknown kind": (check(plan={"moves": [MOVE | {"kind": "warm"}]}), "moves[0].kind: 'warm' is not supported"),
}
PACKAGES = {"numpy": "numpy", "pygad": "pygad", "yaml": "pyyaml"}


@pytest.fixture(scope="module")
def bad(folder):
    for name, text in BAD_FILES.items():
        (folder / name).write_text(text)
    missing = {library: plan(without(folder, library)) for library in PACKAGES}
    return run_all(folder, {name: task for name, (task, _) in MISTAKES.items()} | missing)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_a_clear_message(bad, name):
    assert bad.task(name).status == "failed"
    assert MISTAKES[name][1] in bad.task(name).result["msg"]
    assert "module_stderr" not in bad.task(name).result  # as a crash has


@pytest.mark.parametrize("library", PACKAGES)
def test_a_missing_library_is_named(bad, library):
    assert bad.task(library).status == "failed"
    assert f"pip install {PACKAGES[library]}" in bad.task(library).result["msg"]
