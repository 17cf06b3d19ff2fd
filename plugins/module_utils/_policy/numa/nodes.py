"""A host's nodes as guests come and go, for the searches. It follows Nova's numa_fit_instance_to_host."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import permutations
from operator import sub
from typing import NamedTuple

from ..._model.numa import SMALL_PAGE_KB, NumaNode
from ..._model.snapshot import Host
from ..context import Context
from .guests import Cell, Guest, Share, threads_by_core


class Layout(NamedTuple):
    nodes: tuple[NumaNode, ...]
    packs: bool
    order_is_known: bool
    cpu_ratio: float
    memory_ratio: float


class _Free(NamedTuple):
    threads: tuple[int, ...]  # by core
    vcpus_used: int
    memory_mb: int
    pages: tuple[tuple[int, int], ...]  # the MB in each size, the largest size first


class State(NamedTuple):
    """Hosts that are alike and as full have equal states, so each answer is worked out once."""

    layout: int
    free: tuple[_Free, ...]


class Nodes(NamedTuple):
    """It never changes, so an earlier one is all that it takes to undo a move."""

    fitter: Fitter
    state: State
    shares: Mapping[str, tuple[Share, ...]]  # by server id

    def with_guest(self, server_id: str, guest: Guest) -> Nodes | None:
        if (found := self.fitter.fit(self.state, guest)) is None:
            return None
        return Nodes(self.fitter, found[0], {**self.shares, server_id: found[1]})

    def without(self, server_id: str) -> Nodes:
        shares = dict(self.shares)
        return Nodes(self.fitter, charged(self.state, shares.pop(server_id, ()), -1), shares)


def charged(state: State, shares: Iterable[Share], sign: int) -> State:
    free = list(state.free)
    for node, threads, vcpus, memory_mb, size_kb in shares:
        old = free[node]
        free[node] = _Free(
            tuple(map(sub, old.threads, [sign * each for each in threads])),
            old.vcpus_used + sign * vcpus,
            old.memory_mb - sign * memory_mb,
            tuple([(size, mb - sign * memory_mb * (size == size_kb)) for size, mb in old.pages]),
        )
    return State(state.layout, tuple(free))


class Fitter:
    def __init__(self) -> None:
        self.layouts: list[Layout] = []
        self.fit, self.count = lru_cache(1 << 17)(self._fit), lru_cache(1 << 17)(self._count)

    def nodes_of(self, host: Host, shares: Mapping[str, tuple[Share, ...]]) -> Nodes:
        ratios = host.cpu_allocation_ratio, host.ram_allocation_ratio
        if (layout := Layout(host.numa_nodes, host.numa_packing, not host.pci_devices, *ratios)) not in self.layouts:
            self.layouts.append(layout)
        empty = State(self.layouts.index(layout), tuple(map(_empty, host.numa_nodes)))
        return Nodes(self, charged(empty, (each for own in shares.values() for each in own), 1), shares)

    def _count(self, state: State, guest: Guest) -> int:
        """How many such guests Nova would let in, one after another."""
        count = 0
        while any(map(any, guest.cells)) and (found := self.fit(state, guest)):
            state, count = found[0], count + 1
        return count

    def _fit(self, state: State, guest: Guest) -> tuple[State, tuple[Share, ...]] | None:
        layout, order = self.layouts[state.layout], list(range(len(state.free)))
        if has_choice := len(order) > len(guest.cells):
            sign, free = 1 if layout.packs else -1, state.free
            if guest.is_pinned:
                order.sort(key=lambda node: (sign * sum(free[node].threads), sign * free[node].memory_mb))
            else:
                order.sort(key=lambda node: (-sign * free[node].vcpus_used, sign * free[node].memory_mb))
        shares = _Trial(layout, state, guest).first_fit(order)
        if not shares or any(guest.page_size_kb not in (None, each.page_size_kb) for each in shares):
            return None
        if has_choice and not layout.order_is_known:  # so it counts on every node
            if len(shares) > 1:
                return None
            count = sum(shares[0].threads)
            shares = tuple(shares[0]._replace(node=n, threads=_any_of(state.free[n].threads, count)) for n in order)
        return charged(state, shares, 1), shares


def fitter_of(context: Context) -> Fitter:
    """Take it from `Context.shared`."""
    return Fitter()


def _empty(node: NumaNode) -> _Free:
    pages = [(each.size_kb, (each.total - each.reserved) * each.size_kb // 1024) for each in node.huge_pages]
    pages.append((SMALL_PAGE_KB, node.memory_mb - node.huge_mb - node.reserved_memory_mb))
    return _Free(threads_by_core(node), 0, node.memory_mb, tuple(sorted(pages, reverse=True)))


class _Trial:
    def __init__(self, layout: Layout, state: State, guest: Guest) -> None:
        self._layout, self._free, self._guest = layout, state.free, guest
        # Once Nova has turned `large` into a size on one node, it asks the next node for that size.
        self._pages = [guest.pages] * len(guest.cells)

    def first_fit(self, order: list[int]) -> tuple[Share, ...]:
        tried: dict[tuple[int, int], Share | None] = {}
        for nodes in permutations(order, len(self._guest.cells)):
            shares = []
            for pair in enumerate(nodes):
                if pair not in tried:
                    tried[pair] = self._share(*pair)
                if not (share := tried[pair]):
                    break
                shares.append(share)
            else:
                return tuple(shares)
        return ()

    def _share(self, number: int, place: int) -> Share | None:
        guest, node, free = self._guest, self._layout.nodes[place], self._free[place]
        cell = guest.cells[number]
        if not (size := self._page_size(number, node, free)) or cell.vcpus > node.shared_cpus:
            return None
        if not guest.is_pinned or any(each.vcpus for each in guest.cells):
            used_mb = node.memory_mb - free.memory_mb + cell.memory_mb
            if free.vcpus_used + cell.vcpus > node.shared_cpus * self._layout.cpu_ratio:
                return None
            if used_mb > node.memory_mb * self._layout.memory_ratio:
                return None
        threads = _pinned(node, free.threads, cell, guest, guest.isolates_emulator and not number)
        return None if threads is None else Share(place, threads, cell.vcpus, cell.memory_mb, size)

    def _page_size(self, number: int, node: NumaNode, free: _Free) -> int | None:
        asked, memory_mb = self._pages[number], self._guest.cells[number].memory_mb
        if asked is None:  # then only a pinned guest is held to what is free
            room = free.pages[-1][1] if self._guest.is_pinned else node.memory_mb - node.huge_mb
            return SMALL_PAGE_KB if memory_mb <= room else None
        for size, room in free.pages:
            is_asked = asked in (size, "any", "small" if size == SMALL_PAGE_KB else "large")
            if is_asked and memory_mb <= room and not memory_mb * 1024 % size:
                self._pages[number] = size
                return size
        return None


def _pinned(node: NumaNode, free: tuple[int, ...], cell: Cell, guest: Guest, emulator: bool) -> tuple[int, ...] | None:
    """By core. Nova takes as many threads of each core as it can take from every one."""
    if not cell.pcpus + emulator:
        return (0,) * len(free)
    needs_siblings = guest.thread_policy == "require"
    if cell.pcpus + emulator > sum(free) or guest.thread_policy == ("isolate" if node.threads > 1 else "require"):
        return None
    for width in range(max(free), needs_siblings, -1):
        if width * sum(each >= width for each in free) >= cell.pcpus:
            taken = _in_turn([width * (each >= width) for each in free], cell.pcpus)
            break
    else:
        if needs_siblings:
            return None
        taken = _in_turn(free, cell.pcpus)
    extra = _in_turn(list(map(sub, free, taken)), emulator)
    return tuple(map(sum, zip(taken, extra, strict=True)))


def _in_turn(offered: Iterable[int], count: int) -> list[int]:
    taken = []
    for each in offered:
        taken.append(own := max(0, min(each, count)))
        count -= own
    return taken


def _any_of(free: tuple[int, ...], count: int) -> tuple[int, ...]:
    """What the cores lack is owed by the last."""
    *first, last = taken = _in_turn(free, count)
    return *first, last + count - sum(taken)
