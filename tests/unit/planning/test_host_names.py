"""Hosts named by hypervisor, inventory group, aggregate or pattern."""

import json

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._ansible.shared.options import hosts_in
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.host_names import HostNames

from tests.module_call import call

HOSTS = {"a1": ["a1.dc.test"], "a2": ["a2.dc.test"], "b1.dc": [], "b1-dc": [], "c1.east": [], "c1.west": [], "d1": []}
AGGREGATES = {"fast": ["a2", "a1", "gone"], "rack": ["a1", "a2"], "mixed": ["a1"], "a1": ["a2"], "none": []}
GROUPS = {"rack": ["a2.dc.test", "a1"], "mixed": ["a2"], "all": ["a1", "control"], "bare": ["d1.dc.test", "b1"]}


def resolve(text):
    return HostNames(HOSTS, AGGREGATES, GROUPS).resolve(hosts_in(text.split(",")), "hosts")


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("a1", "a1"),
        ("a2.dc.test, a1,a2", "a2 a1"),
        ("fast", "a1 a2"),
        ("rack", "a2 a1"),
        ("bare", "d1 b1.dc"),
        ("group:mixed aggregate:mixed", "a2 a1"),
        ("b1.dc", "b1.dc"),
        ("b[12].dc", "b1.dc"),
        ("[ab][12]", "a1 a2"),
        (r"a\d{1,2}", "a1 a2"),
        ("c1.*", "c1.east c1.west"),
        ("['a[12]', 'd1']", "a1 a2 d1"),
        ("[a1, d1]", "a1 d1"),
    ],
)
def test_a_name_stands_for_its_hosts_in_order(text, hosts):
    assert resolve(text) == hosts.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mixed", r"ambiguous. Write group:mixed \(a2\) or aggregate:mixed \(a1\)"),
        ("c1", "ambiguous"),
        ("all", "'control', of the inventory group all, is no compute host"),
        ("none", "has no compute host"),
        ("a.", "matches no whole host name"),
        ("a1.other.test", "matches no whole host name"),
        ("a1,fsat", "Did you mean 'fast'"),
        ("*", r"write '\.\*'"),
    ],
)
def test_a_doubtful_name_is_an_error(text, words):
    with pytest.raises(InputError, match=words):
        resolve(text)


def test_a_what_if_and_a_policy_take_such_names():
    hosts = [{"name": name, "vcpus": 8, "memory_mb": 8192} for name in "ABC"]
    snapshot = {"hosts": hosts, "servers": [], "aggregates": [{"name": "old", "hosts": ["B"]}]}
    groups = json.dumps({"rack": ["A"]})
    edited = call("snapshot_edit", snapshot=snapshot, changes={"remove": ["rack"]}, _inventory_groups=groups)
    planned = call("migration_plan", snapshot=edited["ansible_facts"]["evenkeel_snapshot"], policy={"drain": "old"})
    assert planned["ansible_facts"]["evenkeel_plan"]["policy"]["drain"] == ["B", "A"]
