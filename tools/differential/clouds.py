"""Building a seeded random cloud in the lab."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from random import Random
from typing import Any

from tools.lab import Aggregate, Hardware, Lab, Pool, Server

from .hosts import DATED, ROOMY, random_hardware
from .servers import GROUPS, random_servers

# Each closes a host to most servers, so a cloud has only half of them, and the next cloud the other half.
QUIRKS = (
    "disabled",
    "down",
    "other hypervisor",
    "shared disk",
    "few vCPUs",
    "little memory",
    "little disk",
    "few instances",
    "isolated",
    "one tenant",
    "few flavors",
    "over capacity",
)
STRANDING = ("down", "other hypervisor", "shared disk")  # nothing leaves such a host
LEAK = {"VCPU": 6, "MEMORY_MB": 8192, "DISK_GB": 50}


@dataclass
class Cloud:
    zones: dict[str, Sequence[str]]
    servers: list[Server]
    hardware: dict[str, Hardware]
    aggregates: list[Aggregate]
    pools: list[Pool] = field(default_factory=list)
    leaks: dict[str, dict[str, int]] = field(default_factory=dict)
    disabled: list[str] = field(default_factory=list)
    down: list[str] = field(default_factory=list)


def build(lab: Lab, seed: int, *, hints: bool = True, movable: bool = False) -> None:
    """Unless `movable`, every migration is refused at the last moment, and so leaves the cloud as it is."""
    cloud = _describe(lab, seed, hints)
    lab.reset()
    lab.placement.put("/traits/CUSTOM_NOISY")  # Placement must know a trait before a flavor can forbid it
    lab.refit(dict.fromkeys(lab.hosts, ROOMY))
    servers = [replace(each, migration_fails=None) for each in cloud.servers] if movable else cloud.servers
    lab.seed(servers, groups=GROUPS, zones=cloud.zones)
    lab.seed(aggregates=cloud.aggregates, pools=cloud.pools, leaks=cloud.leaks)
    lab.refit(cloud.hardware)
    lab.seed(disabled=cloud.disabled, down=cloud.down)


def _describe(lab: Lab, seed: int, hints: bool) -> Cloud:
    """Three hosts are welcoming. With every host left to chance, Nova would refuse nearly every pair."""
    random = Random(seed)
    hosts = random.sample(lab.hosts, len(lab.hosts))
    welcoming, others = hosts[:3], hosts[3:]
    afflicted = dict(zip(Random(seed // 2).sample(QUIRKS, len(QUIRKS))[seed % 2 :: 2], cycle(others)))
    stranding = list(dict.fromkeys(host for quirk, host in afflicted.items() if quirk in STRANDING))
    zones: dict[str, Sequence[str]] = {"east": others[:2], "west": welcoming + others[2:]}
    zone_of = {host: zone for zone in zones for host in zones[zone]}
    servers = random_servers(random, zone_of, welcoming, stranding, hints)
    hardware = {host: random_hardware(random, [each for each in servers if each.host == host]) for host in others}
    dated = random.choice(others)
    hardware[dated] = replace(hardware[dated], **DATED)
    hardware |= {host: replace(ROOMY, host_ip=f"127.0.{number}.2") for number, host in enumerate(welcoming, 1)}
    cloud = Cloud(zones, servers, hardware, _aggregates(random, welcoming, others, lab))
    for quirk, host in afflicted.items():
        _afflict(cloud, host, quirk, random, lab)
    if host := afflicted.get("shared disk", ""):
        sharing = [host, random.choice([other for other in others if other != host])]
        cloud.pools.append(Pool("pool", sharing, disk_gb=5000))
        for each in sharing:
            _set_inventory(cloud, each, "DISK_GB", None)
    return cloud


def _aggregates(random: Random, welcoming: list[str], others: list[str], lab: Lab) -> list[Aggregate]:
    """They overlap, as Nova merges the values of a host's aggregates."""
    bank, shop = lab.project_id("bank"), lab.project_id("shop")
    aggregates = (
        ("gold", welcoming[:2], {"tier": "gold", "gbps": "100"}),
        ("silver", welcoming[1:], {"tier": "silver, bronze", "gbps": "25"}),
        ("linux", welcoming[:2], {"os_distro": "ubuntu,debian"}),
        ("windows", welcoming[1:], {"os_distro": "windows"}),
        # The prefilter confines only a project that has a key to itself, while the filter splits values at commas.
        ("tenants", welcoming, {"filter_tenant_id": bank, "filter_tenant_id2": f"{shop},other"}),
        ("roomy", welcoming, {"max_instances_per_host": "30"}),
    )
    return [Aggregate(name, hosts + random.sample(others, 2), metadata) for name, hosts, metadata in aggregates]


def _afflict(cloud: Cloud, host: str, quirk: str, random: Random, lab: Lab) -> None:
    residents = [server for server in cloud.servers if server.host == host]
    flavors = sorted({server.flavor_name for server in cloud.servers})
    metadata = {
        "few instances": {"max_instances_per_host": str(len(residents))},
        "isolated": {"trait:CUSTOM_LICENSED": "required"},
        "one tenant": {"filter_tenant_id": lab.project_id("bank")},
        "few flavors": {"instance_type": ", ".join(random.sample(flavors, 8))},
    }
    shared_vcpus = sum(each.vcpus for each in residents if "hw:cpu_policy" not in each.extra_specs)
    tight = {
        "few vCPUs": ("VCPU", shared_vcpus + LEAK["VCPU"] + 2),
        "little memory": ("MEMORY_MB", sum(each.memory_mb for each in residents) + LEAK["MEMORY_MB"] + 4096),
        "little disk": ("DISK_GB", sum(each.disk_gb for each in residents) + LEAK["DISK_GB"] + random.choice((9, 10))),
        "over capacity": ("MEMORY_MB", sum(each.memory_mb for each in residents) + LEAK["MEMORY_MB"] - 1),
    }
    if quirk == "one tenant":  # another aggregate would let the other project in
        cloud.aggregates = [
            replace(each, hosts=[name for name in each.hosts if name != host]) if each.name == "tenants" else each
            for each in cloud.aggregates
        ]
    if quirk in metadata:
        cloud.aggregates.append(Aggregate(quirk, [host], metadata[quirk]))
    elif quirk in tight:  # to the unit, where an error of one would show
        name, total = tight[quirk]
        cloud.leaks[host] = LEAK
        _set_inventory(cloud, host, name, {"total": total + 1, "reserved": 1, "allocation_ratio": 1.0})
    elif quirk == "other hypervisor":
        cloud.hardware[host] = replace(cloud.hardware[host], hypervisor_type="fake")
    elif quirk in ("disabled", "down"):
        {"disabled": cloud.disabled, "down": cloud.down}[quirk].append(host)


def _set_inventory(cloud: Cloud, host: str, name: str, inventory: dict[str, Any] | None) -> None:
    cloud.hardware[host] = replace(
        cloud.hardware[host], inventories={**cloud.hardware[host].inventories, name: inventory}
    )
