"""Searches for hosts on which the servers of failed hosts could restart. The checker trusts none of its answers."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cache
from operator import add, attrgetter, le, sub
from typing import NamedTuple

from .._model.snapshot import Host, Server
from .context import Context
from .failures import Failure, failover_of, failures_of, is_refuge, restart_zone
from .filters.definition import binds_all
from .filters.masks import FilterMasks, HostSet
from .filters.needs import Needs
from .numa.guests import Guest, Share, guest_of, small_memory, small_memory_of
from .numa.nodes import Nodes, fitter_of

_MOST_TRIES = 2_000  # of a server on a host, for one failure, once the first attempt has failed
_TRIES_IN_A_START = 12  # starting a server takes as long as passing over so many hosts
_VCPUS, _MEMORY, _SLOTS = range(3)  # the first places in `Amounts`; slots are what max_instances_per_host limits

_binds_a_restart = attrgetter("at_restart")

Amounts = tuple[float, ...]  # by resource; infinite where a host sets no limit of its own


class Restart(NamedTuple):
    placed: list[tuple[Server, str]]  # in the order in which they start
    stranded: list[Server]


class Exposure(NamedTuple):
    """What the failures would strand, each alone, added up. Lower is better.

    Memory ranks before the number of servers, which leaps when one large server takes the room of many small ones.
    """

    hosts: int
    memory_mb: int
    servers: int

    def is_within(self, other: Exposure) -> bool:
        return self.hosts <= other.hosts and self.memory_mb <= other.memory_mb

    def beats(self, other: Exposure) -> bool:
        """Whether one more host is protected, or one more server has a place and not at another's expense."""
        if self.hosts != other.hosts:
            return self.hosts < other.hosts
        return self.servers < other.servers and self.memory_mb < other.memory_mb


def largest_first(servers: Collection[Server]) -> list[Server]:
    return sorted(servers, key=_by_size)


def _by_size(server: Server) -> tuple[int, int, str]:
    return -server.memory_mb, -server.vcpus, server.id


class _Guest(NamedTuple):
    """A server, as a restart sees it."""

    server: Server
    shape: int  # the same for servers that only their rivals and foes tell apart
    demand: Amounts
    least_free: Amounts  # a host may be over its limit in a class that the server does not use
    passed: bytes  # by host
    rivals: tuple[tuple[frozenset[str], int], ...]  # a host with so many of these servers is closed to it
    profile: int | None  # if a rule relates it to others
    numa: Guest | None


class _Guests:
    """What no move changes. Take it from `Context.shared`."""

    def __init__(self, context: Context) -> None:
        self._context, self._masks = context, context.shared(FilterMasks)
        self.hosts = self._masks.hosts
        self.classes = sorted({name for server in context.everyone for name in server.resources})
        self._small_memory = context.shared(small_memory)

        def small(server: Server) -> tuple[int, ...]:
            return (small_memory_of(context, server),) if self._small_memory else ()

        self.demand = {
            each.id: (
                each.vcpus,
                each.memory_mb,
                1,
                *[each.resources.get(name, 0) for name in self.classes],
                *small(each),
            )
            for each in context.everyone
        }
        self._known: dict[tuple[str, str], _Guest] = {}
        self._shapes: dict[Hashable, tuple[int, Amounts, Amounts, bytes]] = {}
        self._members = {
            group.id: frozenset(group.members)
            for group in context.snapshot.server_groups
            if group.policy == "anti-affinity"
        }
        self.are_foes = cache(lambda one, other: bool(context.relations.between(one, other, "never_with")))
        self.capacity = [self._capacity(host) for host in self.hosts]
        self._in_zone = cache(lambda zone: self._masks.set_of(h.name for h in self.hosts if zone in (None, (h.zone,))))

    def of(self, server: Server, source: Host) -> _Guest:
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
            self._known[key] = _Guest(
                server, *shape, tuple(rivals), profile if related else None, guest_of(context, server)
            )
        return self._known[key]

    def _open_to(self, needs: Needs, zone: Hashable) -> HostSet:
        return self._masks.open_to(needs, _binds_a_restart) & self._in_zone(zone)

    def _shape(self, demand: Amounts, needs: Needs, zone: Hashable) -> tuple[int, Amounts, Amounts, bytes]:
        if (key := (demand, needs, zone)) not in self._shapes:
            least_free = *demand[:_SLOTS], *(amount or -math.inf for amount in demand[_SLOTS:])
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


