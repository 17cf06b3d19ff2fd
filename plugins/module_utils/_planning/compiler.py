"""From a snapshot and a policy to the arrays that the search works on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from .._model.snapshot import Host, Server
from .._policy.budgets import budgets_of
from .._policy.costs import PRICES, SPREADS
from .._policy.filters import FILTERS, Facts, Needs, needs_of, pins
from .._search.problem import Balance, Floats, Ints, Mask, Problem
from .ties import RuleTies

# So that no move is ever free, as a share of what a typical server weighs in the balance costs.
_LEAST_PRICE = 1e-6


@dataclass(frozen=True)
class Compiled:
    problem: Problem
    hosts: list[Host]
    blocks: list[list[Server]]
    threshold: float  # the least gain for an optional move, in units of cost


class _Partition:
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


def compile_problem(facts: Facts) -> Compiled:
    return _Compiler(facts).compiled()


def _numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


class _Compiler:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        # Sorted, so that the order in which Nova lists things never changes a plan.
        self.hosts = sorted(facts.snapshot.hosts, key=lambda host: host.name)
        self.profile_of = dict(zip(facts.servers, facts.relations.profile_of, strict=True))
        self.families = _Partition()
        self.blocks = self._form_blocks()
        self.ties = RuleTies(facts.relations)
        groups = [group for group in facts.snapshot.server_groups if group.policy == "anti-affinity"]
        self.groups = sorted(groups, key=lambda group: group.id)
        self.group_numbers = {group.id: number for number, group in enumerate(self.groups)}

    def compiled(self) -> Compiled:
        facts, blocks = self.facts, self.blocks
        host_numbers = {host.name: number for number, host in enumerate(self.hosts)}
        memberships = [self._memberships(block) for block in blocks]
        single = [group.max_server_per_host == 1 for group in self.groups]
        kin = [
            self.ties.kin_of((self.profile_of[server.id] for server in block), (g for g in groups if single[g]))
            for block, groups in zip(blocks, memberships, strict=True)
        ]
        profiles = [self.profile_of[block[0].id] for block in blocks]
        family = _numbered(self.families.find(each) if each in self.families else None for each in profiles)
        kind, allowed = self._allowed(memberships)
        balances = self._balances()
        price, threshold = self._prices(balances)
        budgets = budgets_of(facts.policy)
        problem = Problem(
            home=np.array([host_numbers[block[0].host] for block in blocks], dtype=np.int64),
            size=self._by_block(lambda server: 1),
            price=price,
            demand=np.array([self._by_block(lambda s: s.vcpus), self._by_block(lambda s: s.memory_mb)]),
            kind=kind,
            kin=np.array(kin, dtype=np.int64),
            family=np.where([each in self.families for each in profiles], family, -1),
            quotas=[tuple(group for group in groups if not single[group]) for groups in memberships],
            capacity=np.array(
                [
                    self._by_host(lambda h: h.vcpu_capacity - h.unlisted_vcpus),
                    self._by_host(lambda h: h.memory_capacity_mb - h.unlisted_memory_mb - facts.policy.headroom_mb),
                ]
            ),
            drained=self._by_host(lambda host: host.name in facts.drained).astype(bool),
            region=_numbered(host.zone for host in self.hosts),
            allowed=allowed,
            excess_weight=(2048, 1),
            quota_limits=[group.max_server_per_host for group in self.groups],
            ties=self.ties,
            balances=balances,
            spend=np.array([self._by_block(each.of_server) for each in budgets], dtype=np.int64).reshape(
                len(budgets), len(blocks)
            ),
            budget=np.array([each.limit for each in budgets], dtype=np.int64),
        )
        return Compiled(problem, self.hosts, blocks, threshold)

    def _by_block(self, amount: Callable[[Server], int]) -> Ints:
        return np.array([sum(map(amount, block)) for block in self.blocks], dtype=np.int64)

    def _by_host(self, amount: Callable[[Host], int]) -> Ints:
        return np.array([amount(host) for host in self.hosts], dtype=np.int64)

    def _form_blocks(self) -> list[list[Server]]:
        """Partners that share a host form one block, so that no plan can leave them apart."""
        hosts_of: dict[int, set[str]] = defaultdict(set)
        for server in self.facts.snapshot.servers:
            hosts_of[self.profile_of[server.id]].add(server.host)
        together = _Partition()
        for one, other, _ in self.facts.relations.bonded_profiles():
            self.families.join(one, other)
            for host in hosts_of[one] & hosts_of[other]:
                together.join((one, host), (other, host))
        blocks: dict[Hashable, list[Server]] = defaultdict(list)
        for server in sorted(self.facts.snapshot.servers, key=lambda server: server.id):
            place = self.profile_of[server.id], server.host
            blocks[together.find(place) if place in together else server.id].append(server)
        return list(blocks.values())

    def _memberships(self, block: list[Server]) -> list[int]:
        groups = (group for server in block for group in self.facts.groups_of.get(server.id, ()))
        return [self.group_numbers[group.id] for group in groups if group.id in self.group_numbers]

    def _can_move(self, block: list[Server], groups: list[int]) -> bool:
        """A block that breaks a rule within itself would break it anew wherever it went."""
        if any(pins(self.facts, server) for server in block):
            return False
        if len(block) == 1:
            return True
        profiles, relate = [self.profile_of[server.id] for server in block], self.facts.relations.between
        distinct = set(profiles)
        return all(groups.count(group) <= self.groups[group].max_server_per_host for group in set(groups)) and not any(
            relate(a, b, "never_with") for a in distinct for b in distinct if a != b or profiles.count(a) > 1
        )

    def _allowed(self, memberships: list[list[int]]) -> tuple[Ints, Mask]:
        masks: dict[Needs, Mask] = {}
        rows: dict[bytes, int] = {}
        kinds: dict[frozenset[Needs], int] = {}

        def mask(needs: Needs) -> Mask:
            if needs not in masks:
                masks[needs] = np.array([all(f.allows(self.facts, needs, h) for f in FILTERS) for h in self.hosts])
            return masks[needs]

        def kind_of(block: list[Server], groups: list[int]) -> int:
            key = frozenset(needs_of(self.facts, server) for server in (block if self._can_move(block, groups) else ()))
            if key not in kinds:
                row = np.logical_and.reduce([mask(each) for each in key]) if key else np.zeros(len(self.hosts), bool)
                kinds[key] = rows.setdefault(row.tobytes(), len(rows))
            return kinds[key]

        kind = np.array([kind_of(*each) for each in zip(self.blocks, memberships, strict=True)], dtype=np.int64)
        return kind, np.frombuffer(b"".join(rows), dtype=bool).reshape(len(rows), len(self.hosts))

    def _balances(self) -> list[Balance]:
        balances = []
        for name, spread in SPREADS.items():
            capacity = self._by_host(spread.capacity) * self._by_host(self.facts.takes_servers)
            if (factor := self.facts.policy.factor(name)) and capacity.any():
                scale = np.where(capacity > 0, capacity[capacity > 0].mean() / np.maximum(capacity, 1), 0.0)
                load, base = self._by_block(spread.of_server), self._by_host(spread.unlisted)
                balances.append(Balance(name, factor, load, base, scale / spread.unit))
        return balances

    def _prices(self, balances: list[Balance]) -> tuple[Floats, float]:
        """What each block's move must earn: its costs, and never less than `min_gain` asks."""
        policy, servers = self.facts.policy, self.facts.snapshot.servers
        own = {s.id: sum(policy.factor(name) * price(s) for name, price in PRICES.items()) for s in servers}
        weights = [b.factor * b.load.sum() / max(len(servers), 1) / (1 / b.scale[b.scale > 0]).mean() for b in balances]
        min_gain = 0.0 if policy.algorithm == "classic" else policy.min_gain
        threshold = min_gain * sum(w / b.count for w, b in zip(weights, balances, strict=True))
        cheapest = min(own.values(), default=0.0)
        surcharge = max(0.0, max(threshold, _LEAST_PRICE * (sum(weights) or 1.0)) - cheapest)
        price = [sum(own[server.id] + surcharge for server in block) for block in self.blocks]
        return np.array(price, dtype=np.float64), float(threshold)
