"""Random servers, each of which asks a few unusual things of its host."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from tools.lab import Group, Server

PROJECTS = ("shop", "shop", "shop", "bank")
GROUPS = (
    Group("one-each", project="shop"),
    Group("two-each", max_server_per_host=2, project="shop"),
    Group("together", "affinity", project="shop"),
    Group("rather-apart", "soft-anti-affinity", project="shop"),
)
# The members of a group on each of the hosts that it occupies.
MEMBERS = {"one-each": (1, 1), "two-each": (2, 1), "together": (1,), "rather-apart": (1, 1)}

AGGREGATE_SPECS = (
    ("tier", "gold"),
    ("tier", "s== gold"),
    ("tier", "s!= gold"),
    ("tier", "s< silver"),
    ("tier", "s<= gold"),
    ("tier", "s> gold"),
    ("tier", "s>= silver"),
    ("tier", "<in> ol"),
    ("tier", "<all-in> il ver"),
    ("tier", "<or> gold <or> bronze"),
    ("gbps", "= 25"),
    ("gbps", "== 25.0"),
    ("gbps", "!= 25"),
    ("gbps", ">= 100"),
    ("gbps", "<= 25"),
)
CAPABILITIES = (
    ("capabilities:cpu_info:features", "<in> avx2"),
    ("capabilities:cpu_info:features", "<all-in> aes avx2"),
    ("capabilities:hypervisor_version", ">= 9000000"),
    ("capabilities:hypervisor_type", "s== QEMU"),
    ("capabilities:cpu_info:vendor", "<or> Intel <or> AMD"),
)

Wish = dict[str, Any]  # fields of a Server


def random_servers(
    random: Random, zone_of: Mapping[str, str], welcoming: Sequence[str], stranding: Sequence[str], hints: bool
) -> list[Server]:
    """Every kind of wish is dealt out once, so that a few clouds reach every filter."""
    hosts = list(zone_of)
    plain = [_plain(random, f"plain-{number}", host) for number, host in enumerate(welcoming)]
    stranded = [_plain(random, f"stranded-{host}", host) for host in stranding]
    homes = [host for host in hosts if host not in stranding]
    grouped = list(_members(random, hosts))
    wishes = [*_flavor_wishes(random), *_size_wishes(random), *_image_wishes(random)]
    wishes += _hint_wishes(random, [server.name for server in plain]) if hints else []
    random.shuffle(wishes)
    wishful = [
        _grant(_plain(random, f"wishful-{index // 2}", random.choice(homes)), wishes[index : index + 2])
        for index in range(0, len(wishes), 2)
    ]
    states: list[Wish] = [{"status": "PAUSED"}, {"status": "SHUTOFF"}, {"locked": True}]
    plain = [replace(server, **state) for server, state in zip(plain, states, strict=True)]
    servers = [*plain, *stranded, *grouped, *wishful]
    return [replace(each, zone=zone_of[each.host]) if random.random() < 0.2 else each for each in servers]


def _plain(random: Random, name: str, host: str) -> Server:
    vcpus, memory_mb = random.choice(((2, 2048), (2, 4096), (4, 8192)))
    return Server(name, host, vcpus, memory_mb, random.choice(PROJECTS), forced=True, migration_fails="check")


def _members(random: Random, hosts: Sequence[str]) -> Iterator[Server]:
    for group, counts in MEMBERS.items():
        for host, count in zip(random.sample(hosts, len(counts)), counts, strict=True):
            for number in range(count):
                yield replace(_plain(random, f"{group}-{host}-{number}", host), group=group, project="shop")


def _grant(server: Server, wishes: Sequence[Wish]) -> Server:
    for wish in wishes:
        for key, value in wish.items():
            merged: Any = {**getattr(server, key), **value} if isinstance(value, dict) else value
            server = replace(server, **{key: merged})
    return server


def _flavor_wishes(random: Random) -> list[Wish]:
    scopes = ("", "aggregate_instance_extra_specs:")
    specs = [
        *((random.choice(scopes) + key, value) for key, value in random.sample(AGGREGATE_SPECS, 4)),
        *random.sample(CAPABILITIES, 2),
        ("trait:CUSTOM_FAST", "required"),
        ("trait:CUSTOM_LICENSED", "required"),
        ("trait:CUSTOM_NOISY", "forbidden"),
        ("resources:CUSTOM_WIDGET", random.choice("1234")),
        ("resources:DISK_GB", random.choice(("0", "300"))),
        ("hw:cpu_policy", "dedicated"),
    ]
    return [{"extra_specs": {key: value}} for key, value in specs]


def _size_wishes(random: Random) -> list[Wish]:
    return [
        {"vcpus": random.choice((1, 3, 16, 17, 24))},
        {"memory_mb": random.choice((1536, 32768, 65536))},
        {"disk_gb": random.choice((90, 200)), "ephemeral_gb": random.choice((0, 10, 100)), "swap_mb": 512},
    ]


def _image_wishes(random: Random) -> list[Wish]:
    images = (
        {"os_distro": random.choice(("ubuntu", "windows"))},
        {"disk_format": "qcow2"},
        {"hw_disk_bus": "scsi"},
        {f"trait:{random.choice(('CUSTOM_FAST', 'CUSTOM_LICENSED'))}": "required"},
        {
            "img_hv_type": random.choice(("qemu", "kvm")),
            "img_hv_requested_version": random.choice((">=9.0", ">8.2.0, <10")),
        },
        {"hw_architecture": "x86_64"},
    )
    return [{"image": image} for image in images]


def _hint_wishes(random: Random, others: Sequence[str]) -> list[Wish]:
    hints = (
        {"same_host": random.sample(others, 2)},
        {"different_host": random.sample(others, 2)},
        random.choice(({"build_near_host_ip": "127.0.1.1"}, {"build_near_host_ip": "127.0.2.1", "cidr": "/23"})),
    )
    return [{"hints": hint} for hint in hints]
