"""Servers and hosts as the search for restarts sees them: what each needs, and what each has free."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from functools import cache
from operator import add, attrgetter, sub
from typing import NamedTuple

from .._model.snapshot import Host, Server
from .context import Context
from .failures import restart_zone
from .filters.definition import binds_all
from .filters.masks import FilterMasks, HostSet
from .filters.needs import Needs
from .numa.guests import Guest, guest_of, small_memory, small_memory_of
from .numa.nodes import Nodes

VCPUS, MEMORY, SLOTS = range(3)  # the first places in `Amounts`; slots are what max_instances_per_host limits

_binds_a_restart = attrgetter("at_restart")

Amounts = tuple[float, ...]  # by resource; infinite where a host sets no limit of its own


class Refugee(NamedTuple):
    """A server, as a restart sees it."""

    server: Server
    shape: int  # the same for servers that only their rivals and foes tell apart
    demand: Amounts
    least_free: Amounts  # a host may be over its limit in a class that the server does not use
    passed: bytes  # by host
    rivals: tuple[tuple[frozenset[str], int], ...]  # a host with so many of these servers is closed to it
    profile: int | None  # if a rule relates it to others
    numa: Guest | None


def _demands(context: Context) -> tuple[list[str], dict[str, Amounts]]:
    """The resource classes that follow the slots in `Amounts`, and what each server asks, by id."""
    classes = sorted({name for server in context.everyone for name in server.resources})
    has_huge_pages = bool(context.shared(small_memory))

    def demand(server: Server) -> Amounts:
        amounts = server.vcpus, server.memory_mb, 1, *[server.resources.get(name, 0) for name in classes]
        return (*amounts, small_memory_of(context, server)) if has_huge_pages else amounts

    return classes, {server.id: demand(server) for server in context.everyone}


class Refugees:
    """What no move changes. Take it from `Context.shared`."""

    def __init__(self, context: Context) -> None:
        self._context, self._masks = context, context.shared(FilterMasks)
        self.hosts = self._masks.hosts
        self._small_memory = context.shared(small_memory)
        self.classes, self.demand = context.shared(_demands)
        self._known: dict[tuple[str, str], Refugee] = {}
        self._shapes: dict[Hashable, tuple[int, Amounts, Amounts, bytes]] = {}
        self._members = {
            group.id: frozenset(group.members)
            for group in context.snapshot.server_groups
            if group.policy == "anti-affinity"
        }
        self.are_foes = cache(lambda one, other: bool(context.relations.between(one, other, "never_with")))
        self.capacity = [self._capacity(host) for host in self.hosts]
        self._in_zone = cache(lambda zone: self._masks.set_of(h.name for h in self.hosts if zone in (None, (h.zone,))))

    def of(self, server: Server, source: Host) -> Refugee:
        if (key := (server.id, source.name)) not in self._known:
            context = self._context
            groups = [each for each in context.groups_of.get(server.id, ()) if each.id in self._members]
            rivals = [(self._members[each.id], each.max_server_per_host) for each in groups]
            if server.scheduler_hints:
                rivals.append((frozenset(each.id for each in context.hinted(server, "different_host")), 1))
            profile = context.profile_of[server.id]
            needs = self._masks.needs_at_home[server.id] if source.name == server.host else None
            shape = self._shape(
                self.demand[server.id], needs or self._masks.needs(server, source), restart_zone(server, source)
            )
            related = any(context.relations.profiles[profile])
            self._known[key] = Refugee(
                server, *shape, tuple(rivals), profile if related else None, guest_of(context, server)
            )
        return self._known[key]

    def _open_to(self, needs: Needs, zone: Hashable) -> HostSet:
        return self._masks.open_to(needs, _binds_a_restart) & self._in_zone(zone)

    def _shape(self, demand: Amounts, needs: Needs, zone: Hashable) -> tuple[int, Amounts, Amounts, bytes]:
        if (key := (demand, needs, zone)) not in self._shapes:
            least_free = *demand[:SLOTS], *(amount or -math.inf for amount in demand[SLOTS:])
            self._shapes[key] = len(self._shapes), demand, least_free, self._masks.flags(self._open_to(needs, zone))
        return self._shapes[key]

    def _capacity(self, host: Host) -> Amounts:
        limit, inventories = self._context.instance_limit(host), map(host.resources.get, self.classes)
        return (
            host.vcpu_capacity - host.unlisted_vcpus,
            host.memory_capacity_mb - host.unlisted_memory_mb - self._context.policy.headroom_mb,
            math.inf if limit is None else limit - host.unlisted_servers,
            *(own.capacity - own.unlisted if own else math.inf for own in inventories),
            *([self._small_memory.get(host.name, math.inf)] if self._small_memory else []),
        )


class LiveRefugees(Refugees):
    """For live migration, which is held to every filter."""

    def _open_to(self, needs: Needs, zone: Hashable) -> HostSet:
        return self._masks.open_to(needs, binds_all)


class Rooms:
    """What each host, by number, holds and has free."""

    def __init__(self, context: Context, guests: Refugees, servers_on: Mapping[str, Mapping[str, Server]]) -> None:
        self.guests, self._profile_of = guests, context.profile_of
        self.servers = [dict(servers_on[host.name]) for host in self.guests.hosts]
        self.nodes: dict[int, Nodes] = {}
        self.free: list[Amounts] = []
        self._pools: list[list[tuple[int, str]]] = [[] for _ in self.servers]
        self._pool_free: Counter[tuple[int, str]] = Counter()
        for number, (host, capacity) in enumerate(zip(self.guests.hosts, self.guests.capacity, strict=True)):
            demands = [self.guests.demand[each] for each in self.servers[number]]
            used = [sum(each) for each in zip(*demands, strict=True)] or [0] * len(capacity)
            self.free.append(tuple(map(sub, capacity, used)))
            for place, name in enumerate(self.guests.classes, SLOTS + 1):
                if pool := context.pool_of.get((host.name, name)):
                    self._pools[number].append(key := (place, pool.name))
                    self._pool_free.setdefault(key, pool.inventory.capacity - pool.inventory.unlisted)
                    self._pool_free[key] -= used[place]

    def move(self, server: Server, source: int, target: int) -> None:
        demand = self.guests.demand[server.id]
        self.servers[target][server.id] = self.servers[source].pop(server.id)
        for host, change in ((source, add), (target, sub)):
            self.free[host] = tuple(map(change, self.free[host], demand))
            for key in self._pools[host]:
                self._pool_free[key] = change(self._pool_free[key], demand[key[0]])

    def has_rivals(self, guest: Refugee, host: int, arrived: Collection[str] = ()) -> bool:
        present = self.servers[host].keys()
        return any(len(present & rivals) + len(rivals.intersection(arrived)) >= most for rivals, most in guest.rivals)

    def objects_to(self, guest: Refugee, host: int, arrived: Collection[str]) -> bool:
        """For any reason but the filters and the host's own room."""
        if guest.rivals and self.has_rivals(guest, host, arrived):
            return True
        if guest.profile is not None:
            profiles = {self._profile_of[each] for each in (*self.servers[host], *arrived)}
            if any(self.guests.are_foes(guest.profile, each) for each in profiles):
                return True
        return self.lacks_in_pool(guest, host)

    def lacks_in_pool(self, guest: Refugee, host: int) -> bool:
        pools = self._pools[host]
        return bool(pools) and any(guest.least_free[key[0]] > self._pool_free[key] for key in pools)
