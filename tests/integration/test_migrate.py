"""live_migrate and the role migrate, against real Nova."""

import json
import os
import re

from tools.lab import Aggregate, Group, Server
from tools.lab.version_cap import HIDES_CAUSES


def plan_of(ids, *moves, **more):
    """Each move is (server name, source, target)."""
    return {
        "moves": [{"server_id": ids[name], "source": source, "target": target} for name, source, target in moves],
        **more,
    }


def migrate(plan, **options):
    return {"evenkeel.cloud.live_migrate": {"plan": plan, "poll_interval": 0.3, **options}}


def role(**variables):
    variables = {f"migrate_{name}": value for name, value in {"poll_interval": 0.3, **variables}.items()}
    return {"ansible.builtin.include_role": {"name": "evenkeel.cloud.migrate"}, "vars": variables}


def most_at_once(records):
    return max(
        sum(other["created_at"] <= each["created_at"] < other["updated_at"] for other in records) for each in records
    )


def test_throttles_groups_and_a_paused_server(empty_lab, playbook, tmp_path):
    lab = empty_lab
    moves = [
        ("a1", "cmp01", "cmp05"),
        ("a2", "cmp01", "cmp06"),
        ("paused", "cmp02", "cmp05"),
        ("web-1", "cmp03", "cmp07"),
        ("web-2", "cmp04", "cmp08"),
        ("b", "cmp06", "cmp03"),
        ("c", "cmp08", "cmp04"),
    ]
    special = {"paused": {"status": "PAUSED"}, "web-1": {"group": "web"}, "web-2": {"group": "web"}}
    servers = [Server(name, source, migration_seconds=2, **special.get(name, {})) for name, source, _ in moves]
    ids = lab.seed(servers, groups=[Group("web")])

    run = playbook([migrate(plan_of(ids, *moves), max_parallel="3", result_file="result.json")], env=lab.env)

    assert run.rc == 0, run.output
    assert lab.server_hosts() == {name: target for name, _, target in moves}
    assert lab.server_statuses() == dict.fromkeys(ids, "ACTIVE") | {"paused": "PAUSED"}
    records = lab.migrations()
    assert most_at_once(records) in (2, 3)
    assert most_at_once([each for each in records if each["source_compute"] == "cmp01"]) == 1
    assert most_at_once([each for each in records if each["dest_compute"] == "cmp05"]) == 1
    assert most_at_once([each for each in records if each["instance_uuid"] in (ids["web-1"], ids["web-2"])]) == 1
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["status"] == "complete"
    assert sorted(move["migration_id"] for move in result["moves"]) == sorted(each["uuid"] for each in records)
    assert sorted(re.findall(r"^\[(\d)/7\] completed", run.output, re.MULTILINE)) == list("1234567")


def test_each_failure_is_told_truly_once_moves_in_flight_have_ended(empty_lab, playbook):
    lab = empty_lab
    # stage: code, the server's status and host, words of the reason
    expected = {
        "check": ("refused", "ACTIVE", "cmp01", "told to fail at 'check'"),
        "prepare": ("migration_failed", "ACTIVE", "cmp02", "told to fail at 'prepare'"),
        "rollback": ("migration_failed", "ACTIVE", "cmp03", "rolled back"),
        "crash": ("server_error", "ERROR", "cmp04", "ERROR on cmp04"),
        "post": ("server_error", "ERROR", "cmp08", "ERROR on cmp08"),
    }
    servers = [Server(stage, f"cmp0{number}", migration_fails=stage) for number, stage in enumerate(expected, 1)]
    servers += [Server("slow", "cmp06", migration_seconds=5), Server("last", "cmp06")]
    plan = plan_of(lab.seed(servers), *((server.name, server.host, "cmp08") for server in servers))

    run = playbook([migrate(plan, max_parallel=6, max_per_target=6)], env=lab.env)

    result = run.task("live_migrate").result
    assert (run.rc, result["status"], result["changed"]) == (2, "failed", True), run.output
    *failed, slow, last = result["moves"]
    for move, (code, status, host, words) in zip(failed, expected.values(), strict=True):
        assert (move["outcome"], move["code"], move["server_status"], move["host"]) == ("failed", code, status, host)
        assert words in move["reason"] or (HIDES_CAUSES and words.startswith("told to"))
    assert (slow["outcome"], last["outcome"]) == ("completed", "not_started")
    assert len(lab.migrations()) == 6


def test_a_scheduler_refusal_fails_the_role_with_a_table(empty_lab, playbook):
    lab = empty_lab
    ids = lab.seed([Server("web", "cmp01")], aggregates=[Aggregate("special", ["cmp02"], {"instance_type": "other"})])
    # The policy wrongly declares the filter off, so only Nova's scheduler can object.
    plan = plan_of(ids, ("web", "cmp01", "cmp02"), policy={"nova": {"enabled_filters": ["ComputeFilter"]}})

    run = playbook([role(plan=plan, batch_size=1)], env=lab.env)

    assert run.rc == 2, run.output
    assert re.search(r"(?m)^1 +failed +web .* cmp01 +cmp02 +Nova refused the migration", run.output)
    assert "No valid host" in run.output or HIDES_CAUSES
    assert lab.server_hosts() == {"web": "cmp01"}


