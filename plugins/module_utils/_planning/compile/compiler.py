"""From a snapshot and a policy to the arrays that the search works on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..._checking.replay import Replay
from ..._model.plan import Move
from ..._model.snapshot import Host, Server
from ..._policy.balancers import ceilings_of
from ..._policy.budgets import budgets_of
from ..._policy.context import Context, moves_cold
from ..._policy.costs.definition import BalanceCost
from ..._policy.costs.weighting import costs_of
from ..._policy.filters.hypervisor import is_one_way
from ..._policy.filters.masks import FilterMasks
from ..._policy.numa.guests import guest_of, shares_at_start, small_memory, small_memory_of
from ..._policy.numa.nodes import fitter_of
from ..._policy.pins import moves_only_for_drain
from ..._policy.pools import pools_of
from ..._search.model.numa import Numa
from ..._search.model.problem import NO_PARKING, Ints, Mask, Problem
from ..._search.model.walk import Step
from .blocks import Blocks
from .costs import balances, prices
from .preferences import with_preferences
from .targets import Targets

_UNLIMITED = 1 << 40


@dataclass(frozen=True)
class Compiled:
    problem: Problem
    hosts: list[Host]
    grouping: Blocks
    troubled: Mask  # the blocks that a rule or a soft group may need to move
    resources: list[str]  # the name of each row of demand
    ceilings: dict[str, tuple[int, Ints]]  # by code: its row, and the room on each host, which some are past

    @property
    def blocks(self) -> list[list[Server]]:
        return self.grouping.members

    @cached_property
    def host_numbers(self) -> dict[str, int]:
        return {host.name: number for number, host in enumerate(self.hosts)}

    def host_mask(self, names: Iterable[str]) -> Mask:
        return np.isin(np.arange(len(self.hosts)), [self.host_numbers[name] for name in names])

    def moves(self, context: Context, steps: Iterable[Step]) -> Iterator[Move]:
        for block, source, target in steps:
            for server in self.blocks[block]:
                yield Move(
                    server_id=server.id,
                    server_name=server.name,
                    source=self.hosts[source].name,
                    target=self.hosts[target].name,
                    kind="cold" if moves_cold(context, server) else "live",
                    **context.snapshot.size_and_owner(server),
                    one_way=is_one_way(context, server, self.hosts[source], self.hosts[target]),
                )


class _Resource(NamedTuple):
    demand: Ints
    capacity: Ints
    excess_weight: int  # about how many MB of memory one unit is worth


def compile_problem(context: Context) -> Compiled:
    return _Compiler(context).compiled()


class _Compiler:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.hosts = context.shared(FilterMasks).hosts
        self.grouping = Blocks(context)
        self.blocks, self._by_block = self.grouping.members, self.grouping.sum_of
        numbers = {host.name: number for number, host in enumerate(self.hosts)}
        self.home = np.array([numbers[block[0].host] for block in self.blocks], dtype=np.int64)
        self.size = self._by_block(lambda server: 1)

    def compiled(self) -> Compiled:
        context, grouping, drained = self.context, self.grouping, self.context.to_empty
        named, ceilings = dict(self._resources()), {}
        closed = np.zeros(len(self.hosts), dtype=bool)
        for code, (demand, room, weight) in self._soft_limits():
            # A host past such a limit takes no more, but breaks no rule, so nothing need leave it.
            present = np.bincount(self.home, demand, len(self.hosts)).astype(np.int64)
            closed |= present > room
            ceilings[code] = len(named), room
            named[code] = _Resource(demand, np.maximum(room, present), weight)
        resources, targets = named.values(), Targets(context.shared(Replay), self.hosts, grouping, closed)
        budgets, costs = budgets_of(context.policy), costs_of(context, BalanceCost)
        movable = np.asarray(targets.allowed.any(axis=1))[targets.kind]
        spend = np.array([self._by_block(each.of_server) for each in budgets], dtype=np.int64)
        # QEMU has crashed on the second move of a paused guest. The others are pinned once off the host to drain.
        direct = (
            self._by_block(lambda s: s.status == "PAUSED" or (s.host in drained and moves_only_for_drain(context, s)))
            > 0
        )
        problem = Problem(
            home=self.home,
            size=self.size,
            price=prices(context, grouping, movable),
            demand=np.array([each.demand for each in resources]),
            kind=targets.kind,
            affinity_class=grouping.affinity_class,
            family=grouping.family,
            home_class=np.where(direct, NO_PARKING, targets.source_class[self.home]),
            quotas=grouping.quotas,
            capacity=np.array([each.capacity for each in resources]),
            drained=self._by_host(lambda host: host.name in context.drained).astype(bool),
            region=targets.region,
            source_class=targets.source_class,
            allowed=targets.allowed,
            excess_weight=[each.excess_weight for each in resources],
            quota_limits=grouping.quota_limits,
            affinity=grouping.affinity,
            balances=balances(grouping, costs, context.shared(pools_of)),
            spend=spend.reshape(len(budgets), len(self.blocks)),
            numa=self._numa(),
            budget=np.array([each.limit for each in budgets], dtype=np.int64),
        )
        problem = with_preferences(problem, context, self.hosts, grouping, targets)
        return Compiled(problem, self.hosts, grouping, targets.troubled, list(named), ceilings)

    def _numa(self) -> Numa | None:
        if not (shares := self.context.shared(shares_at_start)):
            return None
        fitter = self.context.shared(fitter_of)
        return Numa(
            [tuple((s.id, guest) for s in block if (guest := guest_of(self.context, s))) for block in self.blocks],
            [fitter.nodes_of(host, shares[host.name]) if host.name in shares else None for host in self.hosts],
        )

    def _resources(self) -> Iterator[tuple[str, _Resource]]:
        policy = self.context.policy
        vcpus = self._by_host(lambda host: host.vcpu_capacity - host.unlisted_vcpus)
        yield "VCPU", _Resource(self._by_block(lambda server: server.vcpus), vcpus, 2048)
        memory = self._by_host(lambda host: host.memory_capacity_mb - host.unlisted_memory_mb - policy.headroom_mb)
        yield "MEMORY_MB", _Resource(self._by_block(lambda server: server.memory_mb), memory, 1)
        names = {name for server in self.context.snapshot.servers for name in server.resources}
        if policy.make_space:  # its servers may need a class that no other does
            names |= {name for host in self.hosts for name in host.resources}
        yield from ((name, self._resource(name)) for name in sorted(names))

    def _soft_limits(self) -> Iterator[tuple[str, _Resource]]:
        if ((limits := self._by_host(self._instance_limit)) < _UNLIMITED).any():
            yield "servers", _Resource(self.size, limits, 0)
        if small := self.context.shared(small_memory):
            demand = self._by_block(partial(small_memory_of, self.context))
            yield (
                "small_pages",
                _Resource(demand, self._by_host(lambda host: max(0, small.get(host.name, _UNLIMITED))), 1),
            )
        for each in self.context.shared(ceilings_of):
            yield each.code, _Resource(self._by_block(each.of_server), self._by_host(each.room), each.weight)

    def _resource(self, name: str) -> _Resource:
        """Filters deal with hosts that have none of the class, or share it."""
        capacity = self._by_host(
            lambda h: own.capacity - own.unlisted if (own := h.resources.get(name)) else _UNLIMITED
        )
        return _Resource(self._by_block(lambda server: server.resources.get(name, 0)), capacity, 64)

    def _instance_limit(self, host: Host) -> int:
        limit = self.context.instance_limit(host)
        return _UNLIMITED if limit is None else limit - host.unlisted_servers

    def _by_host(self, amount: Callable[[Host], int]) -> Ints:
        return np.array([amount(host) for host in self.hosts], dtype=np.int64)
