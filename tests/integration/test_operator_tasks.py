"""The operator's task files, the published summary, and planning again."""

import json
import re
from pathlib import Path

import yaml

from tests.integration.test_migrate import migrate, plan_of
from tests.pages import heading, hosts_after
from tools.lab import Server

GUIDE = Path(__file__).parents[2] / "docs/guide"
MANUAL = "".join((GUIDE / page).read_text() for page in ("migrating.md", "own-tasks.md"))
TEMPLATE_NAME = "{{ 7*7 }}"
SHOW_STATS = {"ANSIBLE_SHOW_CUSTOM_STATS": "1"}


def task_files(folder, **more_tasks):
    """Each prints its moves, in a task named after its moment."""
    variables = {"migrate_poll_interval": "0.3"}
    for moment in ("before_run", "before_batch", "after_batch", "after_run"):
        moves = "migrate_batch" if "batch" in moment else "migrate_result.moves"
        tasks = [{"name": moment, "ansible.builtin.debug": {"msg": f"{{{{ {moves} }}}}"}}, *more_tasks.get(moment, ())]
        (folder / f"{moment}.yml").write_text(yaml.safe_dump(tasks))
        variables[f"migrate_tasks_{moment}"] = f"{moment}.yml"
    return variables


def told(run):
    return [
        (task.name, [(move["server_name"], move["outcome"]) for move in task.result["msg"]])
        for task in run.tasks
        if task.name.startswith(("before_", "after_"))
    ]


def published(run):
    return json.loads(re.search(r"^\s*RUN: (.*)$", run.output, re.MULTILINE)[1])["evenkeel_result"]


def saved_plan(folder, plan):
    (folder / "plan.json").write_text(json.dumps(plan))
    return {"evenkeel_plan_file": "plan.json"}


def test_a_resumed_run_tells_of_earlier_moves_and_of_its_failure(empty_lab, playbook, tmp_path):
    lab = empty_lab
    servers = [
        Server("early", "cmp01"),
        Server(TEMPLATE_NAME, "cmp01"),
        Server("bad", "cmp01", migration_fails="check"),
    ]
    plan = plan_of(lab.seed(servers), *((server.name, "cmp01", "cmp02") for server in servers))
    lab.start_migration("early", "cmp02")
    lab.wait_for_migration("early", "completed")
    examples = re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
    settings, tasks, power_tasks = map(yaml.safe_load, examples)
    variables = settings | task_files(tmp_path, after_batch=tasks, after_run=power_tasks) | saved_plan(tmp_path, plan)
    variables |= {"migrate_batch_size": "1", "migrate_windows": [*settings["migrate_windows"], "00:00-24:00"]}

    run = playbook("apply", extra_vars=variables, env=lab.env | SHOW_STATS)

    done = [("early", "completed"), (TEMPLATE_NAME, "completed")]
    assert run.rc == 2, run.output
    assert told(run) == [
        ("before_run", []),
        ("before_batch", [(TEMPLATE_NAME, "not_started")]),
        ("after_batch", done),
        ("before_batch", [("bad", "not_started")]),
        ("after_batch", [("bad", "failed")]),
        ("after_run", [*done, ("bad", "failed")]),
    ], run.output
    assert f"{TEMPLATE_NAME} is on cmp02" in run.output
    digest = published(run)
    assert (digest["status"], digest["outcomes"]) == ("failed", {"completed": 2, "failed": 1})
    assert TEMPLATE_NAME not in json.dumps(digest)


def test_a_failed_task_moves_nothing_and_fails_even_a_finished_plan(empty_lab, playbook, tmp_path):
    lab = empty_lab
    plan = plan_of(lab.seed([Server("web", "cmp01")]), ("web", "cmp01", "cmp02"))
    fail = [{"ansible.builtin.fail": {}}]
    variables = task_files(tmp_path, before_batch=fail, after_run=fail) | saved_plan(tmp_path, plan)

    refused = playbook("apply", extra_vars=variables, env=lab.env)
    assert (refused.rc, refused.changed, lab.migrations()) == (2, False, []), refused.output
    assert told(refused)[-2:] == [(moment, [("web", "not_started")]) for moment in ("after_batch", "after_run")]

    lab.start_migration("web", "cmp02")
    lab.wait_for_migration("web", "completed")
    finished = playbook("apply", extra_vars=variables, env=lab.env | SHOW_STATS)
    assert told(finished)[1:] == [(moment, [("web", "completed")]) for moment in ("after_batch", "after_run")]
    assert (finished.rc, published(finished)["status"], published(finished)["stopped_by"]) == (2, "failed", "task")


