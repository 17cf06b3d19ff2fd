"""What placement_facts reads from a real cloud."""

import json
import uuid
from dataclasses import replace

import pytest
import yaml
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.api import Api
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.modules.placement_facts import EXAMPLES

from tests.ansible_run import Playbook
from tools.lab import Group, LabError, Server

FACTS = "evenkeel.cloud.placement_facts"
PLACED = [
    Server("admin-1", "cmp01", vcpus=4, memory_mb=8192),
    Server("{{ 7*7 }}", "cmp01"),
    Server("web-1", "cmp02", project="shop", group="web"),
    Server("web-2", "cmp02", project="shop", group="web"),
    Server("paused", "cmp03", status="PAUSED", project="wiki"),
    Server("stopped", "cmp03", status="SHUTOFF"),
    Server("locked", "cmp04", locked=True, zone="west"),
    Server("stranded", "cmp08"),
]
GROUPS = [
    Group("web", max_server_per_host=2, project="shop"),
    *(Group(f"empty-{number}", "soft-affinity", project="wiki") for number in range(10)),
]


@pytest.fixture(scope="module")
def ids(lab):
    lab.reset()
    with pytest.raises(LabError, match="No valid host"):
        lab.seed([Server("failed-build", "cmp01", vcpus=500)])
    seeded = lab.seed(
        [*PLACED, Server("shelved", "cmp05", status="SHELVED_OFFLOADED")],
        groups=GROUPS,
        zones={"east": ["cmp01", "cmp02"], "west": ["cmp04"]},
        disabled=["cmp07"],
        down=["cmp08"],
    )
    leak = {
        "allocations": {provider_id(lab, "cmp01"): {"resources": {"VCPU": 3, "MEMORY_MB": 1000}}},
        "consumer_generation": None,
        "consumer_type": "MIGRATION",
        "project_id": "gone",
        "user_id": "gone",
    }
    lab.placement.put(f"/allocations/{uuid.uuid4()}", leak)
    return seeded


@pytest.fixture(scope="module")
def run(lab, ids, tmp_path_factory):
    names = "{{ ansible_facts.evenkeel_snapshot.servers | map(attribute='name') | list }}"
    tasks = [{FACTS: {"auth": lab.auth()}}, {"ansible.builtin.debug": {"msg": names}}]
    done = Playbook(tmp_path_factory.mktemp("facts"))(tasks, flags=["--check"])
    assert done.rc == 0, done.output
    return done


@pytest.fixture(scope="module")
def snapshot(run):
    return read_snapshot(fact(run.task(FACTS)))


def fact(task):
    return task.result["ansible_facts"]["evenkeel_snapshot"]


def provider_id(lab, host):
    return lab.placement.get("/resource_providers", name=f"{host}.lab.test")["resource_providers"][0]["uuid"]


def with_edited_replies(lab, path, edit):
    """The lab as a cloud whose compute API answers `path` as one that the lab cannot be would."""

    class Edited(Api):
        def _get_once(self, requested, *arguments):
            reply = super()._get_once(requested, *arguments)
            if requested == path:
                edit(reply)
            return reply

    cloud = connect({"cloud": {"auth": lab.auth()}})
    return replace(cloud, compute=Edited(**vars(cloud.compute)))


def test_every_placed_server_of_every_project_is_listed(snapshot, ids):
    found = {(s.id, s.name, s.host, s.vcpus, s.memory_mb, s.status, s.locked) for s in snapshot.servers}
    assert found == {(ids[s.name], s.name, s.host, s.vcpus, s.memory_mb, s.status, s.locked) for s in PLACED}
    assert len({server.project_id for server in snapshot.servers}) == 3


def test_lists_are_read_past_the_page_limit(lab, snapshot):
    assert len(lab.nova.get("/os-server-groups", all_projects=1)["server_groups"]) == 5
    assert [host.name for host in snapshot.hosts] == lab.hosts
    assert [group.name for group in snapshot.server_groups] == sorted(group.name for group in GROUPS)


def test_a_group_has_its_members_and_rules(snapshot, ids):
    web = snapshot.server_groups[-1]
    assert (web.policy, web.max_server_per_host) == ("anti-affinity", 2)
    assert set(web.members) == {ids["web-1"], ids["web-2"]}


