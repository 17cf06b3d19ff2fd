"""Reading snapshots, and through them the reading of values that all documents share."""

from datetime import UTC, datetime

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import (
    MAX_HOSTS,
    MAX_SERVERS,
    read_snapshot,
)

HOST = {"name": "cmp01", "vcpus": 8, "memory_mb": 16384}
SERVER = {"id": "s1", "name": "web-1", "host": "cmp01", "vcpus": 2, "memory_mb": 4096}
GROUP = {"id": "g1", "name": "web", "policy": "anti-affinity", "members": ["s1"]}


def snapshot(host=(), server=(), group=(), **top):
    lists = {"hosts": [HOST | dict(host)], "servers": [SERVER | dict(server)], "server_groups": [GROUP | dict(group)]}
    return lists | top


@pytest.mark.parametrize(
    "spelling",
    [
        snapshot(host={"vcpus": " 8 ", "memory_mb": 16384.0, "cpu_allocation_ratio": "1"}),
        snapshot(host={"enabled": "Yes", "up": 1, "zone": None}, server={"locked": "off"}),
        snapshot(server={"status": " active "}),
        snapshot(group={"policy": "Anti_Affinity", "members": "s1"}),
        snapshot(hosts={"Name": "cmp01", "vCPUs": 8, "memory-mb": 16384}),
    ],
)
def test_other_spellings_mean_the_same(spelling):
    assert read_snapshot(spelling) == read_snapshot(snapshot())


@pytest.mark.parametrize("time", ["2026-03-01T02:00:00Z", "2026-03-01 02:00", "2026-03-01T03:00:00+01:00"])
def test_times_are_utc(time):
    assert read_snapshot(snapshot(taken_at=time)).taken_at == datetime(2026, 3, 1, 2, tzinfo=UTC)


def test_capacity_takes_the_reserve_before_the_ratio():
    ratios = {"cpu_allocation_ratio": 2.5, "ram_allocation_ratio": 1.5}
    (host,) = read_snapshot(snapshot(host={"reserved_vcpus": 1, "reserved_memory_mb": 384, **ratios})).hosts
    assert (host.vcpu_capacity, host.memory_capacity_mb) == (17, 24000)


@pytest.mark.parametrize("status", ["SHUTOFF", "PASSWORD", "RESCUE", "SUSPENDED", "A_FUTURE_STATE"])
def test_any_other_status_is_kept(status):
    assert read_snapshot(snapshot(server={"status": status})).servers[0].status == status


def test_a_member_may_be_absent_even_if_a_tenant_uses_its_id_as_a_name():
    absent = snapshot(group={"members": ["shelved"]})
    gathered = snapshot(server={"name": "shelved"}, group={"members": ["shelved"]}, cloud={"id": "c"})
    assert [read_snapshot(each).server_groups[0].members for each in (absent, gathered)] == [("shelved",)] * 2


def test_what_is_written_reads_back():
    read = read_snapshot(snapshot(taken_at="2026-03-01T02:00:00Z", cloud={"id": "c"}, host={"zone": "az1"}))
    assert read_snapshot(to_data(read)) == read


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "is empty"),
        ([HOST], "expected a mapping with keys such as hosts, servers, found a list"),
        ({"hosts": []}, "the key 'servers' is missing"),
        (snapshot(format=2), "format: this release reads formats from 1 to 1, not 2. Upgrade"),
        (snapshot(taken_at="01/03/2026"), "taken_at: expected a time such as"),
        (snapshot(host={"memory": 1}), "hosts[0]: unknown key 'memory'. Did you mean 'memory_mb'?"),
        (snapshot(host={"VCPUS": 1}), "hosts[0]: the key 'vcpus' is given twice"),
        (snapshot(host={"memory_mb": "16 GB"}), "hosts[0].memory_mb: expected a number such as 4 or 1.5, with no unit"),
        (snapshot(host={"cpu_allocation_ratio": "nan"}), "hosts[0].cpu_allocation_ratio: expected a number"),
        (snapshot(host={"vcpus": True}), "hosts[0].vcpus: expected a number"),
        (snapshot(host={"vcpus": 1.5}), "hosts[0].vcpus: expected a whole number"),
        (snapshot(host={"vcpus": -1}), "hosts[0].vcpus: expected a number from 0 to"),
        (snapshot(host={"up": "down"}), "hosts[0].up: expected true or false"),
        (snapshot(host={"name": False}), "hosts[0].name: expected text (put it in quotes)"),
        (snapshot(hosts=[HOST, HOST]), "hosts[1].name: 'cmp01' is used twice"),
        (snapshot(servers=[{}] * (MAX_SERVERS + 1)), "servers: 200,001 entries are past the limit"),
        (snapshot(hosts=[HOST] * (MAX_HOSTS + 1)), "hosts: 20,001 entries are past the limit"),
        (snapshot(servers=[SERVER, SERVER]), "servers[1].id: 's1' is used twice"),
        (snapshot(server={"host": "cmp1"}), "servers[0].host: 'cmp1' is not among the hosts. Did you mean 'cmp01'?"),
        (snapshot(server={"status": "ACTVE"}), "servers[0].status: 'ACTVE' is not a status of Nova's. Did you mean"),
        (snapshot(group={"policy": "antiaffinity"}), "server_groups[0].policy: 'antiaffinity' is not supported. Did"),
        (snapshot(group={"members": ["web-1"]}), "server_groups[0].members: 'web-1' is a server's name. Write its id"),
        (snapshot(group={"members": ["s1, s2"]}), "server_groups[0].members: 's1, s2' is read as one id. Write a list"),
    ],
)
def test_a_refusal_names_the_file_the_key_and_the_cure(data, message):
    with pytest.raises(InputError) as refusal:
        read_snapshot(data, "cloud.yml")
    assert str(refusal.value).startswith(f"cloud.yml: {message}")
