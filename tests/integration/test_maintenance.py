"""Campaigns on real Nova. Runs are slow, so each is asked several things."""

import json
import re
import sys
from collections import Counter

import yaml

from tests.faults.killing import kill
from tests.pages import heading
from tools.lab import Aggregate, Group, Server
from tools.lab.exchanges import Reply

# The lab's services report only once a minute.
QUICK = {"migrate_poll_interval": "0.2", "maintenance_new_report": "false", "ansible_pipelining": True}
RACKS = {"a": ["cmp01", "cmp02", "cmp03", "cmp04"], "b": ["cmp05", "cmp06", "cmp07", "cmp08"]}
MAX_TASKS, MAX_LINES = 15, 60


def write_inventory(folder, hosts):
    """Each host has a variable of its own, and one has another name than in Nova."""
    entries = {host: {"ansible_connection": "local", "label": host} for host in hosts}
    entries["seventh"] = entries.pop("cmp07") | {"maintenance_nova_host": "cmp07"}
    (folder / "inventory.yml").write_text(yaml.safe_dump({"compute": {"hosts": entries}, "read": {"hosts": "cmp03"}}))
    return ["--inventory", str(folder / "inventory.yml")]


def mark(file):
    return {"name": "Mine", "ansible.builtin.raw": f"echo {{{{ label }}}} >> {file}"}


def record(lab):
    found = [each for each in lab.nova.get("/os-aggregates")["aggregates"] if each["name"].startswith("evenkeel-")]
    assert not any(each["hosts"] or each["availability_zone"] for each in found)
    return {key: value for each in found for key, value in each["metadata"].items()}


def done(lab):
    return sorted(value.split()[1] for value in record(lab).values() if value.startswith("done "))


def own_log_of_waves(output):
    """Each wave's tasks, without those of its moves and the operator's."""
    for wave in re.split(r"(?=TASK \[[^\n]*further_wave)", output)[1:]:
        tasks = re.split(r"(?m)^(?=TASK \[)", wave)
        yield [task for task in tasks if re.match(r"TASK \[[^\n]*: (further_wave|wave|own_tasks) \|", task)]


def test_a_campaign_that_is_killed_twice_services_each_host_once(empty_lab, proxy, playbook, tmp_path):
    lab = empty_lab
    lab.seed(
        [
            *(Server(f"web-{host}", host) for host in ("cmp01", "cmp02", "cmp03", "cmp05", "cmp06")),
            Server("tied", "cmp06", group="tied"),
            Server("tied-off", "cmp06", group="tied", status="SHUTOFF"),
            Server("locked", "cmp08", locked=True),
        ],
        groups=[Group("tied", "affinity")],
        aggregates=[Aggregate(f"rack-{rack}", hosts, {"rack": rack}) for rack, hosts in RACKS.items()],
    )
    lab.update_service("cmp04", status="disabled", disabled_reason="bad fan")
    marks, checks = tmp_path / "marks", tmp_path / "checks"
    # The tasks call the proxy, so that the test can look at Nova, and kill the run, in the middle of them.
    url = proxy.lab.state.catalog_url("nova") + "/in-tasks/{{ label }}"
    ring = {"name": "Mine", "ansible.builtin.set_fact": {"rung": "{{ lookup('url', url, use_proxy=false) }}"}}
    (tmp_path / "tasks.yml").write_text(yaml.safe_dump([{**ring, "vars": {"url": url}}, mark(marks)]))
    (tmp_path / "check.yml").write_text(yaml.safe_dump([mark(checks)]))
    seen, killer, armed = [], kill(tmp_path / "inventory.yml"), ["cmp06"]

    def in_tasks(request, forward):
        host = request.path.rpartition("/")[2]
        statuses = lab.server_statuses()
        running = [name for name, on in lab.server_hosts().items() if on == host and statuses[name] != "SHUTOFF"]
        seen.append((host in lab.disabled_reasons(), running))
        return killer(request, forward) if host in armed and not armed.remove(host) else Reply(200)

    proxy.on(in_tasks, path="/in-tasks/", times=None)
    proxy.on(kill(tmp_path / "inventory.yml", forwarded=True), body="os-migrateLive", skip=1)
    waves = [RACKS["a"], RACKS["b"]]
    variables = QUICK | {
        "evenkeel_campaign": "march",
        "evenkeel_policy": {"maintenance": {"at_once": 4, "within": "rack", "stop": "tied.*", "waves": waves}},
        "maintenance_tasks": "tasks.yml",
        "maintenance_check_tasks": "check.yml",
        "maintenance_when_blocked": "skip",
    }
    flags = write_inventory(tmp_path, lab.hosts)

    def run(**more):
        return playbook("maintenance", extra_vars=variables | more, flags=flags, env=proxy.env)

    in_moves = run()
    assert (in_moves.rc, done(lab), marks.exists()) == (-9, [], False), in_moves.output
    assert sorted(lab.disabled_reasons()) == RACKS["a"]
    assert heading((tmp_path / "evenkeel-output/report.html").read_text()) == "Run unfinished"

    in_the_tasks = run()
    assert (in_the_tasks.rc, done(lab)) == (-9, RACKS["a"]), in_the_tasks.output
    assert lab.server_statuses()["tied"] == "SHUTOFF"

    last = run()
    assert last.rc == 0, last.output
    serviced = lab.hosts[:7]
    assert [sorted(file.read_text().split()) for file in (marks, checks)] == [serviced, serviced]
    assert (done(lab), len(record(lab))) == (serviced, 7)
    assert len(seen) > len(serviced)
    assert all(each == (True, []) for each in seen)
    assert lab.disabled_reasons() == {"cmp04": "bad fan"}
    assert Counter(lab.server_statuses().values()) == {"ACTIVE": 7, "SHUTOFF": 1}
    assert lab.server_statuses()["tied-off"] == "SHUTOFF"
    assert {each["status"] for each in lab.migrations()} == {"completed"}
    assert len(lab.migrations()) <= 8  # the first rack's three servers may move twice
    assert "Skipped: cmp08 cannot be emptied. locked stays" in last.output
    assert heading((tmp_path / "evenkeel-output/report.html").read_text()).startswith("Campaign ")
    logs = [*own_log_of_waves(in_the_tasks.output), *own_log_of_waves(last.output)]
    assert 10 < max(map(len, logs)) <= MAX_TASKS
    assert max("".join(tasks).count("\n") for tasks in logs) <= MAX_LINES