def test_batches_of_one_park_a_server_and_a_second_run_repeats_nothing(empty_lab, playbook, tmp_path):
    lab = empty_lab
    ids = lab.seed([Server("big-1", "cmp01", memory_mb=120_000), Server("big-2", "cmp02", memory_mb=120_000)])
    swap = plan_of(ids, ("big-1", "cmp01", "cmp03"), ("big-2", "cmp02", "cmp01"), ("big-1", "cmp03", "cmp02"))
    batches = role(plan=swap, batch_size="1", result_file=tmp_path / "result.json")

    run = playbook([batches, batches], env=lab.env)

    assert run.rc == 0, run.output
    calls = [task for task in run.tasks if task.action.endswith("role_step")]
    assert [(call.changed, call.result["remaining"]) for call in calls] == [(True, 0), (False, 0)]
    assert (calls[0].result["statistics"]["completed"], re.findall(r"\[(\d)/3\]", run.output)) == (1, ["1", "2", "3"])
    assert lab.server_hosts() == {"big-1": "cmp02", "big-2": "cmp01"}
    assert len(lab.migrations()) == 3
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["status"], [move["outcome"] for move in result["moves"]]) == ("complete", ["completed"] * 3)


def test_drift_skips_moves_and_a_busy_group_is_waited_for(empty_lab, playbook):
    lab = empty_lab
    servers = [Server("tied", "cmp01", group="web"), Server("locked", "cmp01", locked=True), Server("gone", "cmp02")]
    servers += [Server("peer", "cmp04", group="web", migration_seconds=3600), Server("free", "cmp06")]
    ids = lab.seed(servers, groups=[Group("web")])
    lab.start_migration("peer", "cmp05")
    lab.wait_for_migration("peer", "running")
    moves = [(name, "cmp01", "cmp03") for name in ("tied", "locked", "gone")]

    run = playbook([role(plan=plan_of(ids, *moves, ("free", "cmp06", "cmp07")), max_wait="1")], env=lab.env)

    result = run.task("role_step").result
    assert (run.rc, result["status"], result["stopped_by"]) == (0, "partial", "max_wait"), run.output
    assert [move["code"] for move in result["moves"]] == ["run_stopped", "server_locked", "not_on_source", None]
    assert "Not every move of the plan was made" in run.output
    assert "Stopped (max_wait): nothing could start" in run.output
    assert len(lab.migrations()) == 2


def test_a_masked_status_still_fails_the_role(empty_lab, playbook):
    cloud = {"auth": empty_lab.auth(), "short_password": "ai"}
    run = playbook([role(cloud=cloud, plan={"moves": []}, control_aggregate="absent")])
    assert (run.task("role_step").result["status"], run.rc) == ("f********led", 2), run.output


def test_a_run_that_cannot_begin_does_not_leave_an_earlier_success_as_its_result(playbook, tmp_path):
    plans = {"no-cloud.json": plan_of({"web": "s1"}, ("web", "a", "b")), "no-plan.json": {"move": []}}
    for name in plans:
        (tmp_path / name).write_text('{"status": "complete", "moves": []}')

    playbook([{**migrate(plan, cloud="none", result_file=name), "ignore_errors": True} for name, plan in plans.items()])

    results = [json.loads((tmp_path / name).read_text()) for name in plans]
    assert [(each["status"], each["problems"][0]["code"]) for each in results] == [
        ("failed", "pre_check_unavailable")
    ] * 2
    assert [move["outcome"] for move in results[0]["moves"]] == ["not_started"]


def test_a_batch_that_cannot_begin_keeps_the_earlier_outcomes(playbook, tmp_path):
    plan = plan_of({"web": "s1", "db": "s2"}, ("web", "a", "b"), ("db", "a", "b"))
    earlier = [
        {**move, "outcome": outcome} for move, outcome in zip(plan["moves"], ("completed", "not_started"), strict=True)
    ]
    (tmp_path / "result.json").write_text(json.dumps({"status": "partial", "moves": earlier}))

    playbook([migrate(plan, cloud="none", earlier_moves=earlier, result_file="result.json")])

    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["status"], [move["outcome"] for move in result["moves"]]) == ("failed", ["completed", "not_started"])


def test_swapped_files_do_not_cost_the_plan(playbook, tmp_path):
    (tmp_path / "plan.json").write_text('{"moves": []}')
    run = playbook([{"evenkeel.cloud.live_migrate": {"plan_file": "result.json", "result_file": "plan.json"}}])
    assert (run.rc, (tmp_path / "plan.json").read_text()) == (2, '{"moves": []}')


def test_bad_input_is_named_before_the_cloud_is_reached(playbook, tmp_path):
    (tmp_path / "typo.json").write_text('{"moves": [{"server_id": "s", "source": "a", "targt": "b"}]}')
    (tmp_path / "empty.json").write_text('{"moves": []}')
    os.mkfifo(tmp_path / "pipe")
    cases = {
        "typo.json: moves[0]: unknown key 'targt'. Did you mean 'target'?": {"plan_file": "typo.json"},
        "max_parallel: expected a number from 1": {"plan_file": "empty.json", "max_parallel": 0},
        "'Sat,Sun 25:00-26:00' is not a window": {"plan_file": "empty.json", "windows": "Sat,Sun 25:00-26:00"},
        "'Sat,Sun' is not a window": {"plan_file": "empty.json", "windows": '["01:00-02:00", "Sat,Sun"]'},
        "does not exist. Create it first": {"plan_file": "empty.json", "result_file": "nowhere/result.json"},
        "is a device or a pipe": {"plan_file": "empty.json", "result_file": "pipe"},
        "would overwrite the plan": {"plan_file": "empty.json", "result_file": "empty.json"},
    }
    run = playbook([{"evenkeel.cloud.live_migrate": options, "ignore_errors": True} for options in cases.values()])
    for words, task in zip(cases, run.tasks, strict=True):
        assert (task.status, words in task.result["msg"]) == ("failed", True), task.result
    assert "Traceback" not in run.output
