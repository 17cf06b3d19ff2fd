import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._metrics.matching import match_hosts

from tests.clouds import cloud, host

HOSTS = cloud(
    [
        host("c1", hypervisor_hostname="c1.example.org", host_ip="192.0.2.1"),
        host("c2.example.org", hypervisor_hostname="kvm2.example.org", host_ip="2001:db8::2"),
        "c3.east",
        "c3.west",
        "192",
    ],
    [],
).hosts


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, "c1") for name in ("c1", "C1:9100", "c1.example.org.", "c1.mgmt:9100", "192.0.2.1:9100")),
        *((name, "c2.example.org") for name in ("c2", "kvm2:9100", "[2001:db8::2]:9100", "2001:db8::2")),
        ("c3.east:9100", "c3.east"),
        *((name, None) for name in ("c3", "c10", "c2.elsewhere.org", "192.0.2.9:9100", "")),
    ],
)
def test_one_name(name, meant):
    assert match_hosts(HOSTS, [name]).get(name) == meant


def test_rivals_for_a_host():
    assert match_hosts(HOSTS, ["c1.east", "c1.west"]) == {}
    assert match_hosts(HOSTS, ["c1.east", "c1.example.org"]) == {"c1.example.org": "c1"}
    assert match_hosts(HOSTS, ["c1.east:9100", "c1.east:9101"]) == {"c1.east:9100": "c1", "c1.east:9101": "c1"}
