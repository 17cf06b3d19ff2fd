"""Hosts, put together from Nova's services and hypervisors and from Placement's providers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._model.scheduling import CpuModel, Inventory, LeftOut, SharedPool, Units
from .._model.snapshot import Host
from .connection import Api
from .fingerprints import fingerprint
from .paging import Json
from .providers import MAX_AMOUNT, Providers, capacity
from .usage import Usage

_REASONS = {
    "ironic": "bare metal cannot be live-migrated",
    "no_hypervisor": "Nova does not list exactly one compute service and one hypervisor there",
    "no_provider": "Placement has no resource provider there",
    "no_inventory": "Placement has no CPU or no memory inventory there",
}
_MAX_RATIO = 100_000.0  # the most that a snapshot holds


def read_nodes(compute: Api) -> dict[str, list[Json]]:
    """Each service host's hypervisors. From 2.88 Nova drops cpu_info, and may call every host for its uptime."""
    nodes = defaultdict(list)
    for node in compute.pages("/os-hypervisors/detail", "hypervisors", version=compute.at_most("2.87")):
        nodes[node["service"]["host"]].append(node)
    return dict(nodes)


def recount_servers(compute: Api, nodes: Mapping[str, list[Json]]) -> None:
    """Bring the hypervisors' own counts up to date, as they are compared with the list of servers."""
    counts = {node["id"]: node["running_vms"] for each in read_nodes(compute).values() for node in each}
    for each in nodes.values():
        for node in each:
            node["running_vms"] = counts.get(node["id"], node["running_vms"])


def sole_nodes(nodes: Mapping[str, list[Json]]) -> dict[str, str]:
    """The provider id of each host that is one ordinary hypervisor."""
    return {name: each[0]["id"] for name, each in nodes.items() if len(each) == 1 and not _is_ironic(each)}


def sort_out(
    names: Iterable[str],
    services: Mapping[str, Json],
    nodes: Mapping[str, list[Json]],
    providers: Providers,
    population: Counter[str],
) -> tuple[dict[str, Json], list[LeftOut]]:
    """The hypervisor of each host that can be planned for, and the other hosts."""
    kept, unusable = {}, defaultdict(list)
    for name in sorted(names):
        if code := _flaw(name in services, nodes.get(name, ()), providers):
            unusable[code].append(name)
        else:
            kept[name] = nodes[name][0]
    return kept, [
        LeftOut(code=code, reason=_REASONS[code], hosts=tuple(each), servers=sum(population[name] for name in each))
        for code, each in unusable.items()
    ]


def _is_ironic(nodes: Sequence[Json]) -> bool:
    return any(node["hypervisor_type"] == "ironic" for node in nodes)


def _flaw(has_service: bool, nodes: Sequence[Json], providers: Providers) -> str | None:
    if _is_ironic(nodes):
        return "ironic"
    if not has_service or len(nodes) != 1:
        return "no_hypervisor"
    if nodes[0]["id"] not in providers.names:
        return "no_provider"
    classes = providers.inventories(nodes[0]["id"]).keys()
    return None if "MEMORY_MB" in classes and classes & {"VCPU", "PCPU"} else "no_inventory"


def describe(service: Json, node: Json, providers: Providers, usage: Usage, listed_servers: int) -> Host:
    root, model = node["id"], cpu_model(node)
    parts = providers.inventories(root)
    resources = {name: _inventory(each, usage.unlisted[root][name]) for name, each in parts.items()}
    units = {name: _units(each, resources[name]) for name, each in parts.items()}
    cpu, memory = resources.pop("VCPU", Inventory(total=0)), resources.pop("MEMORY_MB")
    return Host(
        name=service["host"],
        vcpus=cpu.total,
        memory_mb=memory.total,
        cpu_allocation_ratio=cpu.allocation_ratio,
        ram_allocation_ratio=memory.allocation_ratio,
        reserved_vcpus=cpu.reserved,
        reserved_memory_mb=memory.reserved,
        unlisted_vcpus=cpu.unlisted,
        unlisted_memory_mb=memory.unlisted,
        zone=service["zone"],
        enabled=service["status"] == "enabled",
        up=service["state"] == "up" and not service["forced_down"],
        hypervisor_hostname=node["hypervisor_hostname"],
        provider_id=root,
        # running_vms is the very count that NumInstancesFilter reads. It takes in a migrating server only on arrival.
        unlisted_servers=max(0, (node["running_vms"] or 0) - listed_servers) + usage.arriving[root],
        resources=resources,
        units={name: each for name, each in units.items() if each != Units()},
        traits=providers.traits[root],
        children=tuple(providers.children(root)),
        hypervisor_type=node["hypervisor_type"],
        hypervisor_version=node["hypervisor_version"],
        cpu_model=model.id if model else None,
        host_ip=node["host_ip"],
    )


def cpu_model(node: Json) -> CpuModel | None:
    info = node.get("cpu_info")
    if not isinstance(info, dict) or not info:
        return None
    arch, vendor, model = (str(info[key]) if info.get(key) else None for key in ("arch", "vendor", "model"))
    features, bits = tuple(sorted(info.get("features") or ())), (info.get("maxphysaddr") or {}).get("bits")
    key = fingerprint([arch, vendor, model, features, bits])
    return CpuModel(id=key, arch=arch, vendor=vendor, model=model, features=features, address_bits=bits)


def shared_pools(kept: Mapping[str, Json], providers: Providers, usage: Usage) -> Iterator[SharedPool]:
    for pool in sorted(providers.pools, key=lambda each: each.name):
        reached = {name: providers.inventories(node["id"]) for name, node in kept.items() if node["id"] in pool.roots}
        for name, part in sorted(pool.inventories.items()):
            if served := tuple(host for host, own in reached.items() if name not in own):
                inventory = _inventory([part], usage.unlisted[pool.id][name])
                units = _units([part], inventory)
                yield SharedPool(name=pool.name, resource_class=name, hosts=served, inventory=inventory, units=units)


def _inventory(parts: Sequence[Json], unlisted: int) -> Inventory:
    total, reserved = sum(part["total"] for part in parts), sum(part["reserved"] for part in parts)
    ratio = parts[0]["allocation_ratio"]
    if len(parts) > 1 and any(part["allocation_ratio"] != 1 for part in parts):  # only capacities can be added
        total = sum(map(capacity, parts))
        reserved, ratio = 0, 1.0
    return Inventory(
        total=min(total, MAX_AMOUNT),
        reserved=min(reserved, MAX_AMOUNT),
        allocation_ratio=min(ratio, _MAX_RATIO),
        unlisted=min(unlisted, MAX_AMOUNT),
    )


def _units(parts: Sequence[Json], summed: Inventory) -> Units:
    """A request is met by one provider, so the limits are those of the one that can give most."""

    def most(part: Json) -> int:
        return int(part["max_unit"] if len(parts) == 1 else min(part["max_unit"], capacity(part)))

    best = max(parts, key=most)
    max_unit = None if most(best) == summed.total else most(best)
    return Units(min_unit=min(best["min_unit"], MAX_AMOUNT), max_unit=max_unit, step_size=best["step_size"])
