"""An anonymised cloud gives the same plan, and holds nothing of the original."""

import json
import random
import re

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._planning.planner import make_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.reading import read_policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.model.effort import Effort
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.aliases import Aliases
from ansible_collections.evenkeel.cloud.plugins.module_utils._what_if.anonymising import anonymised

from tests.clouds import cloud, crowd, group, host, random_cloud, server, with_nova_rules, with_operators_rules

AIMS = [
    {},
    {"costs": {"cpu_load_balance": 1000, "traffic": 100, "moves": 1}},
    {"goal": "repair", "failover": True},
    {"goal": "consolidate", "spare_hosts": 1},
    {"make_space": {"flavor": "acme.large", "vcpus": 4, "count": 2, "project": "Acme shop"}},
    {"preset": "evenly_distributed", "thresholds": {"high_utilization": 50}},
    {"project_max_moves": {"acme shop": 1, "acme-gone": 0}, "scope": {"hosts": "h00[0-4]"}},
    {
        "goal": "maintenance",
        "maintenance": {"hosts": "h00[1-5]", "at_once": 2, "within": "rack", "stop": {"tag": "a"}, "done": "h002"},
    },
]
FLAVORS = [
    {"id": "acme-1", "name": "acme.large", "extra_specs": {"acme:cost": "acme", "acme_disk": "<in> fast"}},
    {
        "id": "acme-2",
        "extra_specs": {"capabilities:hypervisor_hostname": "s>= h002", "trait_acme:CUSTOM_ACME": "forbidden"},
    },
    {"id": "acme-3", "extra_specs": {"pci_passthrough:alias": "acme-gpu:1", "hw:cpu_policy": "shared"}},
]
IMAGES = [
    {"id": "acme-a", "properties": {"os_distro": "acme-os", "hw_disk_bus": "scsi", "disk_format": "qcow2"}},
    {"id": "acme-b", "properties": {"os_distro": "acme-other", "hw_architecture": "amd64"}},
]


def private_case(seed):
    """With 'acme' or an address in every other place that can hold an operator's or a tenant's text."""
    rng = random.Random(seed)
    hosts = rng.randint(6, 8)
    snapshot, policy = random_cloud(seed, hosts, 4 * hosts, rng.choice([0.3, 0.6]))
    data, written = map(to_data, with_operators_rules(with_nova_rules(snapshot, seed), policy, seed))
    names = [each["name"] for each in data["hosts"]]
    for number, each in enumerate(data["hosts"]):
        each |= {"hypervisor_hostname": f"{each['name']}.acme.org", "host_ip": f"10.9.{number % 2}.{number}"}
        each |= {"provider_id": f"acme-{number}", "cpu_model": "acme-cpu", "hypervisor_type": "QEMU"}
        each["traits"] = [*each.get("traits", ()), "COMPUTE_IMAGE_TYPE_QCOW2", *["CUSTOM_ACME"] * (number == 3)]
        each.setdefault("resources", {})["CUSTOM_ACME_SEAT"] = {"total": 3}
    for each in data["servers"]:
        each |= {"metadata": {"acme-role": rng.choice(["acme-x"] + ["acme-y"] * 12)}, "image": rng.choice(IMAGES)["id"]}
        if rng.random() < 0.3:
            each["flavor"] = rng.choice(FLAVORS)["id"]
        if rng.random() < 0.1:
            each["scheduler_hints"] = {
                "build_near_host_ip": "10.9.1.77",
                "cidr": rng.choice(["/24", "/16"]),
                "acme": "x",
            }
            each["resources"]["CUSTOM_ACME_SEAT"] = 1
    data["servers"][0] |= {"segments": ["acme-os"], "unread": ["volumes"]}
    data["servers"][1] |= {"hazards": ["direct_port", "encrypted_volume"]}
    data["servers"][2] |= {"volume_backed": True, "other_disks": True}
    data["hosts"][0]["children"] = [{"capacity": {"CUSTOM_ACME_SEAT": 3}, "traits": ["CUSTOM_ACME"]}]
    data["aggregates"] += [
        {"name": "acme-fast", "hosts": [*names[1:], "acme-ironic"], "metadata": {"acme_disk": "acme-fast, acme"}},
        {"name": "acme-os", "hosts": names[:2], "metadata": {"os_distro": "acme-os", "filter_tenant_id_acme": "p, q"}},
        {"name": "acme-big", "hosts": names[-1:], "metadata": {"instance_type": "acme.large"}},
    ]
    data |= {
        "cloud": {"id": "acme-id", "name": "acme", "region": "acme-1"},
        "flavors": data["flavors"] + FLAVORS,
        "images": IMAGES,
        "cpu_models": [{"id": "acme-cpu", "arch": "x86_64", "vendor": "acme", "model": "acme", "features": ["acme"]}],
        "project_names": {"p": "Acme shop", "q": "acme-q"},
        "left_out": [{"code": "ironic", "reason": "acme", "hosts": ["acme-ironic"]}],
    }
    rng.shuffle(data["hosts"])
    written["rules"] += [{"name": "acme", "servers": {"flavor": "acme.large", "name": r".*(\d)"}, "spread": "rack"}]
    written |= {"costs": None, "balancer": None, "filters": None, **AIMS[seed % len(AIMS)]}
    written["exclude"] = {"metadata": {"acme-role": "acme-x"}, "names": "acme-.*"}
    written["nova"] = {"cells": {"acme-cell": names[-2:]}} if seed % 4 == 1 else {}
    written["nova"] |= {"storage_domains": {"acme-ceph": names[::2]}} if seed % 4 == 2 else {}
    return read_snapshot(data), read_policy(written)


