"""The playbook audit against the lab, and a what-if's crash."""

import json
from pathlib import Path

from tools.lab import Server

EXAMPLE = Path(__file__).parents[2] / "examples/snapshot.yml"
HOSTILE = "{{ 7*7 }} <script>"


def test_the_audit_writes_every_format_and_fails_from_the_chosen_severity(empty_lab, playbook):
    servers = [Server(HOSTILE, "cmp01", locked=True), Server("unlucky", "cmp01"), Server("resized", "cmp02")]
    empty_lab.seed(servers, leaks={"cmp03": {"VCPU": 1, "MEMORY_MB": 512}})
    empty_lab.start_cold_migration("resized", "cmp01")
    empty_lab.set_migration("unlucky", fails="prepare")
    empty_lab.start_migration("unlucky", "cmp02")
    empty_lab.wait_for_migration("unlucky", "error", "failed")

    run = playbook("audit", flags=["-e", "evenkeel_fail_on=Warning"], env=empty_lab.env)

    files = {file.name: file.read_text() for file in (playbook.folder / "evenkeel-output").iterdir()}
    found = {each["code"]: each["hosts"] for each in json.loads(files["audit.json"])["findings"]}
    assert (found["leaked_allocation"], found["cannot_drain"]) == (["cmp03"], ["cmp01"])
    assert (found["unconfirmed_resize"], found["held_allocation"]) == (["cmp01"], ["cmp02"])
    assert found["failing_moves"] == ["cmp01"]
    assert (run.rc, run.changed, run.tasks[-1].name) == (2, False, "Fail for the findings")
    assert HOSTILE in run.output
    assert HOSTILE in files["audit.txt"]
    assert "{{ 7*7 }} &lt;script&gt;" in files["audit.html"]
    assert 'severity="warning",code="leaked_allocation"} 1\n' in files["audit.prom"]


def test_a_what_if_says_which_servers_could_not_restart(playbook):
    variables = {"evenkeel_snapshot_file": str(EXAMPLE), "evenkeel_changes": {"crash": ["rack-a", "cmp04"]}}
    run = playbook("what_if", flags=["-e", json.dumps(variables)])
    assert run.rc == 0, run.output
    assert "could restart nowhere" in run.output
    assert (playbook.folder / "evenkeel-output/what-if-audit.html").is_file()
