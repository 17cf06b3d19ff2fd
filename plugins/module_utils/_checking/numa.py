"""Replays Nova's choice of NUMA nodes, from the shares that each guest holds, with no help from the searches."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

from .._model.numa import SMALL_PAGE_KB, NumaNode
from .._model.snapshot import Host
from .._policy.numa.guests import Guest, Share, Shares, threads_by_core


class _Node:
    def __init__(self, host: Host, place: int, held: Shares) -> None:
        self.host, self.place, self.node = host, place, host.numa_nodes[place]
        self.shares = [share for own in held.values() for share in own if share.node == place]
        self.free_threads = list(threads_by_core(self.node))
        for share in self.shares:
            self.free_threads = [free - taken for free, taken in zip(self.free_threads, share.threads, strict=True)]
        self.vcpus_used = sum(share.vcpus for share in self.shares)
        self.memory_used = sum(share.memory_mb for share in self.shares)

    def free_kb(self, size_kb: int) -> int:
        used = 1024 * sum(share.memory_mb for share in self.shares if share.page_size_kb == size_kb)
        if size_kb == SMALL_PAGE_KB:
            return 1024 * (self.node.memory_mb - self.node.huge_mb - self.node.reserved_memory_mb) - used
        return (
            sum((each.total - each.reserved) * size_kb for each in self.node.huge_pages if each.size_kb == size_kb)
            - used
        )

    def page_size(self, asked: str | int, memory_mb: int) -> int | None:
        huge = sorted((each.size_kb for each in self.node.huge_pages), reverse=True)
        named: dict[str | int, list[int]] = {"small": [SMALL_PAGE_KB], "large": huge, "any": [*huge, SMALL_PAGE_KB]}
        sizes = [asked] if isinstance(asked, int) else named[asked]
        return next((kb for kb in sizes if memory_mb * 1024 <= self.free_kb(kb) and memory_mb * 1024 % kb == 0), None)

    def share(self, guest: Guest, number: int, page_size_kb: int) -> Share | None:
        """For the guest's cell of that number, if its CPUs fit."""
        (pcpus, vcpus, memory_mb), node = guest.cells[number], self.node
        floats = not guest.is_pinned or any(cell.vcpus for cell in guest.cells)
        if floats and (
            vcpus > node.shared_cpus
            or self.vcpus_used + vcpus > node.shared_cpus * self.host.cpu_allocation_ratio
            or self.memory_used + memory_mb > node.memory_mb * self.host.ram_allocation_ratio
        ):
            return None
        threads = _threads(node, self.free_threads, pcpus, guest.isolates_emulator and number == 0, guest.thread_policy)
        return None if threads is None else Share(self.place, threads, vcpus, memory_mb, page_size_kb)


def _threads(node: NumaNode, free: Sequence[int], pcpus: int, emulator: bool, policy: str) -> tuple[int, ...] | None:
    if pcpus + emulator and (policy, node.threads > 1) in (("isolate", True), ("require", False)):
        return None
    # Each way lists a core once for each thread that it offers.
    ways = [
        [core for core, count in enumerate(free) if count >= width for _ in range(width)]
        for width in range(max(free), 1 if policy == "require" else 0, -1)
    ]
    every_thread = [core for core, count in enumerate(free) for _ in range(count)]
    way = next((each for each in (*ways, every_thread if policy != "require" else []) if len(each) >= pcpus), None)
    if way is None or pcpus + emulator > max(0, sum(free)):
        return None
    for core in (chosen := way[:pcpus]):
        every_thread.remove(core)
    chosen += every_thread[:emulator]
    return tuple(chosen.count(core) for core in range(len(free)))


def claim(host: Host, held: Shares, guest: Guest) -> tuple[Share, ...] | None:
    """What the guest would get on a host whose guests hold `held`; none if Nova would refuse it."""
    nodes = [_Node(host, place, held) for place in range(len(host.numa_nodes))]
    if len(nodes) > len(guest.cells):
        nodes.sort(key=lambda each: each.node.memory_mb - each.memory_used, reverse=not host.numa_packing)
        if guest.is_pinned:
            nodes.sort(key=lambda each: sum(each.free_threads), reverse=not host.numa_packing)
        else:
            nodes.sort(key=lambda each: each.vcpus_used, reverse=host.numa_packing)
    found = _first_claim(nodes, guest)
    if found is None or (guest.page_size_kb and {share.page_size_kb for share in found} != {guest.page_size_kb}):
        return None
    if host.pci_devices and len(nodes) > len(guest.cells):  # any node may be Nova's choice
        return tuple(_spread_over(node, found[0]) for node in nodes) if len(found) == 1 else None
    return found


def _first_claim(nodes: list[_Node], guest: Guest) -> tuple[Share, ...] | None:
    asked, known = [guest.pages] * len(guest.cells), dict[tuple[int, int], Share | None]()

    def share(number: int, node: _Node) -> Share | None:
        memory_mb = guest.cells[number].memory_mb
        if (pages := asked[number]) is not None:
            size = node.page_size(pages, memory_mb)
            asked[number] = size or pages  # Nova keeps the size, even if the node then lacks CPUs
        elif guest.is_pinned:
            size = node.page_size("small", memory_mb)
        else:
            size = SMALL_PAGE_KB if memory_mb <= node.node.memory_mb - node.node.huge_mb else None
        return node.share(guest, number, size) if size else None

    for chosen in permutations(nodes, len(guest.cells)):
        shares: list[Share] = []
        for number, node in enumerate(chosen):
            if (number, node.place) not in known:
                known[number, node.place] = share(number, node)
            if not (found := known[number, node.place]):
                break
            shares.append(found)
        if len(shares) == len(chosen):
            return tuple(shares)
    return None


def _spread_over(node: _Node, share: Share) -> Share:
    free = [core for core, count in enumerate(node.free_threads) for _ in range(count)]
    chosen = [*free, *[len(node.free_threads) - 1] * sum(share.threads)][: sum(share.threads)]
    return share._replace(node=node.place, threads=tuple(map(chosen.count, range(len(node.free_threads)))))
