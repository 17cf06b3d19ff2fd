"""Ports, volumes and topologies, and clouds that do not show them."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.scheduling import Aggregate
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Server
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack import attachments
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.failures import NotOffered
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.flavors import read_flavor
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.images import image_with
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.servers import Listed

from tests.replayed_api import page, replayed_api

SIZES = {"vcpus": 1, "ram": 512, "disk": 1, "ephemeral": 0, "swap": 0}
FLAVOR, IMAGE = read_flavor({"original_name": "small", "extra_specs": {}, **SIZES}), image_with({})
SEGMENT = "Neutron segment id rack-1"
NO_TOPOLOGY = {"nodes": [], "pagesize_kb": None}


class Site:
    """Neutron, Cinder and Nova on one address, with pages of two."""

    def __init__(self):
        self.listed, self.ports, self.volumes, self.topologies = {}, [], [], {}
        self.failures, self.absent, self.asked, self.warnings, self.version = {}, False, [], [], "2.100"

    def add(self, name, vnics=("normal",), volumes=(), *, subnet="flat", from_volume=False, topology=NO_TOPOLOGY):
        for number, vnic in enumerate(vnics):
            port = {"device_id": name, "binding:vnic_type": vnic, "fixed_ips": [{"subnet_id": subnet}]}
            self.ports.append({"id": f"{name}-{number}", **port})
        ids = tuple(f"{name}-{device}" for device in volumes)
        for key, device in zip(ids, volumes, strict=True):
            attached = [{"server_id": name, "device": f"/dev/{device}"}]
            self.volumes.append({"id": key, "encrypted": False, "attachments": attached, **volumes[device]})
        origin = {"volume_backed": True} if from_volume else {"image": IMAGE.id}
        server = Server(id=name, name=name, host="A", vcpus=1, memory_mb=512, **origin)
        self.listed[name] = Listed(server, FLAVOR, None if from_volume else IMAGE, ids, "/dev/vda", bool(vnics), "")
        self.topologies[name] = topology

    def answer(self, path, query):
        self.asked.append(path)
        _, kind, *rest = path.split("/")
        if kind in self.failures:
            return self.failures[kind]
        if kind == "servers":
            return self.topologies.get(rest[0], 404)
        if kind == "volumes" and rest != ["detail"]:
            return next(({"volume": each} for each in self.volumes if each["id"] == rest[0]), 404)
        if kind == "volumes":
            return page(kind, self.volumes if query.get("all_tenants") else [], query, most=2)
        subnets = [{"id": "flat", "segment_id": None}, {"id": "routed", "segment_id": "rack-1"}]
        ports = [each for each in self.ports if each["device_id"] in query.get("device_id", [each["device_id"]])]
        shown = [
            {key: each[key] for key in query["fields"] if key in each}
            for each in (ports if kind == "ports" else subnets)
        ]
        return page(kind, shown, query, most=2)

    def read(self, only=None, aggregates=()):
        with replayed_api(self.answer) as api:

            def find():
                if self.absent:
                    raise NotOffered("The catalog lists none.")
                return api

            compute = replace(api, newest_version=self.version)
            cloud = SimpleNamespace(compute=compute, find_neutron=find, find_cinder=find)
            reader = attachments.Attachments(cloud, self.listed, only, self.warnings.append)
            servers = reader.added_to([each.server for each in self.listed.values()], aggregates)
        self.images = {image.id: image.properties for image in reader.boot_images.values()}
        return {server.id: server for server in servers}


@pytest.fixture
def site():
    return Site()


def having(servers, key):
    return {name: getattr(server, key) for name, server in servers.items() if getattr(server, key)}


def made_from(**properties):
    return {"volume_image_metadata": {"image_name": "private", "disk_format": "raw", **properties}}


def test_sriov_and_vdpa_ports_are_found(site):
    for vnic in ("normal", "direct", "direct-physical", "vdpa", "macvtap", "accelerator-direct"):
        site.add(vnic, ["normal", vnic])
    site.ports.append({"id": "loose", "device_id": "", "binding:vnic_type": "direct"})
    servers = site.read()
    assert having(servers, "hazards") == {
        **dict.fromkeys(("direct", "direct-physical", "vdpa"), ("direct_port",)),
        "macvtap": ("indirect_port",),
        "accelerator-direct": ("accelerator_port",),
    }
    assert (having(servers, "unread"), site.warnings, set(site.asked)) == ({}, [], {"/ports"})


def test_a_routed_subnet_ties_a_server_to_its_segments_aggregate(site):
    site.add("routed", subnet="routed")
    site.add("flat")
    assert having(site.read(aggregates=[Aggregate(name=SEGMENT)]), "segments") == {"routed": (SEGMENT,)}


def test_encryption_and_the_boot_volumes_properties_are_read_from_the_list(site):
    site.add("secret", volumes={"vdb": {}, "vdc": {"encrypted": True}})
    site.add("imaged", volumes={"vdb": made_from(hw_numa_nodes="2")})
    site.add("booted", volumes={"vdb": made_from(os_type="data"), "vda": made_from(vm_mode="hvm")}, from_volume=True)
    servers = site.read()
    assert having(servers, "hazards") == {"secret": ("encrypted_volume",)}
    assert site.images[servers["booted"].image] == {"disk_format": "raw", "hw_vm_mode": "hvm"}
    assert (servers["imaged"].image, set(site.asked)) == (IMAGE.id, {"/ports", "/volumes/detail"})


def test_a_server_whose_image_is_unknown_is_asked_for_its_topology(site):
    for name, page_size in (("numa", None), ("small", 4), ("huge", 2048)):
        site.add(name, volumes={"vda": {}}, from_volume=True, topology={"nodes": [{}], "pagesize_kb": page_size})
    site.add("plain", volumes={"vda": {}}, from_volume=True)
    assert having(site.read(), "hazards") == {"numa": ("numa",), "small": ("numa",), "huge": ("huge_pages",)}


@pytest.mark.parametrize(("cause", "unread"), [("many", "c"), ("old", "abc"), ("refused", "abc")])
def test_topologies_that_are_not_read_are_marked(site, monkeypatch, cause, unread):
    for name in "abc":
        site.add(name, volumes={"vda": {}}, from_volume=True)
    monkeypatch.setattr(attachments, "MAX_TOPOLOGIES", 2)
    site.version, site.failures = "2.77" if cause == "old" else "2.78", {"servers": 403} if cause == "refused" else {}
    assert having(site.read(), "unread") == dict.fromkeys(unread, ("topology",))


def test_one_topology_that_fails_hides_no_other(site):
    for name, topology in (("broken", 400), ("numa", {"nodes": [{}]})):
        site.add(name, volumes={"vda": {}}, from_volume=True, topology=topology)
    servers = site.read()
    assert (having(servers, "hazards"), having(servers, "unread")) == ({"numa": ("numa",)}, {"broken": ("topology",)})


def test_a_port_that_is_deleted_between_pages_is_an_outage(site):
    site.add("late", ["normal", "normal", "direct"])
    answer = site.answer
    site.answer = lambda path, query: 404 if "marker" in query else answer(path, query)
    assert having(site.read(), "hazards") == {"late": ("ports_unknown",)}


def test_a_run_looks_closely_at_its_own_servers_and_at_no_others(site):
    edited = {"nodes": [{}], "pagesize_kb": None}  # its volume's properties no longer say so
    site.add("mover", ["vdpa"], {"vda": {**made_from(), "encrypted": True}}, from_volume=True, topology=edited)
    for number in range(5):
        site.add(f"other-{number}", volumes={"vda": {}}, from_volume=True)
    assert having(site.read(only=["mover", "gone"]), "hazards") == {
        "mover": ("direct_port", "encrypted_volume", "numa")
    }
    assert site.asked == ["/ports", "/volumes/mover-vda", "/servers/mover/topology"]


@pytest.mark.parametrize("failure", ["absent", 401, 403, 404, 503])
def test_a_cloud_that_shows_neither_is_marked_and_only_an_outage_holds_servers(site, failure):
    site.add("attached", volumes={"vdb": {}})
    site.add("bare", vnics=())
    site.absent, site.failures = failure == "absent", dict.fromkeys(("ports", "volumes"), failure)
    servers = site.read()
    assert having(servers, "unread") == {"attached": ("ports", "volumes"), "bare": ("ports",)}
    held = {"attached": ("ports_unknown", "volumes_unknown"), "bare": ("ports_unknown",)}
    assert having(servers, "hazards") == (held if failure == 503 else {})
    assert [each.split(",")[0] for each in site.warnings] == ["Ports are not known", "Volumes are not known"]


def test_lists_that_are_silently_short_do_not_pass_for_whole(site):
    site.add("theirs", volumes={"vdb": {}})
    site.ports, site.volumes = [], []
    site.add("hidden")
    del site.ports[0]["binding:vnic_type"]
    site.add("ours", volumes={"vdb": {}})
    assert having(site.read(), "unread") == {"theirs": ("ports", "volumes"), "hidden": ("ports",)}
