"""Groups servers into the blocks that move as one, and says what rules know of each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._model.snapshot import Server
from ..._policy.context import Context
from ..._policy.pins import pinned_servers
from ..._search.model.problem import Ints
from .affinity import RuleAffinity


class Partition:
    """Sets that can be joined."""

    def __init__(self) -> None:
        self._parent: dict[Hashable, Hashable] = {}

    def __contains__(self, item: Hashable) -> bool:
        return item in self._parent

    def find(self, item: Hashable) -> Hashable:
        while (parent := self._parent.setdefault(item, item)) != item:
            self._parent[item] = self._parent[parent]
            item = parent
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parent[self.find(one)] = self.find(other)


def numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


class Blocks:
    """Partners that share a host form one block, so that no plan can leave them apart."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._profile_of = context.profile_of
        self._families = Partition()
        # Sorted, so that the order in which Nova lists things never changes a plan.
        self._sorted = sorted(context.snapshot.servers, key=lambda server: server.id)
        self._groups = sorted(context.snapshot.server_groups, key=lambda group: group.id)
        self._group_numbers = {group.id: number for number, group in enumerate(self._groups)}
        self._hinted_apart: dict[str, list[int]] = defaultdict(list)
        self._shunned_at_home: set[str] = set()
        self._read_hints()

        self.members = self._form()
        self.affinity = RuleAffinity(context.relations, parts=bool(context.policy.part_soft_groups))
        self.quota_limits = [group.max_server_per_host for group in self._groups]
        self.block_of = {server.id: number for number, block in enumerate(self.members) for server in block}
        self._numbers = np.array([self.block_of[server.id] for server in self._sorted], dtype=np.int64)
        self.quotas: list[tuple[int, ...]] = [()] * len(self.members)
        self.affinity_class = np.zeros(len(self.members), dtype=np.int64)
        ruled = (each for each, profile in self._profile_of.items() if any(context.relations.profiles[profile]))
        related = {*context.groups_of, *self._hinted_apart, *(ruled if context.relations.rules else ())}
        for number in sorted({self.block_of[each] for each in related if each in self.block_of}):
            groups = self._memberships(self.members[number], "anti-affinity")
            self.quotas[number] = tuple(each for each in groups if self.quota_limits[each] > 1)
            self.affinity_class[number] = self._affinity_class(self.members[number])
        profiles = [self._profile_of[block[0].id] for block in self.members]
        roots = {each: self._families.find(each) for each in dict.fromkeys(profiles) if each in self._families}
        family_of = dict(zip(roots, numbered(roots.values()).tolist(), strict=True))
        self.family: Ints = np.array([family_of.get(each, -1) for each in profiles], dtype=np.int64)
        self._held = context.shared(pinned_servers).keys() | self._shunned_at_home

    def sum_of(self, amount: Callable[[Server], float], dtype: type = np.int64) -> NDArray[Any]:
        """By block."""
        amounts: NDArray[Any] = np.fromiter(map(amount, self._sorted), dtype, len(self._sorted))
        return np.bincount(self._numbers, amounts, len(self.members)).astype(dtype)

    def can_move(self, block: list[Server]) -> bool:
        """A block that breaks a rule within itself would break it anew wherever it went."""
        if self.context.policy.drain_nothing_else and block[0].host not in self.context.drained:
            return False
        if (only := self.context.move_only) is not None and any(server.id not in only for server in block):
            return False
        if len(block) == 1:
            return block[0].id not in self._held
        if any(server.id in self._held for server in block):
            return False
        profiles, relate = [self._profile_of[server.id] for server in block], self.context.relations.between
        groups, distinct = self._memberships(block, "anti-affinity"), set(profiles)
        return all(groups.count(group) <= self.quota_limits[group] for group in set(groups)) and not any(
            relate(a, b, "never_with") for a in distinct for b in distinct if a != b or profiles.count(a) > 1
        )

    def _form(self) -> list[list[Server]]:
        if not self.context.relations.rules:
            return [[server] for server in self._sorted]
        hosts_of: dict[int, set[str]] = defaultdict(set)
        for server in self._sorted:
            hosts_of[self._profile_of[server.id]].add(server.host)
        together = Partition()
        for one, other, _ in self.context.relations.bonded_profiles():
            self._families.join(one, other)
            for host in hosts_of[one] & hosts_of[other]:
                together.join((one, host), (other, host))
        blocks: dict[Hashable, list[Server]] = defaultdict(list)
        for server in self._sorted:
            place = self._profile_of[server.id], server.host
            blocks[together.find(place) if place in together else server.id].append(server)
        return list(blocks.values())

    def _read_hints(self) -> None:
        """A different_host hint acts as an anti-affinity group of two, but a pair that shares a host breaks no rule.

        There the named server stays, so that the other can leave and never meet it.
        """
        number = len(self._groups)
        for server in self._sorted:
            for other in self.context.hinted(server, "different_host") if server.scheduler_hints else ():
                if other.host == server.host:
                    self._shunned_at_home.add(other.id)
                else:
                    self._hinted_apart[server.id].append(number)
                    self._hinted_apart[other.id].append(number)
                    number += 1

    def _memberships(self, block: list[Server], policy: str) -> list[int]:
        groups = (group for server in block for group in self.context.groups_of.get(server.id, ()))
        return [self._group_numbers[group.id] for group in groups if group.policy == policy]

    def _affinity_class(self, block: list[Server]) -> int:
        exclusive = [each for each in self._memberships(block, "anti-affinity") if self.quota_limits[each] == 1]
        exclusive += [each for server in block for each in self._hinted_apart.get(server.id, ())]
        return self.affinity.class_of(
            (self._profile_of[server.id] for server in block),
            exclusive,
            spread=self._memberships(block, "soft-anti-affinity"),
            gathered=self._memberships(block, "soft-affinity"),
            home=block[0].host,
        )
