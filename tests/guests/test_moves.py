"""Playbooks that succeed, judged by libvirt and by each guest's own heartbeat."""

from collections import Counter

import requests

from tests.guests.cloud import CELLS, tiny
from tools.lab.waiting import wait_for


def test_a_rebalance_behind_haproxy_moves_guests_unharmed_and_within_their_cells(cloud):
    lab = cloud.lab
    cloud.boot(*(tiny(f"a{number}", "cmp01") for number in range(3)), tiny("b0", "cmp04"), tiny("b1", "cmp04"))
    web_log = lab.state.folder / "web.log"
    earlier = len(web_log.read_text())

    run = cloud.run("rebalance", evenkeel_policy={**CELLS, "min_gain": 0}, migrate_max_parallel=3)

    assert run.rc == 0, run.output
    hosts = lab.server_hosts()
    assert Counter(hosts.values()) == dict.fromkeys(lab.hosts, 1)
    assert {hosts["b0"], hosts["b1"]} == {"cmp04", "cmp05"}
    cloud.assert_unharmed(hosts)
    assert [move["outcome"] for move in cloud.moves().values()] == ["completed"] * 3
    for name, move in cloud.moves().items():
        assert move["target"] == hosts[name]
        requests_logged = [line for line in web_log.read_text()[earlier:].splitlines() if cloud.ids[name] in line]
        by_haproxy_with_tls = [line for line in requests_logged if "nova_front~" in line and "POST" in line]
        assert len(by_haproxy_with_tls) == 1
    with requests.Session() as session:
        session.trust_env = False
        reply = session.get(lab.state.catalog_url("nova"), verify=str(lab.state.certificate))
    assert (reply.ok, "Date" in reply.headers) == (True, False)


def test_a_drain_moves_a_running_a_paused_and_a_stopped_guest(cloud):
    lab, guests = cloud.lab, cloud.guests
    cloud.boot(*(tiny(name, "cmp01") for name in ("running", "paused", "stopped")))
    paused, stopped = cloud.ids["paused"], cloud.ids["stopped"]
    mark_on_disk = guests.heartbeats(stopped, "cmp01")[-1].disk_mark
    lab.nova.post(f"/servers/{paused}/action", {"pause": None})
    lab.nova.post(f"/servers/{stopped}/action", {"os-stop": None})
    statuses = {"running": "ACTIVE", "paused": "PAUSED", "stopped": "SHUTOFF"}
    wait_for(lambda: lab.server_statuses() == statuses, "the guests to pause and stop")
    last = guests.heartbeats(paused, "cmp01")[-1]

    run = cloud.run("drain", evenkeel_drain_hosts="cmp01", drain_stopped=True, evenkeel_policy=CELLS)

    assert run.rc == 0, run.output
    hosts = lab.server_hosts()
    assert (guests.domains("cmp01"), lab.server_statuses()) == ({}, statuses)
    assert {name: move["kind"] for name, move in cloud.moves().items()} == {
        "running": "live",
        "paused": "live",
        "stopped": "cold",
    }
    assert cloud.states("stopped") == {hosts["stopped"]: "shut off"}
    assert guests.mark_on_disk(stopped, hosts["stopped"]) == mark_on_disk
    assert (cloud.states("paused"), guests.heartbeats(paused, hosts["paused"])) == ({hosts["paused"]: "paused"}, [])
    lab.nova.post(f"/servers/{paused}/action", {"unpause": None})
    cloud.assert_unharmed({name: hosts[name] for name in ("running", "paused")})
    assert guests.heartbeats(paused, hosts["paused"])[0].count - last.count in (1, 2)  # a line may be cut in two


def test_a_drain_takes_over_a_host_that_nova_disabled_so_that_nova_leaves_it_disabled(cloud):
    lab = cloud.lab
    cloud.boot(tiny("drained", "cmp01"), tiny("other", "cmp04"))
    with cloud.guests.libvirtd_killed("cmp01"), cloud.guests.libvirtd_killed("cmp04"):
        wait_for(lambda: len(lab.disabled_reasons()) == 2, "Nova to disable the hosts")
    assert all(lab.disabled_reasons()[host].startswith("AUTO: ") for host in ("cmp01", "cmp04"))

    run = cloud.run("drain", evenkeel_drain_hosts="cmp01", evenkeel_policy=CELLS)

    assert run.rc == 0, run.output
    # Nova enables such a host when it next reaches libvirt: on cmp01 for the move, and on cmp04 for this call.
    lab.nova.get(f"/servers/{cloud.ids['other']}/diagnostics")
    wait_for(lambda: "cmp04" not in lab.disabled_reasons(), "Nova to enable cmp04")
    assert lab.disabled_reasons() == {"cmp01": "evenkeel drain"}
    assert cloud.guests.domains("cmp01") == {}
    cloud.assert_unharmed(lab.server_hosts())
