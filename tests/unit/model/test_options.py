"""Documents as extra vars and surveys give them, and the file options of what is written."""

import errno
import json
import os
from pathlib import Path

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, server
from tests.module_call import call

SNAPSHOT = to_data(cloud(["010", "1.10", "1e3", "D"], [server("s", "010")]))


def planned(**options):
    result = call("migration_plan", **{"snapshot": SNAPSHOT, "effort": 0.1, **options})
    return result.get("msg") or result["ansible_facts"]["evenkeel_plan"]


@pytest.mark.parametrize(
    "options",
    [
        {"policy": "drain: [010, 1.10, 1e3]\r\nmax_moves: '5'\r\n"},
        {"policy": '{"drain": ["010", "1.10", "1e3"]}', "snapshot": json.dumps(SNAPSHOT)},
        {"policy": "{'drain': ['010', '1.10', '1e3'], 'failover': False}"},
        {"policy": "goal=drain drain='010,1.10,1e3'"},
        {"policy": {"drain": "010, 1.10\n1e3,", "max_moves": "", "goal": " ", "failover": ""}},
        {"policy": "", "drain_hosts": "010, 1.10, 1e3"},
        {"drain_hosts": "010 1.10\n1e3"},
        {"drain_hosts": ["010,1.10", " 1e3"]},
        {"policy_file": "", "drain_hosts": "['010', '1.10', '1e3']"},
        {"policy": {"drain": "010,1.10,1e3"}, "drain_hosts": ""},
    ],
)
def test_ways_to_name_the_hosts_to_drain(options):
    plan = planned(**options)
    assert (plan["policy"]["drain"], plan["moves"][0]["target"]) == (["010", "1.10", "1e3"], "D")
    assert call("plan_check", snapshot=json.dumps(SNAPSHOT), plan=json.dumps(plan))["safe"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": {"drain": 8}}, "Did you mean '010'? Put it in quotes"),
        ({"drain_hosts": [1.1]}, "Did you mean '1.10'? Put it in quotes"),
        ({"policy": {"scope": {"zones": None}}}, "scope.zones: is empty, which would mean the whole cloud"),
        ({"policy": {"scope": {"zones": ""}}}, "scope.zones: is empty"),
        ({"policy": "rules: {servers: {project: , tag: db}, avoid: D}"}, "rules[0].servers.project: is empty"),
        ({"policy": '// why\n{"goal":"repair"}'}, "policy: line 1: has a comment"),
        ({"policy": "policy.yml"}, "Give a file's path as policy_file"),
        ({"policy": "goal: repair\ngoal: drain"}, "policy: line 2: the key 'goal' is given twice"),
        ({"snapshot": ""}, "snapshot: is empty"),
    ],
)
def test_a_refusal_names_the_cure(options, message):
    assert message in planned(**options)


@pytest.mark.parametrize("option", ["snapshot_file", "policy_file"])
def test_a_plan_never_overwrites_its_input(tmp_path, option):
    files = {"snapshot_file": tmp_path / "snapshot.json", "policy_file": tmp_path / "policy.yml"}
    files["snapshot_file"].write_text(json.dumps(SNAPSHOT))
    files["policy_file"].write_text("goal: repair")
    assert f"dest would overwrite {option}" in call("migration_plan", **files, dest=files[option])["msg"]


def test_the_policy_of_a_plan_can_be_planned_with_again():
    assert planned(policy=(policy := planned()["policy"]))["policy"] == policy


def test_only_commas_between_entries_split_a_list():
    policy = read_policy({"scope": {"hosts": r"cmp\d{1,3}, gpu[1,2]"}, "exclude": {"names": "Smith, J", "tags": "a,b"}})
    assert policy.scope.hosts == (r"cmp\d{1,3}", "gpu[1,2]")
    assert (policy.exclude.names, policy.exclude.tags) == (("Smith, J",), ("a", "b"))


def mode_of(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize("module", ["snapshot_edit", "migration_plan"])
def test_another_mode_is_a_change(tmp_path, module):
    options = {"snapshot": to_data(cloud(["A"], [])), "dest": (dest := tmp_path / "out.json")}
    call(module, **options, mode="0600")
    assert not call(module, **options, mode="u=rw,go=", owner=str(os.getuid()))["changed"]
    assert (call(module, **options, mode="0640", check_mode=True)["changed"], mode_of(dest)) == (True, 0o600)
    assert (call(module, **options, mode="0640")["changed"], mode_of(dest)) == (True, 0o640)
    call(module, **options | {"snapshot": SNAPSHOT})
    assert (mode_of(dest), list(tmp_path.iterdir())) == (0o640, [dest])


def test_a_file_has_its_mode_before_it_appears(tmp_path, monkeypatch):
    seen, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: seen.append((mode_of(a.parent), mode_of(a))) or replace(a, b))
    call("snapshot_edit", snapshot=SNAPSHOT, dest=tmp_path / "out.json", mode="0400")
    assert seen == [(0o700, 0o400)]


def test_an_unknown_owner_leaves_no_file(tmp_path):
    assert call("snapshot_edit", snapshot=SNAPSHOT, dest=tmp_path / "out.json", owner="nobody-at-all")["failed"]
    assert not list(tmp_path.iterdir())


def test_a_mounted_file_needs_unsafe_writes(tmp_path, monkeypatch):
    def busy(*paths):
        raise OSError(errno.EBUSY, "Busy")

    monkeypatch.setattr(Path, "replace", busy)
    (dest := tmp_path / "out.json").touch()
    assert "cannot be written: Busy" in call("snapshot_edit", snapshot=SNAPSHOT, dest=dest)["msg"]
    assert call("snapshot_edit", snapshot=SNAPSHOT, dest=dest, unsafe_writes=True)["changed"]
    assert json.loads(dest.read_text())["servers"]
