"""A playbook does its work or fails, whatever --limit and --tags say."""

import json

import pytest
import yaml

from tools.programs import ROOT

RACK = "[rack1]\ncmp01 ansible_connection=local\ncmp02 ansible_connection=local\n"
SNAPSHOT = {"hosts": [{"name": "A", "vcpus": 1, "memory_mb": 1}], "servers": []}


@pytest.mark.parametrize("path", sorted(ROOT.glob("playbooks/*.yml")), ids=lambda path: path.stem)
def test_every_playbook_begins_with_the_guard(path):
    assert yaml.safe_load(path.read_text())[0].get("ansible.builtin.import_playbook") == "plays/guard.yml"


@pytest.mark.parametrize(
    ("inventory", "flags", "words"),
    [
        (RACK, "--limit rack1", "Leave out --limit"),
        (f"localhost\n{RACK}", "--limit rack1", "Leave out --limit"),
        ("", "--limit rack1", "Leave out --limit"),
        (RACK.replace("rack1", "localhost"), "", "call no group localhost"),
        ("", "--tags rack1", "Leave out --tags"),
        ("", "--skip-tags untagged,always", "Leave out --tags"),
    ],
    ids=["limit", "listed localhost", "empty inventory", "group", "tags", "skip"],
)
def test_a_drain_that_would_be_skipped_fails(playbook, tmp_path, inventory, flags, words):
    (tmp_path / "inventory").write_text(inventory)
    run = playbook("drain", extra_vars={"evenkeel_drain_hosts": "cmp01"}, flags=["-i", "inventory", *flags.split()])
    assert (run.rc != 0, words in run.output, "Empty compute hosts" in run.output) == (True, True, False), run.output


def test_options_that_leave_the_work_in_have_it_done_once(playbook, tmp_path):
    (tmp_path / "inventory").write_text(RACK)
    (tmp_path / "cloud.json").write_text(json.dumps(SNAPSHOT))
    flags = ["-i", "inventory", "--limit", "rack1,localhost", "--skip-tags", "reboot"]
    run = playbook("map", extra_vars={"evenkeel_snapshot_file": "cloud.json"}, flags=flags)
    assert (run.rc, [task.name for task in run.tasks].count("Draw the map")) == (0, 1), run.output
    assert "cmp01" not in run.output
