"""Two samples of Nova's diagnostics, in shapes that the lab's hypervisor never gives."""

from functools import partial
from types import SimpleNamespace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.load import HostUse, ServerUse
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.diagnostics import (
    MOST_FAILURES_PER_HOST,
    read_counters,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.failures import ApiError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.parallel import MAX_CONCURRENT_READS

from tests.clouds import cloud, crowd, host, server
from tests.prometheus.measuring import StillClock, measured

STEADY = ServerUse(cpu=1, disk_bytes_per_second=6, network_bytes_per_second=7)


def steady(seconds):
    at = 100 + int(seconds)
    return {
        "cpu_details": [{"time": at * 500_000_000}] * 2,
        "disk_details": [{"read_bytes": at, "write_bytes": 2 * at}] * 2,
        "nic_details": [{"rx_octets": 3 * at, "tx_octets": 4 * at}],
    }


def failing(status, **more):
    def reply(_):
        raise ApiError(f"HTTP {status}.", status, **more)

    return reply


def sample(snapshot, replies, usual=steady):
    clock, asked = StillClock(), []

    def get(path):
        asked.append(path.split("/")[2])
        return replies.get(asked[-1], usual)(clock.seconds())

    counters = partial(read_counters, SimpleNamespace(get=get), clock)
    return measured(snapshot, source="diagnostics", clock=clock, counters=counters), asked


def test_only_running_servers_on_live_hosts_are_asked():
    servers = [server("s1", "A"), server("s2", "A"), server("off", "A", status="SHUTOFF"), server("lost", "B")]
    found, asked = sample(cloud(["A", host("B", up=False)], servers), {})
    assert sorted(asked) == ["s1", "s1", "s2", "s2"]
    assert found.load.servers == {"s1": STEADY, "s2": STEADY}
    assert (found.load.hosts, found.load.step_seconds) == ({"A": HostUse(cpu=2, recent_cpu=(2,))}, 30)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (failing(409), "refused"),
        (lambda at: failing(404)(at) if at else steady(at), "refused"),
        (lambda at: steady(-at), "reset"),
        (lambda at: steady(at) | {"cpu_details": [{"time": 10 - int(at > 0)}, {"time": int(at)}]}, "reset"),
        (lambda at: steady(at) | {"disk_details": steady(at)["disk_details"][: 2 if at else 1]}, "reset"),
        (lambda at: {"cpu_details": steady(at * 50)["cpu_details"]}, "implausible"),
    ],
)
def test_a_doubtful_server_has_no_figure_and_nor_has_its_host(reply, code):
    found, _ = sample(cloud(["A"], [server("s1", "A"), server("s2", "A")]), {"s2": reply})
    assert (found.load.servers, found.load.hosts, found.coverage["left_out"][code]) == ({"s1": STEADY}, {}, 1)


@pytest.mark.parametrize("nics", [[], [{"rx_octets": None, "tx_octets": None}], [{"rx_octets": -1, "tx_octets": -1}]])
def test_devices_without_counters_are_not_idle(nics):
    found, _ = sample(cloud(["A"], [server("s1", "A")]), {"s1": lambda at: steady(at) | {"nic_details": nics}})
    assert found.load.servers == {"s1": ServerUse(cpu=1, disk_bytes_per_second=6)}


def test_a_silent_host_is_given_up():
    snapshot = cloud(["A", "B"], [*crowd(100), server("s1", "B")])
    found, asked = sample(snapshot, {"s1": steady}, failing(500, transient=True))
    assert (found.cpu, found.coverage["left_out"]["refused"]) == ({"s1": 1}, 100)
    assert len(asked) <= 2 + MOST_FAILURES_PER_HOST + MAX_CONCURRENT_READS


def test_refusal_of_all_is_an_error_with_novas_reason():
    with pytest.raises(CloudError, match=r"no usable figure.*HTTP 403.*os-server-diagnostics"):
        sample(cloud(["A"], crowd(3)), {}, failing(403))


def test_an_empty_cloud_is_no_error():
    assert sample(cloud(["A"], []), {})[0].warnings == ""
