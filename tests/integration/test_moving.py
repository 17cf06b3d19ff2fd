"""The playbook move, other targets after a failure, the length of a drain's log, and the power recipes."""

import re

import yaml

from tests.pages import heading, hosts_after
from tools.lab import Server
from tools.lab.description import Aggregate
from tools.lab.exchanges import answer
from tools.programs import ROOT

QUICK = {"migrate_poll_interval": "0.3", "ansible_pipelining": True}


def assert_short(run):
    """As Ansible prints it, with blank lines and skipped tasks."""
    lines = [line for line in run.output.splitlines() if not re.match(r"\[\d+/\d+\] ", line)]
    assert (sum(line.startswith("TASK [") for line in lines) <= 15, len(lines) <= 60) == (True, True), run.output


def test_a_drain_by_group_tries_other_targets_and_keeps_its_log_short(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed([Server("bad", "cmp01", migration_fails="check")])
    (tmp_path / "inventory").write_text("[rack1]\ncmp01.lab.test\n")
    variables = {"evenkeel_drain_hosts": "rack1", "rebalance_retries": 1, **QUICK}

    failed = playbook("drain", extra_vars=variables, flags=["-i", "inventory"], env=lab.env)
    refused = re.findall(r"\[1/1\] failed  cmp01 -> (\w+)", failed.output)
    assert (failed.rc, len(refused), len(set(refused))) == (2, 2, 2), failed.output
    assert_short(failed)

    lab.set_migration("bad", fails=None)
    run = playbook("drain", extra_vars=variables, flags=["-i", "inventory"], env=lab.env)
    assert (run.rc, lab.server_hosts()["bad"] in ("cmp01", *refused)) == (0, False), run.output
    assert run.output.count("of memory to copy") == 1
    assert_short(run)


def test_move_gets_past_a_refusal_and_moves_nothing_else(empty_lab, proxy, playbook):
    lab = empty_lab
    servers = [Server("web", "cmp01"), Server("other", "cmp01", vcpus=16)]
    lab.seed(servers, aggregates=[Aggregate("new", ["cmp07", "cmp08"])])
    proxy.on(answer(400), body="os-migrateLive")
    variables = {"evenkeel_move_servers": "web", "evenkeel_move_to": "new", **QUICK}

    run = playbook("move", extra_vars=variables, env=proxy.env)
    assert (run.rc, re.findall(r"\[1/1\] (\w+)", run.output)) == (0, ["failed", "completed"]), run.output
    assert (len(lab.migrations()), lab.server_hosts()["web"] in ("cmp07", "cmp08")) == (1, True)
    page = (playbook.folder / "evenkeel-output/report.html").read_text()
    assert (heading(page), hosts_after(page)) == ("Run complete: 1 move, after 1 failed attempt", lab.server_hosts())


def test_the_recipes_power_off_only_empty_hosts_and_bring_back_only_those(empty_lab, playbook, tmp_path):
    lab = empty_lab
    lab.seed([Server("a", "cmp01"), Server("b", "cmp02")])
    lab.update_service("cmp08", status="disabled", disabled_reason="evenkeel drain: bad fan")
    (tmp_path / "power").write_text('#!/bin/sh\necho "$2" >> "$1.txt"\n')
    (tmp_path / "power").chmod(0o755)

    def power(state):
        (play,) = yaml.safe_load((ROOT / f"examples/power-{state}.yml").read_text())
        tasks = [{"block": play["tasks"], "vars": play["vars"]}]
        run = playbook(tasks, extra_vars={"power_new_report": False, **QUICK}, env=lab.env)
        assert run.rc == 0, run.output
        return set((tmp_path / f"{state}.txt").read_text().split())

    off = power("off")
    assert (len(off), off | {"cmp08"}, off & {*lab.server_hosts().values()}) == (5, {*lab.disabled_reasons()}, set())
    assert (power("on"), list(lab.disabled_reasons())) == (off, ["cmp08"])
