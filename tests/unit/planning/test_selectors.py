"""The servers that a selector names, and hard rules that override one another."""

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy

from tests.clouds import cloud, group, plan_for, server

CLOUD = cloud(
    "AB",
    [
        server("small", "A", 1, 2, flavor="plain"),
        server("large", "A", 8, 32, flavor="fast", status="MIGRATING"),
        server("pinned", "A", 0, 16, resources={"PCPU": 4}, flavor="fast", tags=["db"]),
        server("off", "B", 2, 4, status="SHUTOFF"),
    ],
    [{**group("soft-affinity", "small", "off", "gone"), "id": "g1", "name": "Web"}],
    flavors=[{"id": "plain"}, {"id": "fast", "extra_specs": {"ssd": "True", "hw:cpu_policy": "dedicated"}}],
)


def policy_for(selector):
    return read_policy({"rules": [{"servers": selector, "avoid": "A"}]})


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ({"group": "web"}, "small off"),
        ({"group": ["g0", "g1"], "status": "shutoff"}, "off"),
        ({"status": "ACTIVE, PAUSED"}, "small large pinned"),
        ({"vcpus": 4}, "pinned"),
        ({"vcpus": 0}, ""),
        ({"vcpus": {"min": 4}}, "large pinned"),
        ({"vcpus": {"max": "2"}, "memory_mb": {"min": 4096, "max": 4096}}, "off"),
        ({"extra_specs": {"ssd": True, "hw:cpu_policy": "dedicated"}}, "large pinned"),
        ({"extra_specs": {"ssd": True, "hw:cpu_policy": "shared"}}, ""),
        ({"not": {"tag": "db"}}, "small large off"),
        ({"not": {"flavor": "fast", "vcpus": 8}}, "small pinned off"),
        ({"name": ".*l.*|off", "not": ["s.*", {"status": "SHUTOFF"}]}, "large"),
    ],
)
def test_the_servers_of_a_selector(selector, names):
    policy = policy_for(selector)
    assert Context(CLOUD, policy).rulebook.host_rules[0].servers == set(names.split())
    assert read_policy(to_data(policy)) == policy


def test_a_rule_without_a_name_is_called_by_its_keys():
    (rule,) = policy_for({"vcpus": {"min": 4}, "not": {"tag": "db"}}).rules
    assert (rule.label, to_data(rule.servers)) == (
        "vcpus 4 or more not (tag db) avoid A",
        {"vcpus": {"min": 4}, "not": [{"tag": ["db"]}]},
    )


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ({"status": "SHUTOF"}, r"servers.status\[0\]: 'SHUTOF' is not supported. Did you mean 'SHUTOFF'"),
        ({"vcpus": {"min": 8, "max": 4}}, "vcpus.min: is above max"),
        ({"vcpus": {"min": 2, "max": ""}}, "vcpus.max: is empty"),
        ({"tag": "db", "vcpus": ""}, "vcpus: is empty"),
        ({"tag": "db", "group": []}, "group: is empty"),
        ({"tag": "db", "not": {}}, "not: is empty"),
        ({"not": {"not": "a"}}, r"servers.not\[0\]: unknown key 'not'"),
        ({"not": "("}, r"servers.not\[0\]: "),
    ],
)
def test_a_slip_in_a_selector_is_refused(selector, message):
    with pytest.raises(InputError, match=message):
        policy_for(selector)


def overridden(names, *rules):
    snapshot = cloud("AB", [server(name, "A") for name in names.split()])
    written = [
        {"name": f"r{n}", "servers": servers, kind: others, **dict(more)}
        for n, (servers, kind, others, *more) in enumerate(rules)
    ]
    return [each for each in plan_for(snapshot, rules=written).warnings if "earlier rule" in each]


def test_an_overridden_rule_is_reported_once_with_an_example():
    rules = (r"a(\d)", "always_with", r"b(\d)"), ("a.*", "never_with", "b.*")
    (warning,) = overridden("a1 b1 a2 b2", *rules)
    assert "'r1' does not hold for some servers, such as a1 and b1, because the earlier rule 'r0'" in warning
    assert len(overridden("a b", ("a|b", "never_with", "a|b"), ("a|b", "always_with", "a|b"))) == 1


@pytest.mark.parametrize(
    ("names", "rules"),
    [
        ("a1 b2", [(r"a(\d)", "always_with", r"b(\d)"), ("a.*", "never_with", "b.*")]),
        ("a", [("a", "always_with", "a"), ("a", "never_with", "a")]),
        ("a b", [("a", "never_with", "b"), (".", "never_with", "."), ("x", "always_with", "y")]),
        ("a b", [("a", "always_with", "b"), ("a", "never_with", "b", ("weight", 5))]),
        ("a b", [("a", "always_with", "b"), (".", "never_with", ".")]),
    ],
    ids=["other captures", "one server", "both agree", "soft", "it holds in the other direction"],
)
def test_a_rule_that_loses_no_pair_is_not_reported(names, rules):
    assert overridden(names, *rules) == []
