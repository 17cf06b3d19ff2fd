"""What the scheduler consults, gathered from a varied cloud and judged by Placement's own records."""

import os
import uuid
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._checking.replay import Replay
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.policy import Policy
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.reading.records import to_data
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.scheduling import Flavor, Inventory, Units
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.connection import connect
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.gather import gather
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.migrations import NovaCompute
from ansible_collections.evenkeel.cloud.plugins.module_utils._policy.context import Context

from tools.lab import Aggregate, Group, Hardware, Pool, Server
from tools.lab.client import Client, log_in
from tools.lab.exchanges import answer, drop, rewrite

HOST = "OS-EXT-SRV-ATTR:host"
LISTING = "/servers/detail"
IMAGE = {"vm_mode": "hvm", "trait:CUSTOM_FAST": "required", "os_command_line": "key=1", "build_notes": "long"}
OVERRIDES = {"resources:VCPU": "0", "resources:PCPU": "2", "resources:DISK_GB": "0"}
GROUPED = {"resources1:CUSTOM_SEAT": "1", "resources2:CUSTOM_SEAT": "2", "group_policy": "none"}
SERVERS = [
    Server("plain", "cmp01", project="shop", group="web", metadata={"role": "web", "db_password": "hunter2"}),
    Server("disks", "cmp01", ephemeral_gb=3, swap_mb=1025, zone="east", status="SHUTOFF"),
    Server("imaged", "cmp02", image=IMAGE, hints={"different_host": ["plain"]}),
    Server("orphan", "cmp02", image={"os_distro": "gone"}),
    Server("seats", "cmp02", extra_specs=GROUPED, forced=True),
    Server("pinned", "cmp03", vcpus=2, extra_specs=OVERRIDES, forced=True),
    Server("pooled", "cmp04", disk_gb=30),
]
HARDWARE = {
    "cmp02": Hardware({"CUSTOM_SEAT": {"total": 8, "max_unit": 4}}, traits=["CUSTOM_FAST"], host_ip="127.0.0.2"),
    "cmp03": Hardware({"VCPU": None, "PCPU": {"total": 16}}, hypervisor_version=2000, cpu_features=["avx"]),
    "cmp06": Hardware(traits=["CUSTOM_FAST"]),
}


def provider_id(lab, name):
    return lab.placement.get("/resource_providers", name=name)["resource_providers"][0]["uuid"]


def move_disk(lab, server_id, pool_id):
    """Nova does not boot from a sharing provider on a named host."""
    record = lab.placement.get(f"/allocations/{server_id}")
    (local,) = record["allocations"].values()
    record["allocations"][pool_id] = {"resources": {"DISK_GB": local["resources"].pop("DISK_GB")}}
    lab.placement.put(f"/allocations/{server_id}", {**record, "consumer_type": "INSTANCE"})


@pytest.fixture(scope="module")
def ids(lab):
    lab.reset()
    lab.seed([], pools=[Pool("ceph", ["cmp04", "cmp05"], 500)])
    lab.refit(HARDWARE)
    seeded = lab.seed(
        SERVERS,
        groups=[Group("web", project="shop")],
        zones={"east": ["cmp01"]},
        aggregates=[Aggregate("ssd", ["cmp05", "cmp02"], {"ssd": "true"})],
        leaks={"cmp02": {"CUSTOM_SEAT": 1}, "cmp06": {"MEMORY_MB": 194560 - 512}},
    )
    move_disk(lab, seeded["pooled"], provider_id(lab, "ceph"))
    lab.refit(HARDWARE | {host: Hardware({"DISK_GB": None}) for host in ("cmp04", "cmp05")})
    lab.nova.put(f"/servers/{seeded['plain']}/tags", {"tags": ["b", "a"]})
    Client(lab.state, "glance", log_in(lab.state)).delete(f"/v2/images/{lab.server('orphan')['image']['id']}")
    root = provider_id(lab, "cmp07.lab.test")
    children = [str(uuid.uuid4()), str(uuid.uuid4())]
    for child, total in zip(children, (2, 3), strict=True):
        lab.placement.post("/resource_providers", {"name": child, "uuid": child, "parent_provider_uuid": root})
        body = {"inventories": {"VGPU": {"total": total}}, "resource_provider_generation": 0}
        lab.placement.put(f"/resource_providers/{child}/inventories", body)
    body = {"traits": ["CUSTOM_FAST"], "resource_provider_generation": 1}
    lab.placement.put(f"/resource_providers/{children[0]}/traits", body)
    yield seeded
    for child in children:
        lab.placement.delete(f"/resource_providers/{child}")
    lab.reset()


