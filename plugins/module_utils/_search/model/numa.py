"""The NUMA nodes of a problem's hosts. Nova picks a guest's nodes on arrival, so they depend on the order of steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..._policy.numa.guests import Guest
from ..._policy.numa.nodes import Nodes


@dataclass(frozen=True)
class Numa:
    guests: Sequence[tuple[tuple[str, Guest], ...]]  # by block, with their servers' ids
    nodes: Sequence[Nodes | None]  # by host, at the start; none where they are not known

    def arrived(self, nodes: Nodes, block: int) -> Nodes | None:
        """None if the block does not fit."""
        for server_id, guest in self.guests[block]:
            if (after := nodes.with_guest(server_id, guest)) is None:
                return None
            nodes = after
        return nodes

    def left(self, nodes: Nodes, block: int) -> Nodes:
        for server_id, _ in self.guests[block]:
            nodes = nodes.without(server_id)
        return nodes

    def after(self, steps: Iterable[tuple[int, int, int]]) -> Numa:
        nodes = list(self.nodes)
        for block, source, target in steps:
            here, there = nodes[source], nodes[target]
            nodes[source], nodes[target] = here and self.left(here, block), there and self.arrived(there, block)
        return replace(self, nodes=nodes)

    def part(self, hosts: Iterable[int], blocks: Iterable[int], padding: int) -> Numa:
        return Numa([self.guests[each] for each in blocks], [*(self.nodes[each] for each in hosts), *[None] * padding])