class _LiveGuests(_Guests):
    """For live migration, which is held to every filter."""

    def _open_to(self, needs: Needs, zone: Hashable) -> HostSet:
        return self._masks.open_to(needs, binds_all)


class _Rooms:
    """What each host, by number, holds and has free."""

    def __init__(self, context: Context, guests: _Guests, servers_on: Mapping[str, Mapping[str, Server]]) -> None:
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
            for place, name in enumerate(self.guests.classes, _SLOTS + 1):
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

    def has_rivals(self, guest: _Guest, host: int, arrived: Collection[str] = ()) -> bool:
        present = self.servers[host].keys()
        return any(len(present & rivals) + len(rivals.intersection(arrived)) >= most for rivals, most in guest.rivals)

    def objects_to(self, guest: _Guest, host: int, arrived: Collection[str]) -> bool:
        """For any reason but the filters and the host's own room."""
        if guest.rivals and self.has_rivals(guest, host, arrived):
            return True
        if guest.profile is not None:
            profiles = {self._profile_of[each] for each in (*self.servers[host], *arrived)}
            if any(self.guests.are_foes(guest.profile, each) for each in profiles):
                return True
        return self.lacks_in_pool(guest, host)

    def lacks_in_pool(self, guest: _Guest, host: int) -> bool:
        pools = self._pools[host]
        return bool(pools) and any(guest.least_free[key[0]] > self._pool_free[key] for key in pools)


class _Attempt:
    """Servers that start one after another on the refuges. What they hold in a shared pool, they hold already."""

    def __init__(self, rooms: _Rooms, refuges: Sequence[int]) -> None:
        self._rooms, self._refuges, self._free = rooms, refuges, rooms.free.copy()
        self._arrived: dict[int, list[str]] = defaultdict(list)
        self.placed: list[tuple[_Guest, int]] = []  # each with a position among the refuges
        self._nodes, self._nodes_before = dict(rooms.nodes), list[Nodes | None]()
        self._first_places: dict[int, int] = {}  # by shape
        self.tries = 0

    def first_fit(self, guests: Sequence[_Guest]) -> list[_Guest]:
        """Returns those that found no place."""
        stranded, full_until = [], dict[int, int]()
        for guest in guests:
            position = self.next_place(guest, full_until.get(guest.shape, 0))
            if not guest.rivals and guest.profile is None and not guest.numa:
                full_until[guest.shape] = position
            if position < len(self._refuges):
                self._arrive(guest, position)
            else:
                stranded.append(guest)
        return stranded

    def backtrack(self, guests: Sequence[_Guest]) -> bool:
        """Whether all found a place. The tries are limited, so a failure does not prove that there is no way."""
        for resource in (_VCPUS, _MEMORY):
            room = sum([max(0, self._free[host][resource]) for host in self._refuges])
            if sum([guest.demand[resource] for guest in guests]) > room:
                return False
        start, most = 0, self.tries + _MOST_TRIES
        while len(self.placed) < len(guests) and self.tries < most:
            guest = guests[len(self.placed)]
            if (position := self.next_place(guest, start)) < len(self._refuges):
                self._arrive(guest, position)
                start = 0
            elif self.placed:
                start = self._leave() + 1
            else:
                break
        return len(self.placed) == len(guests)

    def next_place(self, guest: _Guest, start: int = 0) -> int:
        """The first position from `start` on whose host takes the guest; past the end if there is none."""
        refuges, free, passed, least = self._refuges, self._free, guest.passed, guest.least_free
        memory, found = least[_MEMORY], len(refuges)
        for position in range(max(start, self._first_with_room(guest)), found):
            host = refuges[position]
            fits = memory <= free[host][_MEMORY] and passed[host] and all(map(le, least, free[host]))
            if fits and guest.numa and host in self._nodes:
                fits = bool(self._nodes[host].with_guest(guest.server.id, guest.numa))
            if fits and not self._rooms.objects_to(guest, host, self._arrived[host]):
                found = position
                break
        self.tries += 1 + found - start
        return found

    def _first_with_room(self, guest: _Guest) -> int:
        """Before any server had started. No server of that shape can fit on an earlier host."""
        if guest.shape not in self._first_places:
            free, passed, least = self._rooms.free, guest.passed, guest.least_free
            places = (at for at, host in enumerate(self._refuges) if passed[host] and all(map(le, least, free[host])))
            self._first_places[guest.shape] = next(places, len(self._refuges))
        return self._first_places[guest.shape]

    def _arrive(self, guest: _Guest, position: int) -> None:
        host = self._refuges[position]
        self._free[host] = tuple(map(sub, self._free[host], guest.demand))
        self._arrived[host].append(guest.server.id)
        self.placed.append((guest, position))
        self._nodes_before.append(nodes := self._nodes.get(host))
        if nodes and guest.numa:
            self._nodes[host] = nodes.with_guest(guest.server.id, guest.numa) or nodes

    def _leave(self) -> int:
        guest, position = self.placed.pop()
        host = self._refuges[position]
        self._free[host] = tuple(map(add, self._free[host], guest.demand))
        self._arrived[host].pop()
        if nodes := self._nodes_before.pop():
            self._nodes[host] = nodes
        return position


