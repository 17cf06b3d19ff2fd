"""The NUMA topology that a flavor and an image ask for, as nova/virt/hardware.py reads it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .._model.numa import MAX_NODES

_PAGE_SIZE = re.compile(r"(\d{1,9})(?:([kmg])i?b)?")
_WORDS = ("small", "large", "any")


@dataclass(frozen=True)
class NumaRequest:
    pages: str | int | None  # small, large, any, or a size in KiB
    thread_policy: str
    isolates_emulator: bool
    nodes: int | None  # none if they are not all alike

    def cells(self, pcpus: int, vcpus: int, memory_mb: int) -> list[tuple[int, int, int]]:
        """For a new server. Empty where we cannot tell how Nova would divide it."""
        if not self.nodes or (pcpus and vcpus and self.nodes > 1) or (pcpus + vcpus) % self.nodes:
            return []
        return [(pcpus // self.nodes, vcpus // self.nodes, memory_mb // self.nodes)] * self.nodes


def numa_request(specs: Mapping[str, str], properties: Mapping[str, str]) -> NumaRequest:
    def both(name: str) -> tuple[str, str]:
        return specs.get(f"hw:{name}", "").strip().lower(), properties.get(f"hw_{name}", "").strip().lower()

    pages, of_image = both("mem_page_size")
    pages = of_image if of_image and pages in ("any", "large") else pages
    size = _PAGE_SIZE.fullmatch(pages)
    threads, of_image = both("cpu_thread_policy")
    count = max(both("numa_nodes")) or "1"
    is_uneven = any(both("numa_cpus.0")) or not count.isdecimal() or not 0 < int(count[:3]) <= MAX_NODES
    return NumaRequest(
        pages=int(size[1]) << 10 * "kmg".index(size[2] or "k") if size else pages if pages in _WORDS else None,
        thread_policy=threads if threads not in ("", "prefer") else of_image or "prefer",
        isolates_emulator=both("emulator_threads_policy")[0] == "isolate",
        nodes=None if is_uneven else int(count),
    )
