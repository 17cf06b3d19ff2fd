"""A host's NUMA nodes as Nova's libvirt driver derives them, and each guest's share of them."""

from __future__ import annotations

import re
from typing import Any
from xml.etree.ElementTree import Element

from .config_files import Config, cpu_set

_SMALL_PAGE_KB = 4
_KB_IN = {"": 1, "k": 1, "m": 1 << 10, "g": 1 << 20}


class Nodes:
    def __init__(self, capabilities: Element, config: Config) -> None:
        self._config = config
        self._cells = {int(cell.attrib["id"]): cell for cell in capabilities.iterfind("host/topology/cells/cell")}
        self._cpus = {key: {int(cpu.attrib["id"]) for cpu in cell.iter("cpu")} for key, cell in self._cells.items()}
        self._listed = set[int]().union(*self._cpus.values())
        self.dedicated = config.get("compute.cpu_dedicated_set", cpu_set, set[int]())
        self.shared = config.get("compute.cpu_shared_set", cpu_set, set() if self.dedicated else self._listed)
        self._reserved = dict(config.each("default.reserved_huge_pages", _reservation))

    def obstacle(self) -> str | None:
        """What Nova weighs on this host and we do not."""
        config, cells = self._config, self._cells.values()
        online = {int(cpu.attrib["id"]) for cell in cells for cpu in cell.iter("cpu") if cpu.get("siblings")}
        found = {
            "no_topology": not cells,
            "vcpu_pin_set": config.has("default.vcpu_pin_set"),
            "network_affinity": config.has("neutron.physnets") or config.has("neutron_tunnel.numa_nodes"),
            "offline_cpus": not (self.dedicated | self.shared) <= online,
            "page_size": any(min(_pages(cell), default=_SMALL_PAGE_KB) != _SMALL_PAGE_KB for cell in cells),
        }
        return next((code for code, holds in found.items() if holds), None)

    def of_host(self) -> list[dict[str, Any]]:
        return [self._node(key, cell) for key, cell in self._cells.items()]

    def _node(self, key: int, cell: Element) -> dict[str, Any]:
        cores = {frozenset(cpu_set(cpu.get("siblings", ""))) & self._cpus[key] for cpu in cell.iter("cpu")}
        return {
            "id": key,
            "pcpus": len(self._cpus[key] & self.dedicated),
            "memory_mb": int(cell.findtext("memory", "0")) // 1024,
            "shared_cpus": len(self._cpus[key] & self.shared),
            "threads": max([1, *(len(core & (self.dedicated | self.shared)) for core in cores)]),
            "cores": sorted(sorted(core & self.dedicated) for core in cores if core & self.dedicated),
            "huge_pages": [
                {"size_kb": size, "total": total, "reserved": self._reserved.get((key, size), 0)}
                for size, total in _pages(cell).items()
                if size > _SMALL_PAGE_KB and total
            ],
            "reserved_memory_mb": -(-self._reserved.get((key, _SMALL_PAGE_KB), 0) * _SMALL_PAGE_KB // 1024),
        }

    def of_guest(self, domain: Element) -> list[dict[str, Any]]:
        """Nova binds each node of a guest to one of the host's. libvirt gives all sizes in KiB."""
        bound = {each.attrib["cellid"]: cpu_set(each.attrib["nodeset"]) for each in domain.iterfind("numatune/memnode")}
        pins = {int(pin.attrib["vcpu"]): cpu_set(pin.attrib["cpuset"]) for pin in domain.iterfind("cputune/vcpupin")}
        emulator = {cpu for pin in domain.iterfind("cputune/emulatorpin") for cpu in cpu_set(pin.attrib["cpuset"])}
        page_sizes = {
            cell: int(page.attrib["size"])
            for page in domain.iterfind("memoryBacking/hugepages/page")
            for cell in cpu_set(page.get("nodeset", ""))
        }
        found = []
        for cell in domain.iterfind("cpu/numa/cell") if bound else ():
            node, vcpus = min(bound[cell.attrib["id"]]), cpu_set(cell.attrib["cpus"])
            cpus = self._cpus.get(node, set())
            # A floating vCPU is given all the node's shared CPUs, which may be just one.
            pinned = {min(pins[v]) for v in vcpus if len(pins.get(v, ())) == 1 and pins[v] != cpus & self.shared}
            found.append(
                {
                    "host_node": node,
                    "pcpus": len(pinned),
                    "memory_mb": int(cell.attrib["memory"]) // 1024,
                    "vcpus": len(vcpus) - len(pinned),
                    "page_size_kb": page_sizes.get(int(cell.attrib["id"])),
                    "pinned_to": sorted(pinned | (emulator & cpus & self.dedicated if pinned else set())),
                }
            )
        return found


def _pages(cell: Element) -> dict[int, int]:
    return {int(each.attrib["size"]): int(each.text or 0) for each in cell.iterfind("pages")}


def _reservation(text: str) -> tuple[tuple[int, int], int]:
    """Such as node:0,size:2048,count:64. A size is in KiB unless it has a unit, as in 1GB."""
    parts = {key.strip(): value.strip() for key, value in (each.split(":") for each in text.split(","))}
    if not (size := re.fullmatch(r"(\d+)(?:([kmg])i?b)?", parts["size"].lower())):
        raise ValueError(text)
    return (int(parts["node"]), int(size[1]) * _KB_IN[size[2] or ""]), int(parts["count"])
