"""One rebalance with the oldest of everything that is supported: ansible-core, the libraries and the compute API."""

import json
import os
import sys

from tests.ansible_run import BIN, Playbook
from tests.installing import CHECKOUT, run
from tools.lab import Group, Server

NAMES = ["{{ 7*7 }}", "<script>", "=1+1", "$(id)"]
# With EVENKEEL_NEWEST_PYTHON, the newest versions for that interpreter are tried instead.
NEWEST_PYTHON = os.environ.get("EVENKEEL_NEWEST_PYTHON")


def test_a_rebalance_and_its_report(empty_lab, proxy, tmp_path):
    run(BIN / "uv", "venv", "--python", NEWEST_PYTHON or sys.executable, "venv", cwd=tmp_path)
    versions = ["--resolution", "highest" if NEWEST_PYTHON else "lowest-direct", "-r", CHECKOUT / "pyproject.toml"]
    run(BIN / "uv", "pip", "install", "-p", "venv", "--compile-bytecode", *versions, cwd=tmp_path)
    assert ("core 2.16.0" in run(tmp_path / "venv/bin/ansible", "--version", cwd=tmp_path)) != bool(NEWEST_PYTHON)
    others = [Server("idle", "cmp02", locked=True), Server("web", "cmp02", group="web", locked=True)]  # past one page
    empty_lab.seed([*(Server(name, "cmp01") for name in NAMES), *others], groups=[Group("web")])
    proxy.max_version = "2.68"
    variables = {"evenkeel_policy": "goal: drain\ndrain: cmp01", "migrate_poll_interval": "0.3"}
    env = proxy.env | {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / ".dev")}

    done = Playbook(tmp_path, tmp_path / "venv/bin")("rebalance", extra_vars=variables, env=env)

    assert done.rc == 0, done.output
    moves = json.loads((tmp_path / "evenkeel-output/result.json").read_text())["moves"]
    assert {move["server_name"]: move["outcome"] for move in moves} == dict.fromkeys(NAMES, "completed")
    assert all(name in done.output for name in NAMES)
    assert len(proxy.requests(body="os-migrateLive")) == len(NAMES)
    assert [each.path for each in proxy.log if each.status == 406] == []
    report = (tmp_path / "evenkeel-output/report.html").read_text()
    assert ("{{ 7*7 }}" in report, "&lt;script&gt;" in report, 'id="run"' in report) == (True, True, True)