@pytest.fixture(scope="module")
def snapshot(lab, ids):
    return gather(connect({"cloud": {"auth": lab.auth()}}))


def through(proxy, warn=lambda message: None):
    cloud = connect(proxy.options)
    hasty = replace(cloud.compute.transport, sleep=lambda seconds: None)
    apis = {name: replace(getattr(cloud, name), transport=hasty) for name in ("compute", "placement")}
    return gather(replace(cloud, **apis), warn)


def named(records):
    return {record.name: record for record in records}


def image_of(snapshot, name):
    return {image.id: image for image in snapshot.images}.get(named(snapshot.servers)[name].image)


def edit_server(proxy, name, edit):
    def edit_page(page):
        for record in page["servers"]:
            if record.get("name") == name:
                edit(record)

    proxy.on(rewrite(edit_page), path=LISTING, times=None)


def test_each_server_asks_what_nova_claimed_for_it(lab, snapshot):
    assert len(snapshot.servers) == len(SERVERS)
    for server in snapshot.servers:
        held = lab.placement.get(f"/allocations/{server.id}")["allocations"].values()
        asked = Counter(VCPU=server.vcpus, MEMORY_MB=server.memory_mb, **server.resources)
        assert +asked == sum((Counter(each["resources"]) for each in held), Counter()), server.name


def test_servers_have_their_labels_and_state(lab, snapshot):
    plain, disks = (named(snapshot.servers)[name] for name in ("plain", "disks"))
    assert (plain.tags, plain.metadata) == (("a", "b"), {"db_password": "********", "role": "web"})
    assert (plain.other_disks, disks.other_disks) == (False, True)
    assert (plain.power_state, disks.power_state) == (None, "shutdown")
    assert snapshot.project_names == {lab.project_id(name): name for name in ("admin", "shop")}
    assert {flavor.id: flavor for flavor in snapshot.flavors}[
        named(snapshot.servers)["seats"].flavor
    ].extra_specs == GROUPED


def test_hosts_have_their_hardware(snapshot):
    hosts, models = named(snapshot.hosts), {model.id: model for model in snapshot.cpu_models}
    assert hosts["cmp02"].resources["CUSTOM_SEAT"] == Inventory(total=8, unlisted=1)
    assert (hosts["cmp02"].units["CUSTOM_SEAT"], hosts["cmp02"].host_ip) == (Units(max_unit=4), "127.0.0.2")
    assert (hosts["cmp03"].vcpus, hosts["cmp03"].resources["PCPU"].total) == (0, 16)
    assert (hosts["cmp03"].hypervisor_version, models[hosts["cmp03"].cpu_model].features) == (2000, ("avx",))
    assert (hosts["cmp07"].resources["VGPU"].total, hosts["cmp07"].units["VGPU"].max_unit) == (5, 3)
    assert {each.capacity["VGPU"]: each.traits for each in hosts["cmp07"].children} == {2: ("CUSTOM_FAST",), 3: ()}
    assert [name for name, host in hosts.items() if "CUSTOM_FAST" in host.traits] == ["cmp02", "cmp06"]
    assert hosts["cmp06"].unlisted_memory_mb == hosts["cmp06"].memory_capacity_mb


@pytest.mark.parametrize("suffix", ["", "1"])
@pytest.mark.parametrize(
    ("demand", "count", "fits"), [("required", 2, True), ("required", 3, False), ("forbidden", 3, True)]
)
def test_a_devices_trait_is_judged_as_placement_judges_it(lab, snapshot, suffix, demand, count, fits):
    query = {"resources": "MEMORY_MB:1" + f",VGPU:{count}" * (not suffix)}
    query |= {f"required{suffix}": "!" * (demand == "forbidden") + "CUSTOM_FAST"}
    query |= {f"resources{suffix}": f"VGPU:{count}"} if suffix else {}
    offered = bool(lab.placement.get("/allocation_candidates", **query)["allocation_requests"])

    specs = {f"resources{suffix}:VGPU": str(count), f"trait{suffix}:CUSTOM_FAST": demand}
    server = replace(named(snapshot.servers)["plain"], flavor="gpu", resources={"VGPU": count})
    cloud = replace(snapshot, servers=(server,), flavors=(Flavor(id="gpu", extra_specs=specs),))
    codes = {each.code for each in Replay(Context(cloud, Policy())).refusals(server, "cmp07")}
    assert (offered, not codes & {"traits", "device_traits"}) == (fits, fits)


