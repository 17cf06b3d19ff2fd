"""Measured load, from its source to migrations in real Nova."""

import json
from datetime import UTC, datetime

from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot

from tests.clouds import plan_for
from tests.prometheus import PASSWORD, History, serving
from tools.lab import Server
from tools.lab.exchanges import answer, rewrite

FACTS = "evenkeel.cloud.placement_facts"


def test_diagnostics_are_saved_and_are_no_change_by_themselves(empty_lab, proxy, playbook, tmp_path):
    names = ("busy", "rebooted", "refusing")
    ids = empty_lab.seed([Server(name, f"cmp0{number}", vcpus=4) for number, name in enumerate(names, 1)])

    def add_cpu_seconds(name, *amounts):
        left = list(amounts)

        def edit(reply):
            reply["cpu_details"][0]["time"] += left.pop(0) * 10**9

        proxy.on(rewrite(edit), path=f"{ids[name]}/diagnostics", times=None)

    add_cpu_seconds("busy", 0, 1, 1, 4)
    add_cpu_seconds("rebooted", 9, 0, 9, 0)
    proxy.on(answer(409), path=f"{ids['refusing']}/diagnostics", times=None)
    task = {FACTS: {"dest": "cloud.json", "load": {"source": "diagnostics", "interval_seconds": 1}}}
    first = {"ansible.builtin.set_fact": {"first": "{{ lookup('file', 'cloud.json') | from_json }}"}}
    run = playbook([task, first, task], env=proxy.env)

    assert [each.changed for each in run.tasks] == [True, False, False], run.output
    load = read_snapshot(json.loads((tmp_path / "cloud.json").read_text())).load
    assert (list(load.servers), list(load.hosts)) == ([ids["busy"]], ["cmp01"])
    assert 0 < load.servers[ids["busy"]].cpu <= 3
    assert load.servers[ids["busy"]].network_bytes_per_second == 0
    assert load.measured_at > read_snapshot(run.task("set_fact").result["ansible_facts"]["first"]).load.measured_at
    left_out = run.task(FACTS).result["load_coverage"]["left_out"]
    assert (left_out["reset"], left_out["refused"]) == (1, 1)
    assert "HTTP 409" in run.output


def test_busy_servers_part_and_talking_servers_meet(empty_lab, playbook, tmp_path):
    homes = {"busy-1": "cmp01", "busy-2": "cmp01", "app": "cmp01", "db": "cmp02", "idle-1": "cmp02", "idle-2": "cmp02"}
    ids = empty_lab.seed([Server(name, host, vcpus=8) for name, host in homes.items()], disabled=empty_lab.hosts[2:])
    past = History(datetime.now(UTC), since=-35)
    for name, host in homes.items():
        past.libvirt(ids[name], 7.5 if name.startswith("busy") else 0.2, instance=f"{host}:9177", domain=name)
    past.node("cmp01.lab.test:9100", 15.5, cores=16)
    past.counter("flow_bytes_total", 1e8, source=ids["app"], target=ids["db"])

    with serving(tmp_path, past, secure=True) as prometheus:
        load = {
            "source": "prometheus",
            **prometheus.options,
            "password": "{{ secret }}",
            "preset": "libvirt_inovex",
            "traffic_query": "rate(flow_bytes_total[$rate])",
        }
        policy = {"costs": {"vcpu_balance": 1000, "cpu_load_balance": 1000, "traffic": 100, "moves": 1}}
        tasks = [
            {FACTS: {"dest": "cloud.json", "load": load}},
            {"evenkeel.cloud.migration_plan": {"snapshot_file": "cloud.json", "policy": policy, "seed": 1}},
            {"evenkeel.cloud.live_migrate": {"plan": "{{ ansible_facts.evenkeel_plan }}", "poll_interval": 0.2}},
        ]
        run = playbook(tasks, extra_vars={"secret": PASSWORD}, flags=["-vvv"], env=empty_lab.env)

    assert run.rc == 0, run.output
    saved = (tmp_path / "cloud.json").read_text()
    assert PASSWORD.rpartition("è")[2] not in run.output + saved  # the part that no escaping alters
    snapshot = read_snapshot(json.loads(saved))
    assert snapshot.load.hosts["cmp01"].cpu == 15.5
    assert plan_for(snapshot, costs={"vcpu_balance": 1000, "moves": 1}).moves == ()
    hosts = empty_lab.server_hosts()
    assert hosts["busy-1"] != hosts["busy-2"]
    assert hosts["app"] == hosts["db"]
