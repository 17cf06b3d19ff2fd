"""Ports and volumes, on the real Neutron and Cinder. The hypervisor is the stand-in, and no root is needed."""

import contextlib
import json
import os
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather

from tests.ansible_run import Playbook
from tools.differential.comparing import opinions
from tools.lab import Hardware, Lab, Network, Port, Server, Settings, Volume
from tools.lab.admin import Admin
from tools.lab.asking import would_accept
from tools.lab.exchanges import answer
from tools.lab.proxy import Proxy

QUICK = {"migrate_poll_interval": 0.3, "drain_new_report": False, "ansible_pipelining": True}
OPTED_IN = {"move_unchecked": ["sriov_port", "encrypted_volume"]}
RACKS = Network("racks", segments=[["cmp01", "cmp03", "cmp05"], ["cmp02"]])
WITH_TRAIT = ("cmp01", "cmp04", "cmp05")
NEEDS_TRAIT = {"trait:CUSTOM_FAST": "required"}
VNIC_TYPES = ("direct", "direct-physical", "macvtap", "vdpa")

# These never move. Their ports, and their volumes, fill more than a page.
SERVERS = [
    Server("plain", "cmp01", project="shop", ports=[Port()], volumes=[Volume(), Volume()]),
    *(Server(kind, "cmp01", project="shop", ports=[Port(), Port(vnic_type=kind)]) for kind in VNIC_TYPES),
    Server("secret-data", "cmp01", project="shop", volumes=[Volume(encrypted=True)]),
    Server(
        "secret-root",
        "cmp01",
        project="shop",
        image={"os_distro": "debian"},
        volumes=[Volume(boot=True, encrypted=True)],
    ),
    Server("routed", "cmp01", project="shop", ports=[Port(), Port(RACKS)], migration_fails="check"),
    Server(
        "picky",
        "cmp01",
        project="shop",
        image=NEEDS_TRAIT,
        volumes=[Volume(), Volume(boot=True)],
        migration_fails="check",
    ),
]
NAMES = {server.name for server in SERVERS}
WITH_VOLUMES = {server.name for server in SERVERS if server.volumes}
WITH_PORTS = {server.name for server in SERVERS if server.ports}
STAYING = dict.fromkeys(VNIC_TYPES, "sriov_port") | dict.fromkeys(("secret-data", "secret-root"), "encrypted_volume")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Holds SERVERS. EVENKEEL_NEUTRON_LAB names a running lab of 5 hosts to use instead."""
    with contextlib.ExitStack() as stack:
        if running := os.environ.get("EVENKEEL_NEUTRON_LAB"):
            lab = Lab.attach(Path(running))
            lab.reset()
        else:
            lab = Lab.start(tmp_path_factory.mktemp("lab"), Settings(hosts=5, neutron_and_cinder=True))
            stack.callback(lab.stop)
        lab.refit(dict.fromkeys(WITH_TRAIT, Hardware(traits=["CUSTOM_FAST"])))
        lab.seed(SERVERS)
        yield lab


class Night:
    """One real run, which gathers and then plans to empty cmp01, with and without opting in."""

    def __init__(self, playbook, env):
        def plan(name, policy):
            options = {"snapshot": "{{ ansible_facts.evenkeel_snapshot }}", "policy": {"drain": ["cmp01"], **policy}}
            return {"name": name, "evenkeel.cloud.migration_plan": options}

        tasks = [{"evenkeel.cloud.placement_facts": {}}, plan("cautious", {}), plan("opted in", OPTED_IN)]
        self.run = playbook(tasks, extra_vars=QUICK, env=env)
        assert self.run.rc == 0, self.run.output
        self.snapshot = read_snapshot(self._fact("placement_facts", "evenkeel_snapshot"))
        self.plan, self.opted_in = self._fact("cautious", "evenkeel_plan"), self._fact("opted in", "evenkeel_plan")

    def _fact(self, task, name):
        return self.run.task(task).result["ansible_facts"][name]


def moved(plan):
    return {move["server_name"] for move in plan["moves"]} & NAMES


def staying(plan):
    return {each["server_name"]: each["code"] for each in plan["left_in_place"] if each["server_name"] in NAMES}


def unchecked(plan):
    return {note["code"] for note in plan["unchecked"]} & {"ports", "volumes"}


def unread(snapshot, part):
    return {server.name for server in snapshot.servers if part in server.unread} & NAMES


def findings(snapshot):
    return {s.name: (s.hazards, s.segments, s.image, s.unread) for s in snapshot.servers if s.name in NAMES}


def gathered(lab, **options):
    return gather(connect({"cloud": {"auth": lab.auth()}}), **options)


@contextlib.contextmanager
def changed_in_keystone(lab, kind, record, **changes):
    path = f"/{kind}s/{record['id']}"
    lab.keystone.patch(path, {kind: changes})
    try:
        yield
    finally:
        lab.keystone.patch(path, {kind: {key: record[key] for key in changes}})


def service(lab, name):
    (found,) = lab.keystone.get("/services", name=name)["services"]
    return found


@pytest.fixture(scope="module")
def usual(lab, tmp_path_factory):
    """A night on which everything answers, and the requests that it made."""
    with Proxy(lab) as proxy:
        return Night(Playbook(tmp_path_factory.mktemp("night")), proxy.env), proxy.log


def test_servers_with_sriov_ports_or_encrypted_volumes_stay_unless_opted_in(usual):
    night, _ = usual
    assert (staying(night.plan), moved(night.plan)) == (STAYING, NAMES - STAYING.keys())
    assert (staying(night.opted_in), moved(night.opted_in)) == ({}, NAMES)
    assert unchecked(night.plan) == set()


@pytest.mark.parametrize(
    ("name", "allowed", "code"), [("routed", "cmp03", "network_segment"), ("picky", "cmp04", "traits")]
)
def test_nova_agrees_about_a_segment_and_about_the_image_of_a_boot_volume(lab, usual, name, allowed, code):
    night, _ = usual
    targets = ("cmp02", "cmp03", "cmp04")
    ours = [each for each in opinions(night.snapshot, "default") if each.server.name == name]
    objections = {each.target.name: each.codes for each in ours if each.target.name in targets}
    assert objections == {target: set() if target == allowed else {code} for target in targets}
    assert [target for target in targets if would_accept(lab.nova, lab.server(name)["id"], target)] == [allowed]


def test_gathering_follows_the_pages_and_asks_about_no_single_server(usual):
    night, log = usual
    asked = Counter(urlsplit(each.path).path for each in log if each.service in ("neutron", "cinder"))
    # Pages of 5, for 11 ports, 3 subnets and 6 volumes.
    lists = {path: count for path, count in asked.items() if path.rstrip("/") not in ("", "/v3")}
    assert lists == {"/v2.0/ports": 3, "/v2.0/subnets": 1, "/v3/volumes/detail": 2}
    assert [
        each.path for each in log for server in night.snapshot.servers if f"/servers/{server.id}" in each.path
    ] == []


def test_a_close_look_at_some_servers_finds_the_same(lab, usual):
    night, _ = usual
    movers = [server.id for server in night.snapshot.servers]
    assert findings(gathered(lab, movers=movers)) == findings(night.snapshot)


def test_cinder_is_found_under_its_old_type_with_the_project_in_its_url(lab, usual):
    night, _ = usual
    cinder = service(lab, "cinder")
    (endpoint,) = lab.keystone.get("/endpoints", service_id=cinder["id"], interface="public")["endpoints"]
    with (
        changed_in_keystone(lab, "service", cinder, type="volumev3"),
        changed_in_keystone(lab, "endpoint", endpoint, url=f"{endpoint['url']}/%(tenant_id)s"),
    ):
        assert findings(gathered(lab)) == findings(night.snapshot)


def test_a_cloud_without_them_is_planned_and_the_plan_says_what_was_not_checked(lab, playbook):
    with (
        changed_in_keystone(lab, "service", service(lab, "neutron"), enabled=False),
        changed_in_keystone(lab, "service", service(lab, "cinder"), enabled=False),
    ):
        night = Night(playbook, lab.env)
    assert (moved(night.plan), unchecked(night.plan)) == (NAMES, {"ports", "volumes"})
    assert (unread(night.snapshot, "ports"), unread(night.snapshot, "volumes")) == (NAMES, WITH_VOLUMES)


def test_so_is_one_whose_policies_forbid_the_lists(lab, proxy, playbook):
    policy_file = lab.state.folder / "policy.yaml"  # each service reads it again when it has changed
    policy_file.write_text(json.dumps({"get_port": "!", "volume:get_all": "!"}))
    try:
        night = Night(playbook, proxy.env)
    finally:
        policy_file.write_text("{}")
    # Cinder refuses, but Neutron answers as if there were no ports.
    assert {each.status for each in proxy.requests(service="cinder", path="/volumes")} == {403}
    assert {each.status for each in proxy.requests(service="neutron", path="/ports")} == {200}
    assert (moved(night.plan), unchecked(night.plan)) == (NAMES, {"ports", "volumes"})
    assert (unread(night.snapshot, "ports"), unread(night.snapshot, "volumes")) == (WITH_PORTS, WITH_VOLUMES)


def test_a_403_from_a_gateway_before_neutron_does_not_hide_the_volumes(lab, proxy, playbook):
    proxy.on(answer(403), service="neutron", path="/v2.0/", times=None)
    night = Night(playbook, proxy.env)
    assert staying(night.plan) == {name: code for name, code in STAYING.items() if name in WITH_VOLUMES}
    assert unchecked(night.plan) == {"ports"}


def test_a_drain_is_refused_until_opted_in_and_then_takes_ports_and_volumes_along(lab, usual, playbook):
    narrow = Network("narrow", segments=[["cmp05", "cmp03"], ["cmp02", "cmp04"]])
    ids = lab.seed(
        [
            Server("router", "cmp05", project="shop", ports=[Port(narrow), Port(vnic_type="direct")]),
            Server(
                "vault", "cmp05", project="shop", image=NEEDS_TRAIT, volumes=[Volume(boot=True), Volume(encrypted=True)]
            ),
        ]
    )
    scope = {"scope": {"hosts": ["cmp0[2-5]"]}}

    def drain(policy):
        variables = {"evenkeel_drain_hosts": "cmp05", "evenkeel_policy": scope | policy, **QUICK}
        return playbook("drain", extra_vars=variables, env=lab.env)

    refused = drain({})
    blockers = {each["server_name"]: each["code"] for each in refused.task("role_step").result["blockers"]}
    assert (refused.rc, blockers) == (2, {"router": "sriov_port", "vault": "encrypted_volume"}), refused.output
    assert lab.migrations("router") == lab.migrations("vault") == []

    run = drain(OPTED_IN)
    assert run.rc == 0, run.output
    assert {name: lab.server_hosts()[name] for name in ids} == {"router": "cmp03", "vault": "cmp04"}
    assert [each["status"] for name in ids for each in lab.migrations(name)] == ["completed", "completed"]
    admin = Admin(lab.state)
    assert [port["binding:host_id"] for port in admin.neutron.get("/v2.0/ports", device_id=ids["router"])["ports"]] == [
        "cmp03"
    ] * 2
    volumes = admin.cinder.get("/volumes/detail", all_tenants=1, name="vault")["volumes"]
    assert [each["host_name"] for volume in volumes for each in volume["attachments"]] == ["cmp04"] * 2