def test_hosts_have_their_zone_and_state(snapshot):
    assert [host.zone for host in snapshot.hosts[:4]] == ["east", "east", "nova", "west"]
    assert [host.name for host in snapshot.hosts if not host.enabled] == ["cmp07"]
    assert [host.name for host in snapshot.hosts if not host.up] == ["cmp08"]


def test_capacity_and_leaked_usage_come_from_placement(snapshot):
    first, *others = snapshot.hosts
    assert (first.vcpus, first.vcpu_capacity, first.memory_capacity_mb) == (48, 192, 194560 - 512)
    assert (first.unlisted_vcpus, first.unlisted_memory_mb) == (3, 1000)
    assert {(host.unlisted_vcpus, host.unlisted_memory_mb) for host in others} == {(0, 0)}


def test_names_are_neither_masked_nor_templated(run):
    assert {"admin-1", "{{ 7*7 }}"} <= set(run.task("debug").result["msg"])
    assert not run.changed


def test_dest_holds_the_snapshot_and_the_fact_a_summary(lab, snapshot, playbook, tmp_path):
    dest = tmp_path / "cloud.json"
    run = playbook(
        [
            {FACTS: {"dest": tmp_path / "checked.json"}, "check_mode": True},
            {FACTS: {"dest": dest}},
            {FACTS: {"dest": dest}},
        ],
        env=lab.env,
    )
    assert [task.changed for task in run.tasks] == [True, True, False], run.output
    assert not (tmp_path / "checked.json").exists()
    saved = read_snapshot(json.loads(dest.read_text()))
    assert (saved.hosts, saved.servers) == (snapshot.hosts, snapshot.servers)
    summary = fact(run.tasks[-1])
    assert "servers" not in summary
    assert (summary["file"], summary["counts"]) == (str(dest), {"hosts": 8, "servers": 8, "server_groups": 11})


def test_the_documented_examples_run(lab, ids, playbook, tmp_path):
    run = playbook(yaml.safe_load(EXAMPLES), env=lab.env)
    assert run.rc == 0, run.output
    assert run.task("debug").result["msg"] == ["cmp07"]
    assert (tmp_path / "snapshot.json").exists()


def test_a_host_without_vcpu_inventory_is_left_out_with_a_warning(lab, ids, playbook):
    path = f"/resource_providers/{provider_id(lab, 'cmp06')}/inventories"
    inventories = lab.placement.get(path)["inventories"]
    lab.placement.delete(f"{path}/VCPU")
    try:
        run = playbook([{FACTS: {}}], env=lab.env)
    finally:
        lab.placement.put(path, {**lab.placement.get(path), "inventories": inventories})
    assert {host["name"] for host in fact(run.task(FACTS))["hosts"]} == set(lab.hosts) - {"cmp06"}
    assert "Left out cmp06" in run.output


def test_ironic_nodes_and_their_servers_are_left_out(lab, ids):
    def make_bare_metal(reply):
        for node in reply["hypervisors"]:
            if node["service"]["host"] in ("cmp02", "cmp03"):
                node.update(hypervisor_type="ironic", service={"host": "cmp02"})

    warnings = []
    snapshot = gather(with_edited_replies(lab, "/os-hypervisors/detail", make_bare_metal), warnings.append)
    assert {server.host for server in snapshot.servers} == {"cmp01", "cmp04", "cmp08"}
    assert warnings[0] == "Left out cmp02, with 2 server(s), because bare metal cannot be live-migrated."


@pytest.mark.parametrize(
    ("path", "edit", "message"),
    [
        ("/os-services", lambda reply: reply["services"].append({"host": "far1", "status": "UNKNOWN"}), "cell of far1"),
        ("/servers/detail", lambda reply: reply["servers"][0].pop("OS-EXT-SRV-ATTR:host"), "would be incomplete"),
    ],
    ids=["down cell", "hidden host"],
)
def test_partial_answers_are_an_error(lab, ids, path, edit, message):
    with pytest.raises(CloudError, match=message):
        gather(with_edited_replies(lab, path, edit))