def test_a_move_that_was_not_announced_never_reaches_nova(empty_lab, playbook):
    plan = plan_of(empty_lab.seed([Server("web", "cmp01")]), ("web", "cmp01", "cmp02"))
    run = playbook([migrate(plan, only_steps=[])], env=empty_lab.env)
    assert (run.task("live_migrate").result["moves"][0]["code"], empty_lab.migrations()) == ("request_refused", [])


def test_rebalance_plans_again_within_the_cap_and_still_fails(empty_lab, playbook, tmp_path):
    lab = empty_lab
    servers = [Server("bad", "cmp01", vcpus=32, migration_fails="check")]
    ids = lab.seed(servers + [Server(f"good-{number}", "cmp01", vcpus=8) for number in range(4)])
    output = tmp_path / "evenkeel-output"
    output.mkdir()
    (output / "result-replan-2.json").write_text('{\n "format": 1,\n "status": "complete"\n}\n')
    variables = {
        "rebalance_retries": "0",
        "rebalance_replans": "2",
        "rebalance_max_moves": "3",
        "migrate_poll_interval": "0.3",
    }
    variables |= {"migrate_priority": '{"size": {"vcpus": 1000}}', "rebalance_policy": {"max_moved_gib": 100}}

    run = playbook("rebalance", extra_vars=variables, env=lab.env | SHOW_STATS)

    assert run.rc == 2, run.output
    results = {path.name: json.loads(path.read_text())["status"] for path in output.glob("result*")}
    assert results == {"result.json": "failed", "result-replan-1.json": "complete"}, run.output
    page = (output / "report.html").read_text()
    assert (heading(page), hosts_after(page)) == ("Run failed: 2 of 3 moves completed", lab.server_hosts())
    assert heading((output / "report-replan-1.html").read_text()) == "A later round"
    policy = json.loads((output / "plan-replan-1.json").read_text())["policy"]
    assert (policy["max_moves"], policy["max_moved_gib"], policy["exclude"]["ids"]) == (2, 98, [ids["bad"]])
    assert (len(lab.migrations()), len(lab.migrations("bad"))) == (3, 1)
    assert (published(run)["status"], len(published(run)["earlier_rounds"])) == ("failed", 1)
    assert re.search(r"before +predicted +achieved", run.output)


def test_a_projects_limit_holds_over_all_rounds(empty_lab, playbook):
    lab = empty_lab
    servers = [Server("bad", "cmp01", vcpus=32, migration_fails="check")]
    lab.seed(servers + [Server(f"good-{number}", "cmp01", vcpus=8) for number in range(4)])
    variables = {"rebalance_retries": 0, "rebalance_replans": 1, "evenkeel_policy": {"max_moves_per_project": 3}}
    variables |= {"migrate_priority": {"size": {"vcpus": 1000}}, "migrate_poll_interval": 0.3}

    run = playbook("rebalance", extra_vars=variables, env=lab.env)

    assert (run.rc, len(lab.migrations("bad")), len(lab.migrations())) == (2, 1, 3), run.output


def test_rebalance_does_not_plan_again_after_harm(empty_lab, playbook):
    empty_lab.seed([Server(f"web-{number}", "cmp01", vcpus=16, migration_fails="crash") for number in range(3)])
    run = playbook("rebalance", extra_vars={"rebalance_replans": 1, "migrate_poll_interval": 0.3}, env=empty_lab.env)
    assert (run.rc, run.output.count("of memory to copy"), len(empty_lab.migrations())) == (2, 1, 1), run.output