def outline(snapshot, policy, seed):
    """The plan, with places in the snapshot instead of names."""
    plan = make_plan(snapshot, policy, seed, Effort(0.02))
    hosts, ids = [None, "", *(each.name for each in snapshot.hosts)], [None, *(each.id for each in snapshot.servers)]
    moves = [(ids.index(m.server_id), hosts.index(m.source), hosts.index(m.target), m.code) for m in plan.moves]
    unresolved = sorted((each.code, each.cause, ids.index(each.server_id)) for each in plan.unresolved)
    return moves, unresolved, plan.before, plan.after, plan.slots


@pytest.mark.parametrize("seed", range(10))
def test_the_same_plan_and_none_of_the_words(seed):
    snapshot, policy = private_case(seed)
    text = json.dumps([to_data(each) for each in anonymised(snapshot, policy)])
    assert not re.findall(
        r"acme|10\.9\.\d\.|h0\d\d|web-|db-|pair-|loud-|quiet|gold|ssd|ceph|rack|az\d|\"[a-ep-r]\"", text, re.I
    )
    new_snapshot, new_policy = json.loads(text)
    assert outline(read_snapshot(new_snapshot), read_policy(new_policy), seed) == outline(snapshot, policy, seed)


@pytest.mark.parametrize("aim", [{}, {"goal": "consolidate"}, {"drain": ["A", "F", "L"], "drain_excluded": True}])
def test_blazar_selectors_exclusions_and_pressure_keep_their_meaning(aim):
    servers = [*crowd(3, tags=["acme-rest"]), *crowd(5, "B"), *crowd(1, "L"), server("spot", "F", flavor="acme-spot")]
    snapshot = cloud(
        "ABCDFL",
        servers,
        [{**group("soft-affinity", "web-B0"), "name": "acme-group"}],
        flavors=[{"id": "acme-spot", "extra_specs": {"blazar:preemptible": "true"}}],
        aggregates=[
            {"name": "acme-free", "hosts": ["F"]},
            {"name": "acme-lease", "hosts": ["L"], "metadata": {"availability_zone": "blazar_acme"}},
        ],
        load={"hosts": {"B": {"io_pressure": 40}}},
    )
    selector = {"group": "acme-group", "status": "ACTIVE", "vcpus": {"min": 1}, "not": {"extra_specs": {"acme": "1"}}}
    written = {
        "rules": [{"servers": selector, "require": "D"}],
        "exclude": {"tags": "acme-rest", "ids": "web-A0"},
        "nova": {"blazar_free_pools": "acme-free"},
        "thresholds": {"max_io_pressure": 10},
    }
    policy = read_policy(written | aim)
    text = json.dumps([to_data(each) for each in anonymised(snapshot, policy)])
    new_snapshot, new_policy = json.loads(text)
    assert "acme" not in text
    assert outline(read_snapshot(new_snapshot), read_policy(new_policy), 1) == outline(snapshot, policy, 1)


def test_names_that_look_like_aliases_or_like_our_own_words():
    snapshot = cloud(["host-2", "host-1"], [server("server-1", "host-1", tags=["balance", "active", "1"])])
    once = anonymised(snapshot, read_policy({"rules": [{"servers": {"tag": "balance"}, "avoid": "host-1"}]}))
    assert [each.name for each in once[0].hosts] == ["host-02", "host-01"]
    assert anonymised(*once)[0].servers[0].host == "host-001"


def test_a_leak_is_refused(monkeypatch):
    monkeypatch.setattr(Aliases, "trait", lambda self, name: name)
    with pytest.raises(InputError, match="would leave CUSTOM_ACME"):
        anonymised(cloud([host("A", traits=["CUSTOM_ACME"])], []), read_policy({}))


def test_a_rule_that_would_say_something_else_is_refused():
    hosts = [host("A", traits=["COMPUTE_STORAGE_BUS_ODD"]), host("B")]
    snapshot = cloud(hosts, [server("s", "A", image="i")], images=[{"id": "i", "properties": {"hw_disk_bus": "odd"}}])
    with pytest.raises(InputError, match="would change which hosts can take the server s"):
        anonymised(snapshot, read_policy({}))


def test_a_plugin_is_refused():
    with pytest.raises(InputError, match="a plug-in can read any name"):
        anonymised(cloud(["A"], []), read_policy({"plugins": {"kind": "filter", "file": "f.py"}}))