def test_an_approved_plan_stops_at_a_failed_and_an_unreachable_host(empty_lab, playbook, tmp_path):
    lab = empty_lab
    flags = write_inventory(tmp_path, lab.hosts)
    fail = {"ansible.builtin.fail": {}, "when": "label == 'cmp01'"}
    (tmp_path / "tasks.yml").write_text(yaml.safe_dump([fail, mark(tmp_path / "marks")]))
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    (tmp_path / "host_vars").mkdir()
    unreachable = {"ansible_connection": "ssh", "ansible_ssh_executable": str(tmp_path / "ssh")}
    (tmp_path / "host_vars/cmp02.yml").write_text(json.dumps(unreachable))
    policy = {"maintenance": {"at_once": 3, "waves": [RACKS["a"][:3]]}}

    def run(**variables):
        return playbook("maintenance", extra_vars=QUICK | variables, flags=flags, env=lab.env)

    preview = run(maintenance_action="preview", evenkeel_policy=policy, evenkeel_maintenance_hosts="cmp0[1-3],cmp04")
    assert (preview.rc, preview.changed, record(lab)) == (0, False, {}), preview.output
    assert "4 hosts in 2 waves, with 0 moves (lower bound 0)." in preview.output

    (tmp_path / "nova.conf").write_text("[DEFAULT]\nhost = cmp03\ncompute_driver = libvirt.LibvirtDriver\n")
    failed = run(
        evenkeel_campaign="may",
        evenkeel_plan_file="evenkeel-output/plan.json",
        maintenance_tasks="tasks.yml",
        evenkeel_inventory_groups="read",
        evenkeel_compute_config=tmp_path / "nova.conf",
        evenkeel_virsh_command="false",
        ansible_become=False,
        ansible_python_interpreter=sys.executable,
    )
    assert [task.status for task in failed.tasks if task.action.endswith("hypervisor_facts")] == ["ok", "ok"]
    assert failed.rc != 0
    assert "cmp01: your tasks failed, or could not reach it. cmp02: your tasks failed" in failed.output, failed.output
    assert (done(lab), (tmp_path / "marks").read_text()) == (["cmp03"], "cmp03\n")
    assert lab.disabled_reasons() == dict.fromkeys(["cmp01", "cmp02"], "evenkeel drain: campaign may")
