"""A large cloud's answers, generated in the shape and at about the size of Nova's and Placement's."""

import base64
import random
import uuid
from collections import Counter
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
Replies = Iterator[tuple[str, Json]]  # the path with its query, and the body

SERVERS_PER_HOST = 10
PAGE = 1000  # Nova's default
IMAGES, PROJECTS = 100, 300
FULL_EVERY, LEAK_EVERY = 10, 20  # such hosts cost further calls
_STAMP = "2026-03-01T02:00:00Z"
_TRAITS = [f"COMPUTE_CAPABILITY_{n}" for n in range(60)] + [f"HW_CPU_X86_FEATURE_{n}" for n in range(30)]
_TOTALS = {"VCPU": 128, "MEMORY_MB": 524_288, "DISK_GB": 4000}


def replies(hosts: int, url: str) -> Replies:
    chance = random.Random(1)
    servers = [_server(number, chance, url) for number in range(hosts * SERVERS_PER_HOST)]
    yield from _keystone_and_glance(url)
    yield from _nova(hosts, servers, url)
    yield from _placement(hosts, servers, url)
    yield from _neutron_and_cinder(servers, url)


def _id(kind: str, number: int) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind}{number}"))


def _host(number: int) -> str:
    return f"cmp{number:04}"


def _versions(name: str, url: str, **range_: str) -> Json:
    return {"versions": [{"id": name, "status": "CURRENT", "links": [{"rel": "self", "href": url}], **range_}]}


def _keystone_and_glance(url: str) -> Replies:
    paths = {"identity": "/identity/v3", "compute": "/compute/v2.1", "placement": "/placement", "image": "/image/v2"}
    paths |= {"network": "/network/v2.0", "block-storage": "/volume/v3"}
    catalog = [
        {"type": kind, "id": kind, "endpoints": [{"interface": "public", "region_id": "one", "url": url + path}]}
        for kind, path in paths.items()
    ]
    yield "/identity/v3/auth/tokens", {"token": {"expires_at": "2999-01-01T00:00:00Z", "catalog": catalog}}
    yield "/identity/v3", _versions("v3.14", f"{url}/identity/v3")
    yield "/identity/v3/projects", {"projects": [{"id": _id("p", n), "name": f"team-{n}"} for n in range(PROJECTS)]}
    yield "/image/v2", _versions("v2.16", f"{url}/image/v2")
    for number in range(IMAGES):
        yield f"/image/v2/images/{_id('i', number)}", {"disk_format": "qcow2", **_image_properties(number)}


def _image_properties(number: int) -> Json:
    return {"hw_disk_bus": "virtio", "hw_machine_type": "q35", "os_distro": f"distro-{number % 20}"}