class RestartSearch:
    """Starts from the servers as `servers_on` places them, and follows `move`. Hosts in `off` are powered off.

    An answer depends on the placement alone, never on the moves that led to it, so the checker gets the same one.
    """

    def __init__(
        self,
        context: Context,
        servers_on: Mapping[str, Mapping[str, Server]],
        numa_shares: Mapping[str, Mapping[str, tuple[Share, ...]]],
        *,
        live: bool = False,
    ) -> None:
        """With `live`, it asks where the servers could migrate to instead."""
        self._rooms = _Rooms(context, context.shared(_LiveGuests if live else _Guests), servers_on)
        self._hosts = self._rooms.guests.hosts
        self._number = {host.name: number for number, host in enumerate(self._hosts)}
        self.failures = failures_of(context, failover_of(context).domains)
        self._open = [number for number, host in enumerate(self._hosts) if is_refuge(context, host)]
        self._zones: dict[tuple[str | None] | None, _Zone] = {}  # None stands for all zones
        self._guests_on: dict[int, list[_Guest]] = {}
        for name, shares in numa_shares.items():
            self.set_nodes(name, context.shared(fitter_of).nodes_of(context.hosts[name], shares))
        self.work = 0  # in tries of a server on a host, or what takes as long

    def move(self, server: Server, source: str, target: str) -> None:
        ends = self._number[source], self._number[target]
        self._rooms.move(server, *ends)
        for host in ends:
            self._guests_on.pop(host, None)
            self._forget_zone(host)

    def set_nodes(self, host: str, nodes: Nodes) -> None:
        """Nova chooses a guest's nodes by what came before it, so `move` cannot know them."""
        if self._rooms.nodes.get(number := self._number[host]) is not nodes:
            self._rooms.nodes[number] = nodes
            self._forget_zone(number)

    def stranded(self, failed: Failure, off: Collection[str] = ()) -> list[Server]:
        """Kept until the zone changes."""
        known = self._zone(failed, off).stranded
        if failed not in known:
            known[failed] = self.restart(failed, off).stranded
        return known[failed]

    def exposed(self, off: Collection[str] = ()) -> Iterator[tuple[Failure, list[Server]]]:
        """Each of the policy's failures that would strand servers, with those servers."""
        off = frozenset(off)
        return ((failed, servers) for failed in self.failures if (servers := self.stranded(failed, off)))

    def exposure(self, off: Collection[str] = ()) -> Exposure:
        return exposure_of([servers for _, servers in self.exposed(off)])

    def count_stranded(self, off: Collection[str] = ()) -> int:
        return self.exposure(off).servers

    def restart(self, failed: Failure, off: Collection[str] = ()) -> Restart:
        guests = [guest for host in failed.hosts for guest in self._guests(self._number[host])]
        if failed.hosts[1:]:
            guests.sort(key=lambda guest: _by_size(guest.server))
        return self._place(guests, self._refuges(failed, off))

    def could_be_cleared_for(self, server: Server, failed: Failure) -> list[str]:
        """The hosts that lack only room, or hold a server that never_with keeps from it. The roomiest come first."""
        rooms = self._rooms
        source = next(host for host in map(self._number.__getitem__, failed.hosts) if server.id in rooms.servers[host])
        guest = rooms.guests.of(server, self._hosts[source])
        return [
            self._hosts[host].name
            for host in self._refuges(failed, ())
            if guest.passed[host]
            and all(map(le, guest.least_free, rooms.guests.capacity[host]))
            and not (rooms.has_rivals(guest, host) or rooms.lacks_in_pool(guest, host))
        ]

    def _refuges(self, failed: Failure, off: Collection[str]) -> list[int]:
        lost = set(map(self._number.__getitem__, failed.hosts))
        return [host for host in self._zone(failed, off).refuges if host not in lost]

    def _place(self, guests: Sequence[_Guest], refuges: Sequence[int]) -> Restart:
        best = _Attempt(self._rooms, refuges)
        stranded = best.first_fit(guests)
        self.work += best.tries + len(refuges) + _TRIES_IN_A_START * len(guests)
        if stranded:
            second = _Attempt(self._rooms, refuges)
            fit_alone = {each.server.id for each in stranded if second.next_place(each) < len(refuges)}
            crowded_out = [each for each in stranded if each.server.id in fit_alone]
            if crowded_out and second.backtrack([*crowded_out, *(guest for guest, _ in best.placed)]):
                best, stranded = second, [each for each in stranded if each.server.id not in fit_alone]
            self.work += 2 * second.tries
        placed = [(guest.server, self._hosts[refuges[position]].name) for guest, position in best.placed]
        return Restart(placed, [guest.server for guest in stranded])

    def _guests(self, host: int) -> list[_Guest]:
        if host not in self._guests_on:
            servers = largest_first(self._rooms.servers[host].values())
            self._guests_on[host] = [self._rooms.guests.of(server, self._hosts[host]) for server in servers]
        return self._guests_on[host]

    def _forget_zone(self, host: int) -> None:
        for name in (self._hosts[host].zone,), None:
            self._zones.pop(name, None)

    def _zone(self, failed: Failure, off: Collection[str]) -> _Zone:
        name = None if failed.crosses_zones else (self._hosts[self._number[failed.hosts[0]]].zone,)
        zone, off, free = self._zones.get(name), frozenset(off), self._rooms.free
        if zone is None or (zone.off is not off and zone.off != off):
            hosts = ((number, self._hosts[number]) for number in self._open)
            refuges = [number for number, host in hosts if host.name not in off and name in (None, (host.zone,))]
            refuges.sort(key=lambda host: -free[host][_MEMORY])
            zone = _Zone(off, refuges, zone.stranded if zone and zone.refuges == refuges else {})
            self._zones[name] = zone
        return zone


class _Zone(NamedTuple):
    off: frozenset[str]
    refuges: list[int]  # the roomiest first
    stranded: dict[Failure, list[Server]]  # as far as they were asked for


def exposure_of(stranded: Collection[Collection[Server]]) -> Exposure:
    """From the servers that each failure strands."""
    memory_mb = sum(server.memory_mb for servers in stranded for server in servers)
    return Exposure(sum(map(bool, stranded)), memory_mb, sum(map(len, stranded)))
