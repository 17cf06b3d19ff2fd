"""Puts guests to Nova's own NUMA code. It reads cases as JSON from standard input, and prints Nova's answers."""

import json
import sys
from typing import Any

import nova.conf
from nova import objects
from nova.virt import hardware

objects.register_all()
Data = dict[str, Any]


def host_topology(host: Data) -> Any:
    """As the libvirt driver reports it."""
    cells = []
    for node in host["numa_nodes"]:
        shared = set(range(first := 1000 * (1 + node["id"]), first + node["shared_cpus"]))
        huge_kb = sum(each["size_kb"] * each["total"] for each in node["huge_pages"])
        pages = [{"size_kb": 4, "total": (node["memory_mb"] * 1024 - huge_kb) // 4, "reserved": 0}, *node["huge_pages"]]
        siblings = [set(core) for core in node["cores"]]
        siblings += [set(sorted(shared)[at : at + node["threads"]]) for at in range(0, len(shared), node["threads"])]
        cells.append(
            objects.NUMACell(
                id=node["id"],
                cpuset=shared,
                pcpuset={cpu for core in node["cores"] for cpu in core},
                memory=node["memory_mb"],
                cpu_usage=0,
                memory_usage=0,
                pinned_cpus=set(),
                socket=node["id"],
                siblings=siblings,
                mempages=[objects.NUMAPagesTopology(used=0, **each) for each in pages],
            )
        )
    return objects.NUMATopology(cells=cells)


def claim(host: Data, topology: Any, flavor: Data) -> Any:
    nova.conf.CONF.set_override("packing_host_numa_cells_allocation_strategy", host["numa_packing"], "compute")
    asked = objects.Flavor(vcpus=flavor["vcpus"], memory_mb=flavor["memory_mb"], extra_specs=flavor["extra_specs"])
    request = hardware.numa_get_constraints(asked, objects.ImageMeta.from_dict({"properties": {}}))
    limits = objects.NUMATopologyLimits(
        cpu_allocation_ratio=host["cpu_allocation_ratio"], ram_allocation_ratio=host["ram_allocation_ratio"]
    )
    return hardware.numa_fit_instance_to_host(topology, request, None, limits)


def guest_nodes(claimed: Any) -> list[Data]:
    """In the form of a snapshot."""
    return [
        {
            "host_node": cell.id,
            "pcpus": len(cell.pcpuset),
            "vcpus": len(cell.cpuset),
            "memory_mb": cell.memory,
            "page_size_kb": cell.pagesize if cell.pagesize != 4 else None,
            "pinned_to": sorted({*(cell.cpu_pinning or {}).values(), *(cell.cpuset_reserved or ())}),
        }
        for cell in claimed.cells
    ]


def answer(case: Data) -> Data:
    """Boots the residents on the target and each mover on a source of its own, and then migrates the movers in turn."""
    target, topology, found = case["target"], host_topology(case["target"]), dict[str, list[Any]]()
    for flavor, is_resident in [(each, True) for each in case["residents"]] + [
        (each, False) for each in case["movers"]
    ]:
        before = None if is_resident else claim(case["source"], host_topology(case["source"]), flavor)
        after = claim(target, topology, flavor) if is_resident or before else None
        # MoveClaim refuses a live migration that would change the page size.
        if before and after and before.cells[0].pagesize != after.cells[0].pagesize:
            after = None
        if after:
            topology = hardware.numa_usage_from_instance_numa(topology, after)
        shown = [each and guest_nodes(each) for each in (before, after)]
        found.setdefault("residents" if is_resident else "movers", []).append(shown[1] if is_resident else shown)
    return found


if __name__ == "__main__":
    json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
