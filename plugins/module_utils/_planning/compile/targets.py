"""The hosts that filters leave open to each block. Blocks with the same hosts are of one kind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ..._checking.replay import Replay
from ..._checking.violations import soft_breaches, violations
from ..._model.snapshot import Host, Server
from ..._policy.filters.definition import Filter, binds_all
from ..._policy.filters.masks import FilterMasks, HostSet, connected
from ..._search.model.problem import Ints, Mask
from .blocks import Blocks, numbered


def _binds_a_wait(each: Filter) -> bool:
    return not each.last_resort and each.code != "host_rule"


class Targets:
    def __init__(self, cloud: Replay, hosts: Sequence[Host], blocks: Blocks, closed: Mask) -> None:
        """`closed` hosts take no block, whatever the filters say."""
        self._context = context = cloud.context
        self._masks = masks = context.shared(FilterMasks)
        self._open = masks.set_of(host.name for host in compress(hosts, ~closed))
        self.source_class = numbered(map(masks.source_class, hosts))
        in_breach = {each for v in violations(cloud) for each in v.server_ids or cloud.servers_on.get(v.host, ())}
        in_breach |= {each for host in context.to_service for each in cloud.servers_on[host]}
        to_part = {each for v in soft_breaches(cloud) for each in v.server_ids if context.policy.part_soft_groups}
        # The blocks that a rule or a soft group may need to move.
        self.troubled = np.zeros(len(blocks.members), dtype=bool)
        self.troubled[[blocks.block_of[each] for each in in_breach | to_part]] = True
        self.last_resorts: dict[int, HostSet] = {}  # by block
        self.waiting_hosts: dict[int, HostSet] = {}  # by block: where it may be parked, and may not stay

        rows = [self._passed(block) if blocks.can_move(block) else 0 for block in blocks.members]
        for number, peers in self._hosts_of_soft_peers(blocks).items():
            rows[number] &= -1 if self.troubled[number] else ~peers
        for number in {blocks.block_of[each] for each in in_breach}:
            if blocks.can_move(block := blocks.members[number]):
                rows[number] = self._widened(number, block, rows[number])
        self.kind, distinct = numbered(rows), dict.fromkeys(rows)
        flags = np.frombuffer(b"".join(map(masks.flags, distinct)), dtype=bool)
        self.allowed: Mask = flags.reshape(len(distinct), len(hosts))
        self.region = self._regions(rows, blocks)

    def mask(self, hosts: HostSet) -> Mask:
        return np.frombuffer(self._masks.flags(hosts), dtype=bool)

    def _regions(self, rows: list[HostSet], blocks: Blocks) -> Ints:
        """Hosts between which some block can move share a number."""
        reach: dict[str, HostSet] = defaultdict(int)
        for host, row in {(block[0].host, row) for block, row in zip(blocks.members, rows, strict=True)}:
            reach[host] |= row
        region = np.arange(len(self._masks.hosts))
        for hosts in connected(row | self._masks.bit[host] for host, row in reach.items() if row):
            inside = self.mask(hosts)
            region[inside] = inside.argmax()
        return numbered(region.tolist())

    def _passed(self, block: list[Server], *heeded: Callable[[Filter], bool]) -> HostSet:
        row = self._open
        for server in block:
            row &= self._masks.open_to(self._masks.needs_at_home[server.id], *heeded)
        return row

    def _widened(self, number: int, block: list[Server], row: HostSet) -> HostSet:
        """A block that breaks a rule may use a last resort, and may wait where it breaks just the same rules."""
        home, broken_on = block[0].host, self._context.rulebook.broken_on
        at_home, waiting = [broken_on(server.id, home) for server in block], 0
        if any(at_home):
            hosts = self._masks.names(self._passed(block, _binds_a_wait))
            waiting = self._masks.set_of(h for h in hosts if [broken_on(s.id, h) for s in block] == at_home)
        last_resorts = self._passed(block, binds_all) & ~row
        for table, found in (self.last_resorts, last_resorts), (self.waiting_hosts, waiting):
            if elsewhere := found & ~self._masks.bit[home]:
                table[number] = elsewhere
        return row | last_resorts | waiting

    def _hosts_of_soft_peers(self, blocks: Blocks) -> dict[int, HostSet]:
        """By block. A move that fixes nothing never joins members of a soft anti-affinity group, even in passing."""
        context, found = self._context, defaultdict[int, HostSet](int)
        for group in context.snapshot.server_groups:
            if group.policy == "soft-anti-affinity":
                members = [each for each in group.members if each in blocks.block_of]
                hosts = self._masks.set_of(context.servers[each].host for each in members)
                for member in members:
                    found[blocks.block_of[member]] |= hosts
        return found