def test_aggregates_and_shared_storage_are_listed(snapshot):
    ssd, (pool,) = named(snapshot.aggregates)["ssd"], snapshot.shared_pools
    assert (ssd.hosts, ssd.metadata) == (("cmp02", "cmp05"), {"ssd": "true"})
    assert (pool.name, pool.hosts, pool.inventory) == ("ceph", ("cmp04", "cmp05"), Inventory(total=500))


@pytest.mark.parametrize(("cap", "version"), [("2.68", "2.68"), ("2.96", "2.96"), ("2.99", "2.99"), ("2.104", "2.100")])
def test_each_version_gives_what_it_can(lab, ids, proxy, cap, version):
    offered = os.environ.get("EVENKEEL_LAB_MAX_VERSION") or lab.nova.get("/")["version"]["version"]
    if int(offered[2:]) < int(version[2:]):
        pytest.skip(f"the lab offers only {offered}")
    proxy.max_version, minor = cap, int(version[2:])
    found = through(proxy)
    plain, disks, imaged = (named(found.servers)[name] for name in ("plain", "disks", "imaged"))
    assert found.compute_api_version == version
    assert (plain.unpinned, disks.unpinned, disks.pinned_zone) == (minor >= 96, False, "east" if minor >= 96 else None)
    assert imaged.scheduler_hints == ({"different_host": (ids["plain"],)} if minor >= 100 else {})
    assert plain.scheduler_hints == {}
    expected = {"disk_format": "raw", "hw_vm_mode": "hvm", "trait:CUSTOM_FAST": "required"}
    assert (image_of(found, "imaged").properties, image_of(found, "imaged").partial) == (expected, False)
    orphan = image_of(found, "orphan")
    assert (orphan.partial and orphan.properties["os_distro"] == "gone") if minor >= 98 else orphan is None
    singly = [each.path.partition("/servers/")[2] for each in proxy.requests(path=r"/servers/[0-9a-f]{8}")]
    assert singly == [f"{ids['orphan']}/topology"] * (78 <= minor < 98)
    assert read_snapshot(to_data(found)) == found


def test_passing_failures_change_nothing(snapshot, proxy):
    faults = [
        proxy.on(answer(429, retry_after=1), path=LISTING, skip=1),
        proxy.on(answer(503), path="/inventories", times=3),
        proxy.on(drop(), path="/allocation_candidates"),
    ]
    assert replace(through(proxy), taken_at=snapshot.taken_at) == snapshot
    assert [fault.hits for fault in faults] == [1, 3, 1]


def test_servers_come_in_smaller_pages_after_a_gateway_time_out(snapshot, proxy):
    proxy.on(answer(504), path=rf"{LISTING}(?!.*limit=50\b)", times=None)
    assert replace(through(proxy), taken_at=snapshot.taken_at) == snapshot


def test_projects_that_keystone_cuts_from_its_list_are_named(snapshot, proxy):
    cut = rewrite(lambda reply: reply.update(projects=reply["projects"][:1], truncated=True))
    fault = proxy.on(cut, service="keystone", path="/projects$")
    assert (through(proxy).project_names, fault.hits) == (snapshot.project_names, 1)


def test_a_server_is_seen_with_the_same_flavor_just_before_its_move(lab, snapshot):
    server = named(snapshot.servers)["pinned"]
    state = NovaCompute(connect({"cloud": {"auth": lab.auth()}})).server(server.id)
    assert (state.flavor, state.vcpus, server.vcpus) == (server.flavor, 2, 0)


def test_hidden_extra_specs_are_an_error(ids, proxy):
    edit_server(proxy, "plain", lambda record: record["flavor"].pop("extra_specs"))
    with pytest.raises(CloudError, match=r"hides the extra specs.*show:flavor-extra-specs"):
        through(proxy)


def test_a_volume_backed_server_takes_no_root_disk(ids, proxy):
    edit_server(proxy, "disks", lambda record: record.update(image=""))
    found = through(proxy)
    server = named(found.servers)["disks"]
    assert (server.volume_backed, server.image, server.resources) == (True, None, {"DISK_GB": 5})
    assert named(found.hosts)["cmp01"].resources["DISK_GB"].unlisted == 10  # the lab did claim one


