"""The hosts that filters leave open to each block. Blocks with the same hosts are of one kind."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import compress

import numpy as np

from ..._checking.replay import Replay
from ..._checking.violations import crowded_domains, violations
from ..._model.snapshot import Host, Server
from ..._policy.context import Context
from ..._policy.filters.masks import FilterMasks, HostSet
from ..._search.model.problem import Ints, Mask
from .blocks import Blocks, Partition, numbered


class Targets:
    def __init__(self, context: Context, hosts: Sequence[Host], blocks: Blocks, closed: Mask) -> None:
        """`closed` hosts take no block, whatever the filters say."""
        self._context, self._hosts, self._masks = context, hosts, context.shared(FilterMasks)
        self._open = self._masks.set_of(host.name for host in compress(hosts, ~closed))
        self.source_class = numbered(map(self._masks.source_class, hosts))
        self._passed = cache(self._masks.open_to)
        rows = [self._row(block) if blocks.can_move(block) else 0 for block in blocks.members]
        self.kind, distinct = numbered(rows), dict.fromkeys(rows)
        flags = np.frombuffer(b"".join(map(self._masks.flags, distinct)), dtype=bool)
        self.allowed: Mask = flags.reshape(len(distinct), len(hosts))

    def regions(self, home: Ints) -> Ints:
        """Hosts between which some block can move share a number."""
        regions = Partition()
        for kind, row in enumerate(self.allowed):
            if row.any():
                first, *others = np.union1d(np.flatnonzero(row), home[self.kind == kind]).tolist()
                for host in others:
                    regions.join(host, first)
        return numbered(regions.find(host) for host in range(len(self._hosts)))

    def _row(self, block: list[Server]) -> HostSet:
        row = self._open & ~self._masks.set_of(self._hosts_of_soft_peers(block))
        for server in block:
            row &= self._passed(self._masks.needs(server, self._context.hosts[server.host]))
        return row

    def _hosts_of_soft_peers(self, block: list[Server]) -> frozenset[str]:
        """A move that mends nothing never joins members of a soft anti-affinity group, even in passing."""
        context = self._context
        groups = [g for s in block for g in context.groups_of.get(s.id, ()) if g.policy == "soft-anti-affinity"]
        if not groups or any(server.id in self.troubled or server.id in self._crowding for server in block):
            return frozenset()
        return frozenset(context.servers[each].host for g in groups for each in g.members if each in context.servers)

    @cached_property
    def _cloud(self) -> Replay:
        return Replay(self._context)

    @cached_property
    def troubled(self) -> set[str]:
        """The servers that break a rule, other than by crowding a domain."""
        found = [each for each in violations(self._cloud) if each.kind != "spread"]
        return {each for v in found for each in v.server_ids or self._cloud.servers_on[v.host]}

    @cached_property
    def _crowding(self) -> set[str]:
        return {each.server_ids[0] for each in crowded_domains(self._cloud, self._context.rulebook.hard_spreads_of)}
