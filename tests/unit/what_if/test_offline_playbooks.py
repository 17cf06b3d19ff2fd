"""The playbooks that need no cloud take a policy as the others do."""

import json

from tools.programs import ROOT

INPUT = {"evenkeel_snapshot_file": ROOT / "examples/snapshot.yml", "evenkeel_policy": "max_moves: 1"}


def test_what_if_takes_an_inline_policy_and_hosts_as_text(playbook, tmp_path):
    run = playbook("what_if", extra_vars={**INPUT, "evenkeel_drain_hosts": "cmp03 cmp04", "evenkeel_zones": ""})
    assert run.rc == 0, run.output
    policy = json.loads((tmp_path / "evenkeel-output/what-if-plan.json").read_text())["policy"]
    assert (policy["max_moves"], policy["drain"]) == (1, ["cmp03", "cmp04"])


def test_anonymise_takes_an_inline_policy(playbook, tmp_path):
    run = playbook("anonymise", extra_vars=INPUT)
    assert run.rc == 0, run.output
    assert json.loads((tmp_path / "evenkeel-output/anonymised-policy.json").read_text())["max_moves"] == 1