def _server(number: int, chance: random.Random, url: str) -> Json:
    key, host, image = _id("s", number), _host(number // SERVERS_PER_HOST), chance.randrange(IMAGES)
    vcpus, tier = chance.choice((1, 2, 4, 8, 16)), chance.randrange(8)
    links = [{"rel": rel, "href": f"{url}/compute/v2.1/servers/{key}"} for rel in ("self", "bookmark")]
    address = {"version": 4, "addr": "192.0.2.1", "OS-EXT-IPS:type": "fixed", "OS-EXT-IPS-MAC:mac_addr": key[:17]}
    specs = {"hw_rng:allowed": "true", "aggregate_instance_extra_specs:tier": str(tier), "quota:disk_read_iops": "900"}
    sizes = {"vcpus": vcpus, "ram": vcpus * 2048, "disk": 40, "ephemeral": 0, "swap": 0}
    unread = ("hostname", "hypervisor_hostname", "instance_name", "kernel_id", "ramdisk_id", "reservation_id")
    return {
        **dict.fromkeys(("created", "updated", "OS-SRV-USG:launched_at", "OS-SRV-USG:terminated_at"), _STAMP),
        **dict.fromkeys(("user_id", "hostId", "key_name", "description", "config_drive", "locked_reason"), key),
        **{f"OS-EXT-SRV-ATTR:{name}": key for name in unread},
        "id": key,
        "name": f"server-{number}",
        "status": "ACTIVE",
        "tenant_id": _id("p", chance.randrange(PROJECTS)),
        "metadata": {"role": f"role-{number % 50}", "owner": f"owner-{number % 200}"},
        "image": {"id": _id("i", image), "links": [], "properties": _image_properties(image)} if number % 5 else "",
        "flavor": {**sizes, "original_name": f"t{tier}.c{vcpus}", "extra_specs": specs},
        "addresses": {"private": [address, address]},
        "links": links,
        "security_groups": [{"name": "default"}],
        "locked": False,
        "tags": ["production"],
        "pinned_availability_zone": None,
        "scheduler_hints": {},
        "os-extended-volumes:volumes_attached": [] if number % 5 else [{"id": key, "delete_on_termination": True}],
        "OS-EXT-SRV-ATTR:host": host,
        "OS-EXT-SRV-ATTR:user_data": base64.b64encode(chance.randbytes(1500)).decode(),
        "OS-EXT-STS:task_state": None,
        "OS-EXT-STS:vm_state": "active",
        "OS-EXT-STS:power_state": 1,
    }


def _pages(url: str, listing: str, key: str, items: list[Json]) -> Replies:
    for start in range(0, len(items) + 1, PAGE):
        page, marker = items[start : start + PAGE], f"&marker={items[start - 1]['id']}" if start else ""
        links = [{"rel": "next", "href": f"{url}{listing}&marker={page[-1]['id']}"}] if len(page) == PAGE else []
        yield listing + marker, {key: page, f"{key}_links": links}


def _neutron_and_cinder(servers: list[Json], url: str) -> Replies:
    yield "/network/v2.0", _versions("v2.0", f"{url}/network/v2.0")
    ports = [{"id": _id("n", n), "device_id": s["id"], "binding:vnic_type": "normal"} for n, s in enumerate(servers)]
    fields = "fields=id&fields=device_id&fields=binding:vnic_type"
    yield from _pages(url, f"/network/v2.0/ports?{fields}&limit={PAGE}", "ports", ports)
    yield "/volume/v3", _versions("v3.0", f"{url}/volume/v3")
    volumes = [_volume(number, each["id"]) for number, each in enumerate(servers) if not each["image"]]
    yield from _pages(url, "/volume/v3/volumes/detail?all_tenants=1", "volumes", volumes)


def _volume(number: int, key: str) -> Json:
    return {
        **{f"unread_{each}": key for each in range(25)},
        "id": key,
        "encrypted": False,
        "attachments": [{"server_id": key, "volume_id": key, "attachment_id": key, "device": "/dev/vda"}],
        "volume_image_metadata": {"image_id": key, "disk_format": "raw", **_image_properties(number // 5)},
    }


def _nova(hosts: int, servers: list[Json], url: str) -> Replies:
    base, names = "/compute/v2.1", [_host(number) for number in range(hosts)]
    yield base, _versions("v2.1", url + base, min_version="2.1", version="2.104")
    yield f"{base}/servers?sort_key=host&reservation_id=none", {"servers": []}
    state = {"zone": "nova", "status": "enabled", "state": "up", "forced_down": False}
    yield f"{base}/os-services?binary=nova-compute", {"services": [{"host": name, **state} for name in names]}
    aggregates = [{"id": n, "name": f"tier-{n}", "hosts": names[n::8], "metadata": {"tier": str(n)}} for n in range(8)]
    yield f"{base}/os-aggregates", {"aggregates": aggregates}

    nodes = [_hypervisor(number) for number in range(hosts)]
    for start in (*range(0, hosts, PAGE), hosts):
        marker = f"?marker={nodes[start - 1]['id']}" if start else ""
        yield f"{base}/os-hypervisors/detail{marker}", {"hypervisors": nodes[start : start + PAGE]}

    listing = f"{base}/servers/detail?all_tenants=1"
    yield from _pages(url, listing, "servers", servers)
    yield f"{listing}&changes-since=", {"servers": servers[::100][: PAGE - 1]}

    flavors = {each["flavor"]["original_name"]: each["flavor"] for each in servers}
    offered = [{"id": name, "name": name, "OS-FLV-EXT-DATA:ephemeral": 0, **each} for name, each in flavors.items()]
    yield f"{base}/flavors/detail?is_public=None", {"flavors": offered}
    ended = {"status": "completed", "migration_type": "live-migration", "created_at": _STAMP, "updated_at": _STAMP}
    ended |= {"source_compute": names[0], "dest_compute": names[-1]}
    recent = servers[::20][: PAGE - 1]
    moved = [{"id": n, "uuid": _id("m", n), "instance_uuid": each["id"], **ended} for n, each in enumerate(recent)]
    yield f"{base}/os-migrations?migration_type=live-migration&changes-since=", {"migrations": moved}

    members = [[each["id"] for each in servers[number::hosts][:3]] for number in range(min(hosts // 2, PAGE))]
    rules = {"policy": "soft-anti-affinity", "rules": {}}
    groups = [{"id": _id("g", n), "name": f"group-{n}", "members": ids, **rules} for n, ids in enumerate(members)]
    yield f"{base}/os-server-groups?all_projects=1", {"server_groups": groups}
    yield f"{base}/os-server-groups?all_projects=1&offset={len(groups) - 1}", {"server_groups": groups[-1:]}


def _hypervisor(number: int) -> Json:
    features = [f"feature-{each}" for each in range(120 + number % 4)]
    return {
        "id": _id("h", number),
        "service": {"host": _host(number)},
        "hypervisor_hostname": f"{_host(number)}.example.org",
        "hypervisor_type": "QEMU",
        "hypervisor_version": 8_002_002,
        "host_ip": "192.0.2.2",
        "running_vms": SERVERS_PER_HOST,
        "cpu_info": {"arch": "x86_64", "vendor": "Intel", "model": f"model-{number % 4}", "features": features},
    }


def _placement(hosts: int, servers: list[Json], url: str) -> Replies:
    yield "/placement", _versions("v1.0", f"{url}/placement", min_version="1.0", max_version="1.39")
    providers, summaries = [], {}
    for number in range(hosts):
        key = _id("h", number)
        path = f"/placement/resource_providers/{key}"
        links = [{"rel": rel, "href": f"{path}/{rel}"} for rel in ("inventories", "usages", "aggregates", "traits")]
        providers.append({"uuid": key, "name": _host(number), "root_provider_uuid": key, "links": links})
        held = {each["id"]: _allocation(each) for each in servers[number * SERVERS_PER_HOST :][:SERVERS_PER_HOST]}
        if number % LEAK_EVERY == 1:
            held[_id("leak", number)] = {"VCPU": 2, "MEMORY_MB": 4096}
        used: Counter[str] = sum(map(Counter, held.values()), Counter())
        totals = _TOTALS if number % FULL_EVERY else {**_TOTALS, "MEMORY_MB": used["MEMORY_MB"]}
        limits = {"reserved": 0, "min_unit": 1, "step_size": 1, "allocation_ratio": 1.0}
        inventories = {name: {"total": total, "max_unit": total, **limits} for name, total in totals.items()}
        yield f"{path}/inventories", {"inventories": inventories}
        yield f"{path}/usages", {"usages": used}
        yield f"{path}/traits", {"traits": _TRAITS}
        yield f"{path}/allocations", {"allocations": {consumer: {"resources": each} for consumer, each in held.items()}}
        if number % FULL_EVERY:
            resources = {name: {"capacity": total, "used": used[name]} for name, total in totals.items()}
            summaries[key] = {"resources": resources, "traits": _TRAITS}
    yield "/placement/resource_providers", {"resource_providers": providers}
    yield "/placement/resource_providers?required=MISC_SHARES_VIA_AGGREGATE", {"resource_providers": []}
    requests = [{"allocations": {key: {"resources": {"MEMORY_MB": 1}}}} for key in summaries]
    candidates = {"allocation_requests": requests, "provider_summaries": summaries}
    yield "/placement/allocation_candidates?resources=MEMORY_MB:1", candidates


def _allocation(server: Json) -> dict[str, int]:
    flavor = server["flavor"]
    disk = {"DISK_GB": flavor["disk"]} if server["image"] else {}
    return {"VCPU": flavor["vcpus"], "MEMORY_MB": flavor["ram"], **disk}
