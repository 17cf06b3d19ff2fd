"""A host's NUMA nodes, and a guest's share of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from .reading.records import Amount, Between, Invalid

MAX_NODES = 16
SMALL_PAGE_KB = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class HugePages:
    size_kb: Annotated[int, Between(SMALL_PAGE_KB + 1, 1 << 30)]
    total: Amount
    reserved: Amount = 0  # by reserved_huge_pages


@dataclass(frozen=True, slots=True, kw_only=True)
class NumaNode:
    SPARSE_FROM = "shared_cpus"

    id: Amount
    pcpus: Annotated[int, Between(0, 4096)] = 0  # its CPUs in cpu_dedicated_set
    memory_mb: Amount  # with the huge pages
    shared_cpus: Amount = 0  # its CPUs in cpu_shared_set
    threads: Annotated[int, Between(1, 16)] = 1  # of each core
    cores: tuple[tuple[Amount, ...], ...] = ()  # the numbers of the dedicated CPUs, core by core
    huge_pages: tuple[HugePages, ...] = ()
    reserved_memory_mb: Amount = 0  # small pages that reserved_huge_pages keeps back

    def __post_init__(self) -> None:
        if self.cores and (listed := sum(map(len, self.cores))) != self.pcpus:
            raise Invalid(f"lists {listed} CPUs, and pcpus is {self.pcpus}. Make them agree.", "cores")
        if self.huge_mb > self.memory_mb:
            raise Invalid("hold more than the node's memory_mb, which includes them. Raise it.", "huge_pages")

    @property
    def huge_mb(self) -> int:
        return sum(each.size_kb * each.total for each in self.huge_pages) // 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class GuestNode:
    SPARSE_FROM = "vcpus"

    host_node: Amount
    pcpus: Amount = 0  # its pinned vCPUs, without a CPU for emulator threads
    memory_mb: Amount
    vcpus: Amount = 0  # those that float over the node's shared CPUs
    page_size_kb: Amount | None = None  # only for huge pages
    pinned_to: tuple[Amount, ...] = ()  # the numbers of the host's CPUs, with that of isolated emulator threads
