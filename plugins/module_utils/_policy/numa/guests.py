"""What a guest asks of a host's NUMA nodes, and what it holds of its own host's."""

from __future__ import annotations

from typing import NamedTuple

from ..._model.numa import SMALL_PAGE_KB, NumaNode
from ..._model.snapshot import Host, Server
from ..context import NOWHERE, Context

NUMA_KINDS = frozenset(("numa", "huge_pages"))  # as move_unchecked names them


class Cell(NamedTuple):
    """One node of a guest."""

    pcpus: int
    vcpus: int
    memory_mb: int


class Guest(NamedTuple):
    cells: tuple[Cell, ...]
    pages: str | int | None  # small, large, any, or a size in KiB
    page_size_kb: int | None  # the size that it has, which a live migration must keep
    thread_policy: str
    isolates_emulator: bool  # takes one more CPU on its first node

    @property
    def is_pinned(self) -> bool:
        return any(cell.pcpus for cell in self.cells)


class Share(NamedTuple):
    """What a guest holds of one node."""

    node: int  # its place in the host's list
    threads: tuple[int, ...]  # by core
    vcpus: int
    memory_mb: int
    page_size_kb: int


Shares = dict[str, tuple[Share, ...]]  # by server id


def threads_by_core(node: NumaNode) -> tuple[int, ...]:
    """The dedicated ones. Where a core has one thread, all count as one core, since none is better than another."""
    if node.threads == 1:
        return (node.pcpus,)
    whole, rest = divmod(node.pcpus, node.threads)
    return tuple(map(len, node.cores)) or (node.threads,) * whole + (rest,)


def has_topology(context: Context, server: Server) -> bool:
    return bool(server.numa_nodes) or not NUMA_KINDS.isdisjoint((*context.request(server).hidden, *server.hazards))


def has_huge_pages(context: Context, server: Server) -> bool:
    if server.numa_nodes and context.request(server).numa.pages in ("any", "small", None):
        return any((node.page_size_kb or 0) > SMALL_PAGE_KB for node in server.numa_nodes)
    return "huge_pages" in server.hazards or "huge_pages" in context.request(server).hidden


def guest_of(context: Context, server: Server) -> Guest | None:
    """None if it has no NUMA topology, or one that is not known or not modelled."""
    if not (server.numa_nodes or (server.host == NOWHERE.name and has_topology(context, server))):
        return None
    asked, held_pcpus = context.request(server).numa, server.resources.get("PCPU", 0)
    if not server.numa_nodes:
        cells = asked.cells(held_pcpus - asked.isolates_emulator * bool(held_pcpus), server.vcpus, server.memory_mb)
        isolates = asked.isolates_emulator and bool(held_pcpus)
        return Guest(tuple(map(Cell._make, cells)), asked.pages, None, asked.thread_policy, isolates) if cells else None
    pinned = sum(node.pcpus for node in server.numa_nodes)
    if held_pcpus - pinned not in (0, 1):  # as under vcpu_pin_set, where pinned CPUs count as VCPU
        return None
    size = server.numa_nodes[0].page_size_kb or (SMALL_PAGE_KB if asked.pages in ("any", "small", None) else None)
    pages = asked.pages or (size if size != SMALL_PAGE_KB else None)
    own = tuple(Cell(node.pcpus, node.vcpus, node.memory_mb) for node in server.numa_nodes)
    return Guest(own, pages, size, asked.thread_policy, held_pcpus > pinned)


def shares_at_start(context: Context) -> dict[str, Shares]:
    """By host, for those whose nodes and NUMA guests are all known. Take it from `Context.shared`."""
    # Pinned CPUs that no listed server holds are those of a guest on its way in or out.
    hosts = {
        h.name: h
        for h in context.snapshot.hosts
        if h.numa_nodes and not getattr(h.resources.get("PCPU"), "unlisted", 0)
    }
    found: dict[str, Shares] = {name: {} for name in hosts}
    for server in context.snapshot.servers if hosts else ():
        if server.host in found and has_topology(context, server):
            if guest := guest_of(context, server):
                found[server.host][server.id] = _shares(server, guest, hosts[server.host], found[server.host])
            else:
                del found[server.host]
    return found


def _shares(server: Server, guest: Guest, host: Host, others: Shares) -> tuple[Share, ...]:
    places, found = {node.id: place for place, node in enumerate(host.numa_nodes)}, []
    for number, own in enumerate(server.numa_nodes):
        node, count = (
            host.numa_nodes[place := places[own.host_node]],
            own.pcpus + (guest.isolates_emulator and not number),
        )
        threads = [len(set(core) & set(own.pinned_to)) for core in node.cores] if node.threads > 1 else []
        if not threads or sum(threads) != count:
            threads = _scattered(node, count, [s.threads for each in others.values() for s in each if s.node == place])
        huge = [each.size_kb for each in node.huge_pages if each.total and guest.pages in ("large", each.size_kb)]
        size = own.page_size_kb or max(huge, default=SMALL_PAGE_KB)
        found.append(Share(place, tuple(threads), own.vcpus, own.memory_mb, size))
    return tuple(found)


def _scattered(node: NumaNode, count: int, taken: list[tuple[int, ...]]) -> list[int]:
    """For CPUs whose numbers are not known: the worst case, which leaves the fewest cores whole."""
    free = [own - sum(others) for own, *others in zip(threads_by_core(node), *taken, strict=True)]
    threads = [0] * len(free)
    for _ in range(count):
        threads[core := free.index(max(free))] += 1
        free[core] -= 1
    return threads


def small_memory(context: Context) -> dict[str, int]:
    """By host with huge pages: what it has for the guests that use none. Take it from `Context.shared`."""
    found = {}
    for host in context.snapshot.hosts:
        if huge := sum(node.huge_mb for node in host.numa_nodes):
            # Pages that are reserved for the host are in its reserved memory too.
            kept = sum(each.size_kb * each.reserved for node in host.numa_nodes for each in node.huge_pages) // 1024
            small = host.memory_mb - huge - max(0, host.reserved_memory_mb - kept)
            found[host.name] = int(max(0, small) * host.ram_allocation_ratio) - host.unlisted_memory_mb
    return found


def small_memory_of(context: Context, server: Server) -> int:
    return 0 if has_huge_pages(context, server) else server.memory_mb
