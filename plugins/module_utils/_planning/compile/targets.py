"""The hosts that filters leave open to each block, computed once for each kind of block."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from ..._checking.replay import Replay
from ..._checking.violations import crowded_domains, violations
from ..._model.snapshot import Host, Server
from ..._policy.context import Context, Filter
from ..._policy.filters.registry import applicable, likeness, source_class
from ..._search.model.problem import Ints, Mask
from .blocks import Blocks, Partition, numbered


class Targets:
    def __init__(self, context: Context, hosts: Sequence[Host], blocks: Blocks, closed: Mask) -> None:
        """`closed` hosts take no block, whatever the filters say."""
        self._context, self._hosts, self._open = context, hosts, ~closed
        self.source_class = numbered(source_class(context, host) for host in hosts)
        self._footing_of = dict(zip((host.name for host in hosts), self.source_class.tolist(), strict=True))
        self._names = np.array([host.name for host in hosts], dtype=str)
        self._masks: dict[Hashable, Mask] = {}
        self._rows: dict[bytes, int] = {}
        self._kinds: dict[Hashable, int] = {}
        self.kind = np.array([self._kind(b if blocks.can_move(b) else []) for b in blocks.members], dtype=np.int64)
        self.allowed: Mask = np.frombuffer(b"".join(self._rows), dtype=bool).reshape(len(self._rows), len(hosts))

    def regions(self, home: Ints) -> Ints:
        """Hosts between which some block can move share a number."""
        regions = Partition()
        for kind, row in enumerate(self.allowed):
            if row.any():
                first, *others = np.union1d(np.flatnonzero(row), home[self.kind == kind]).tolist()
                for host in others:
                    regions.join(host, first)
        return numbered(regions.find(host) for host in range(len(self._hosts)))

    def _kind(self, block: list[Server]) -> int:
        shunned = self._hosts_of_soft_peers(block)
        sources = [(self._footing_of[server.host], self._context.hosts[server.host].zone) for server in block]
        key = shunned, tuple(likeness(self._context, server) for server in block), tuple(sources)
        if key not in self._kinds:
            row = self._open & bool(block)
            if shunned:
                row &= ~np.isin(self._names, list(shunned))
            for server in block:
                for each, need in applicable(self._context, server, self._context.hosts[server.host]):
                    row &= self._mask(each, need)
            self._kinds[key] = self._rows.setdefault(row.tobytes(), len(self._rows))
        return self._kinds[key]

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

    def _mask(self, rule: Filter, need: Hashable) -> Mask:
        if (rule.code, need) not in self._masks:
            self._masks[rule.code, need] = np.array([not rule.refuses(self._context, need, h) for h in self._hosts])
        return self._masks[rule.code, need]
