"""Gathering while the cloud changes."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from urllib.parse import unquote

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.usage import CHANGING, ROUNDS

from tools.lab import Server
from tools.lab.exchanges import call, rewrite
from tools.lab.waiting import wait_for

USAGE = "/allocation_candidates"


@pytest.fixture(scope="module")
def ids(lab):
    lab.reset()
    servers = [Server(name, "cmp01") for name in ("moved", "deleted", "resized", "late", "renamed")]
    yield lab.seed([*servers, Server("big", "cmp02", vcpus=4)])
    lab.reset()


def migrate(lab, name, target):
    lab.start_migration(name, target)
    wait_for(lambda: lab.server_hosts()[name] == target, "the move")
    record = lab.wait_for_migration(name, "completed")
    wait_for(lambda: not lab.placement.get(f"/allocations/{record['uuid']}")["allocations"], "the source's release")


def unlisted(snapshot):
    return {host.name: host.unlisted_vcpus for host in snapshot.hosts if host.unlisted_vcpus}


def named(records):
    return {record.name: record for record in records}


def test_changes_between_the_servers_and_the_usage_are_read_again(lab, ids, proxy):
    def change(request):
        lab.nova.delete(f"/servers/{ids['deleted']}")
        lab.nova.post(f"/servers/{ids['resized']}/action", {"resize": {"flavorRef": "c4-m2048"}})
        wait_for(lambda: lab.server_statuses()["resized"] == "VERIFY_RESIZE", "the resize")
        lab.seed([Server("created", "cmp03")])
        migrate(lab, "moved", "cmp04")

    proxy.on(call(change), path=USAGE)
    found = gather(connect(proxy.options))
    assert {server.name: server.host for server in found.servers} == lab.server_hosts()
    assert (named(found.servers)["resized"].vcpus, unlisted(found)) == (4, {"cmp01": 1})
    assert replace(gather(connect(proxy.options)), taken_at=found.taken_at) == found


def test_a_cloud_that_never_rests_is_gathered_with_less_room(lab, ids, proxy):
    rounds, before, warnings = count(1), unlisted(gather(connect(proxy.options))), []

    def change(request):
        number = next(rounds)
        lab.nova.put(f"/servers/{ids['renamed']}", {"server": {"name": f"name-{number}"}})
        if number == ROUNDS:
            migrate(lab, "late", "cmp05")

    proxy.on(call(change), path="changes-since=[^&]*$", times=None)
    found = gather(connect(proxy.options), warnings.append)
    late, renamed = (named(found.servers)[name] for name in ("late", f"name-{ROUNDS}"))
    assert (late.host, late.task_state, renamed.task_state) == ("cmp05", CHANGING, None)
    assert unlisted(found) == before | {"cmp01": before.get("cmp01", 0) + 1}
    assert warnings == ["Marked late as busy, because of a change while the cloud was read."]


def test_a_migration_in_flight_takes_room_on_both_hosts(lab, ids, proxy):
    lab.set_migration("big", seconds=60)
    lab.start_migration("big", "cmp08")
    record = lab.wait_for_migration("big", "running")
    before = named(gather(connect(proxy.options)).hosts)
    lab.nova.delete(f"/servers/{ids['big']}/migrations/{record['id']}")
    lab.wait_for_migration("big", "failed", "error")
    assert (before["cmp08"].unlisted_vcpus, before["cmp02"].unlisted_vcpus) == (4, 0)
    assert before["cmp08"].unlisted_servers >= 1


def test_changes_are_asked_for_by_the_clouds_clock(ids, proxy):
    slow_clock = rewrite(lambda reply: reply["token"].update(issued_at="2020-03-01T02:01:00.000000Z"))
    proxy.on(slow_clock, service="keystone", method="POST", times=None)
    found = gather(connect(proxy.options))
    assert "changes-since=2020-03-01T02:00:" in unquote(proxy.requests(path="changes-since")[0].path)
    assert found.taken_at > datetime(2021, 1, 1, tzinfo=UTC)