def test_a_volume_backed_server_is_asked_for_its_topology(ids, proxy):
    if not connect(proxy.options).compute.supports("2.78"):
        pytest.skip("the lab hides topologies")
    for name in ("plain", "disks"):
        edit_server(proxy, name, lambda record: record.update(image=""))
    huge = rewrite(lambda reply: reply.update(nodes=[{"memory_mb": 2048}], pagesize_kb=2048))
    proxy.on(huge, path=f"/servers/{ids['disks']}/topology")
    found = {each.name: (each.hazards, each.unread) for each in through(proxy).servers if each.volume_backed}
    assert found == {"plain": ((), ()), "disks": (("huge_pages",), ())}


def test_placement_shows_what_novas_list_hides(snapshot, proxy):
    def hide(record):
        record["flavor"]["extra_specs"] = {}  # as if pinned by the image of a root volume
        record["os-extended-volumes:volumes_attached"] = [{"id": "root"}]

    edit_server(proxy, "pinned", hide)
    server = named(through(proxy).servers)["pinned"]
    assert (server.vcpus, server.resources, server.volume_backed) == (0, {"PCPU": 2}, True)
    assert server.hazards == ("numa",)


def test_pinned_cpus_that_are_held_as_vcpu_are_planned_as_vcpu(snapshot, proxy):
    edit_server(proxy, "plain", lambda record: record["flavor"]["extra_specs"].update({"hw:cpu_policy": "dedicated"}))
    found = through(proxy)
    server, unpinned = named(found.servers)["plain"], named(snapshot.servers)["plain"]
    assert (server.vcpus, server.resources) == (unpinned.vcpus, unpinned.resources)
    assert named(found.hosts)["cmp01"].unlisted_vcpus == 0


def test_glance_and_keystone_may_fail(lab, ids, proxy):
    def no_glance():
        raise CloudError("Glance is away.")

    proxy.max_version, warnings = "2.68", []
    proxy.on(answer(403), service="keystone", path="/projects", times=None)
    found = gather(replace(connect(proxy.options), find_glance=no_glance), warnings.append)
    assert (found.images, found.project_names, len(found.servers)) == ((), {}, len(SERVERS))
    assert [warning.split(" are not known")[0] for warning in warnings] == ["Some image properties", "Project names"]


def without_host(proxy, host, *, servers_only=False):
    """Nova's lists skip a cell that does not answer."""

    def skip(key, host_of):
        return rewrite(lambda page: page.update({key: [each for each in page[key] if host_of(each) != host]}))

    proxy.on(skip("servers", lambda each: each[HOST]), path=LISTING, times=None)
    if not servers_only:
        proxy.on(skip("services", lambda each: each["host"]), path="/os-services", times=None)
        proxy.on(skip("hypervisors", lambda each: each["service"]["host"]), path="/os-hypervisors", times=None)


def test_a_down_cell_is_an_error_even_where_no_list_shows_it(ids, proxy):
    proxy.max_version = "2.68"
    without_host(proxy, "cmp03")
    proxy.on(answer(500), path=f"/servers/{ids['pinned']}", times=None)
    with pytest.raises(CloudError, match=f"cannot reach the cell of the server {ids['pinned']}"):
        through(proxy)


def test_a_provider_that_nova_does_not_know_is_reported(ids, proxy):
    proxy.max_version = "2.68"
    without_host(proxy, "cmp06")
    assert [(each.code, each.hosts) for each in through(proxy).left_out] == [("unknown_to_nova", ("cmp06.lab.test",))]


def test_a_cell_that_only_the_server_list_skipped_is_an_error(ids, proxy):
    without_host(proxy, "cmp03", servers_only=True)
    long_ago = rewrite(lambda reply: reply["server"].update(updated="2020-01-01T00:00:00Z"))
    proxy.on(long_ago, path=f"/servers/{ids['pinned']}")
    with pytest.raises(CloudError, match="out of its list"):
        through(proxy)


def test_a_stub_from_a_down_cell_is_an_error(ids, proxy):
    proxy.on(rewrite(lambda page: page["servers"].append({"id": "far", "status": "UNKNOWN"})), path=LISTING)
    with pytest.raises(CloudError, match="cell of the server far"):
        through(proxy)
