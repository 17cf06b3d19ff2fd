"""The playbook map, the report's files on their way to the module, and the script with the real openstack client."""

import json
import os
import subprocess

import pytest
from ansible_collections.evenkeel.cloud.plugins.action.placement_report import report_files
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.formats import render
from ansible_collections.evenkeel.cloud.plugins.module_utils._report.subject import subject_of

from tests.ansible_run import BIN, TIMEOUT_SECONDS
from tests.clouds import host, server
from tools.lab import Server

SYSLOG_TO_FILE = """
import pathlib, sys, syslog

def record(priority, message):
    with pathlib.Path(__file__).with_name("syslog").open("a") as file:
        print(message, file=file)

syslog.syslog = record
sys.modules["systemd"] = None  # Ansible would prefer the journal
"""


def test_the_script_moves_servers_and_stops_at_one_that_does_not_arrive(empty_lab, playbook, tmp_path):
    servers = [
        Server("$(id)", "cmp01"),
        Server("stopped", "cmp01", status="SHUTOFF"),
        Server("rolled-back", "cmp01", migration_fails="rollback"),
        Server("later", "cmp01"),
    ]
    ids = empty_lab.seed(servers)
    mapped = playbook("map", env=empty_lab.env)
    assert (mapped.rc, "cmp01 (nova, up): 4 servers" in mapped.output) == (0, True), mapped.output
    snapshot = read_snapshot(json.loads((tmp_path / "evenkeel-output/map-snapshot.json").read_text()))
    moves = [{"server_id": ids[each.name], "source": "cmp01", "target": "cmp02"} for each in servers]
    moves[1]["kind"] = "cold"
    plan = read_plan({"moves": moves, "policy": {"drain": ["cmp01"], "drain_stopped": True}})
    (tmp_path / "moves.sh").write_text(render(subject_of(snapshot, plan), "shell", report_files()).content)

    env = {"PATH": f"{BIN}:{os.defpath}", "HOME": str(tmp_path), "EVENKEEL_POLL_SECONDS": "0", **empty_lab.env}
    done = subprocess.run(
        ["sh", "moves.sh"], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )

    assert "Move 3 of 4 failed: the server is ACTIVE on cmp01, not ACTIVE on cmp02." in done.stderr, done
    assert (done.returncode, done.stdout.count("Arrived.")) == (1, 2)
    assert "Move 1 of 4: $(id) from cmp01 to cmp02" in done.stdout
    assert empty_lab.server_hosts() == {"$(id)": "cmp02", "stopped": "cmp02", "rolled-back": "cmp01", "later": "cmp01"}
    assert empty_lab.server_statuses() == {each.name: each.status for each in servers}
    assert empty_lab.migrations("later") == []


def test_map_shows_a_saved_snapshot(playbook, tmp_path):
    snapshot = {"hosts": [host("A"), host("B")], "servers": [server("{{ 7*7 }}", "B")]}
    (tmp_path / "cloud.json").write_text(json.dumps(snapshot))
    flags = ["-e", "evenkeel_snapshot_file=cloud.json evenkeel_sort_by=vcpus_used evenkeel_reverse=yes"]
    run = playbook("map", flags=flags)
    assert (run.rc, run.changed) == (0, False), run.output
    lines = (tmp_path / "evenkeel-output/map.txt").read_text().splitlines()
    assert [line[:11] for line in lines[2:] if line] == ["B (up): 1 s", "  Server   ", "  {{ 7*7 }}", "A (up): 0 s"]
    assert all(line in run.output for line in lines)


@pytest.mark.parametrize("keywords", [{}, {"delegate_to": "127.0.0.1"}, {"async": 60, "poll": 1}], ids=str)
def test_the_report_files_reach_the_module_unchanged_and_unseen(playbook, tmp_path, keywords):
    snapshot = {"hosts": [host("A"), host("B")], "servers": [server("{{ 7*7 }}", "B")]}
    (tmp_path / "cloud.json").write_text(json.dumps(snapshot))
    (tmp_path / "sitecustomize.py").write_text(SYSLOG_TO_FILE)
    options = {"html": {"format": "html"}, "shell": {"format": "shell"}, "refused": {"format": "pdf"}}
    tasks = [
        {
            "name": name,
            "evenkeel.cloud.placement_report": {"snapshot_file": tmp_path / "cloud.json", **each},
            "environment": {"PYTHONPATH": tmp_path},
            "ignore_errors": True,
            **keywords,
        }
        for name, each in options.items()
    ]

    run = playbook(tasks, flags=["-vvv"])

    subject = subject_of(read_snapshot(snapshot))
    for form in ("html", "shell"):
        assert run.task(form).result["content"] == render(subject, form, report_files()).content
    assert "value of format must be one of" in run.task("refused").result["msg"]
    logged = (tmp_path / "syslog").read_text()
    assert (logged.count("_report_files=NOT_LOGGING_PARAMETER"), "endmacro" in logged + run.output) == (2, False)
