"""The drain playbook on real Nova. Runs are slow, so each is asked several things."""

import json

import yaml

from tests.pages import heading, hosts_after
from tools.lab import Server

TEMPLATE_NAME = "{{ 7*7 }}"
# The lab's services report only once a minute.
QUICK = {"migrate_poll_interval": "0.3", "drain_new_report": "false", "ansible_pipelining": True}


def run_on(lab, playbook, hosts, name="drain", flags=(), **variables):
    return playbook(name, extra_vars={"evenkeel_drain_hosts": hosts, **QUICK, **variables}, flags=flags, env=lab.env)


def blockers(run):
    return {each["server_name"]: each["code"] for each in run.task("role_step").result["blockers"]}


def test_a_plain_drain_with_every_opt_in_finishes_a_killed_one_and_is_undone(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed(
        [
            Server("locked", "cmp01", locked=True, metadata={"rest": "1"}),
            Server("stopped", "cmp02", status="SHUTOFF"),
            Server("half-moved", "cmp01", status="SHUTOFF"),
        ],
        leaks={"cmp01": {"VCPU": 1}},
    )
    lab.start_cold_migration("half-moved", "cmp03")
    lab.update_service("cmp02", status="disabled", disabled_reason="bad fan")
    options = {"drain_locked": "yes", "drain_stopped": "yes", "drain_note": "firmware"}
    options |= {"drain_excluded": "yes", "drain_nothing_else": "", "evenkeel_policy": "exclude: {metadata: {rest: 1}}"}

    run = run_on(lab, playbook, "cmp01, cmp02", **options)
    assert (run.rc, "allocations that no guest uses" in run.output) == (0, True), run.output
    assert {"cmp01", "cmp02"}.isdisjoint(lab.server_hosts().values())
    assert lab.server_statuses() == {"locked": "ACTIVE", "stopped": "SHUTOFF", "half-moved": "SHUTOFF"}
    assert sorted(each["status"] for each in lab.migrations()) == ["completed", "confirmed", "confirmed"]
    assert not any(lab.placement.get(f"/allocations/{each['uuid']}")["allocations"] for each in lab.migrations())
    result = json.loads((tmp_path / "evenkeel-output/result.json").read_text())
    assert {each["server_name"]: each["kind"] for each in result["moves"]} == {"locked": "live", "stopped": "cold"}
    assert lab.disabled_reasons() == {"cmp01": "evenkeel drain: firmware", "cmp02": "bad fan"}

    again = run_on(lab, playbook, ["cmp01", "cmp02"])
    assert (again.rc, again.changed) == (0, False), again.output

    undone = run_on(lab, playbook, "cmp01,cmp02", "undrain")
    assert (undone.rc, lab.disabled_reasons()) == (0, {"cmp02": "bad fan"}), undone.output
    assert "cmp02 stays disabled" in undone.output


def test_an_impossible_drain_is_refused_and_a_partial_one_fails_as_not_empty(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed([Server("free", "cmp01"), Server(TEMPLATE_NAME, "cmp01", locked=True, status="SHUTOFF")])

    checked = run_on(lab, playbook, "cmp01", flags=["--check"], drain_locked=True, drain_stopped=True)
    assert (checked.rc, checked.changed, "Can be emptied: cmp01" in checked.output) == (0, True, True), checked.output
    assert list(tmp_path.iterdir()) == []

    # Not even the first host is touched, though it could be drained.
    refused = run_on(lab, playbook, "cmp02,cmp01", drain_rolling=True)
    assert (refused.rc, blockers(refused)) == (2, {TEMPLATE_NAME: "server_state"}), refused.output
    assert all(words in refused.output for words in ("is impossible", "set drain_stopped", "set drain_locked"))
    assert (lab.migrations(), lab.disabled_reasons()) == ([], {})
    page = (tmp_path / "evenkeel-output/report.html").read_text()
    assert (heading(page), "is impossible" in page, "set drain_locked" in page) == ("Run failed", True, True)

    partial = run_on(lab, playbook, "cmp01", drain_allow_partial="true", drain_rolling=True)
    assert (partial.rc, blockers(partial)) == (2, {TEMPLATE_NAME: "server_state"}), partial.output
    assert (tmp_path / "evenkeel-output/hosts/cmp01/result.json").exists()
    page = (tmp_path / "evenkeel-output/hosts/cmp01/report.html").read_text()
    assert (heading(page), hosts_after(page)) == ("Drain unfinished: cmp01 is not empty", lab.server_hosts())
    assert "not empty" in partial.tasks[-1].result["msg"]
    assert (f"cmp01: {TEMPLATE_NAME} (" in partial.output, "cmp01: 49" in partial.output) == (True, False)
    assert (lab.server_hosts()["free"] != "cmp01", lab.disabled_reasons()) == (True, {"cmp01": "evenkeel drain"})


def test_a_rolling_drain_takes_up_a_killed_one_and_stops_where_a_task_fails(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.update_service("cmp03", status="disabled", disabled_reason="evenkeel drain")
    for stage in ("disabled", "empty", "up"):
        tasks = [{"name": "Mine", "ansible.builtin.debug": {"msg": "{{ drain_host }} " + stage}}]
        tasks += [{"ansible.builtin.fail": {}, "when": "drain_host == 'cmp01'"}] * (stage == "empty")
        tasks += [{"ansible.builtin.raw": "true", "delegate_to": "{{ drain_host }}"}] * (stage == "up")
        (tmp_path / f"{stage}.yml").write_text(yaml.safe_dump(tasks))
    files = {f"drain_tasks_when_{stage}": f"{stage}.yml" for stage in ("disabled", "empty", "up")}

    (tmp_path / "ssh").write_text("#!/bin/sh\necho over ssh\n")
    (tmp_path / "ssh").chmod(0o755)
    options = {"drain_rolling": True, "ansible_ssh_executable": tmp_path / "ssh", **files}

    run = run_on(lab, playbook, ["cmp01", "cmp02", "cmp03"], flags=["--inventory", "localhost,cmp03"], **options)

    assert (run.rc, "again for: cmp01,cmp02" in run.output) == (2, True), run.output
    said = [task.result["msg"] for task in run.tasks if task.name.endswith("Mine")]
    assert said == ["cmp03 disabled", "cmp03 empty", "cmp03 up", "cmp01 disabled", "cmp01 empty"]
    assert lab.disabled_reasons() == {"cmp01": "evenkeel drain"}
    assert "over ssh" in run.task("raw").result["stdout"]
