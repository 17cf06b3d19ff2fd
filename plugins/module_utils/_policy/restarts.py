"""Searches for hosts on which the servers of failed hosts could restart. The checker trusts none of its answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import add, le, sub
from typing import NamedTuple

from .._model.snapshot import Server
from .context import Context
from .failures import Failure, failover_of, failures_of, is_refuge
from .numa.guests import Share
from .numa.nodes import Nodes, fitter_of
from .refuges import MEMORY, VCPUS, LiveRefugees, Refugee, Refugees, Rooms

_MOST_TRIES = 2_000  # of a server on a host, for one failure, once the first attempt has failed
_TRIES_IN_A_START = 12  # starting a server takes as long as passing over so many hosts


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


class _Attempt:
    """Servers that start one after another on the refuges. What they hold in a shared pool, they hold already."""

    def __init__(self, rooms: Rooms, refuges: Sequence[int]) -> None:
        self._rooms, self._refuges, self._free = rooms, refuges, rooms.free.copy()
        self._arrived: dict[int, list[str]] = defaultdict(list)
        self.placed: list[tuple[Refugee, int]] = []  # each with a position among the refuges
        self._nodes, self._nodes_before = dict(rooms.nodes), list[Nodes | None]()
        self._first_places: dict[int, int] = {}  # by shape
        self.tries = 0

    def first_fit(self, guests: Sequence[Refugee]) -> list[Refugee]:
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

    def backtrack(self, guests: Sequence[Refugee]) -> bool:
        """Whether all found a place. The tries are limited, so a failure does not prove that there is no way."""
        for resource in (VCPUS, MEMORY):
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

    def next_place(self, guest: Refugee, start: int = 0) -> int:
        """The first position from `start` on whose host takes the guest; past the end if there is none."""
        refuges, free, passed, least = self._refuges, self._free, guest.passed, guest.least_free
        memory, found = least[MEMORY], len(refuges)
        for position in range(max(start, self._first_with_room(guest)), found):
            host = refuges[position]
            fits = memory <= free[host][MEMORY] and passed[host] and all(map(le, least, free[host]))
            if fits and guest.numa and host in self._nodes:
                fits = bool(self._nodes[host].with_guest(guest.server.id, guest.numa))
            if fits and not self._rooms.objects_to(guest, host, self._arrived[host]):
                found = position
                break
        self.tries += 1 + found - start
        return found

    def _first_with_room(self, guest: Refugee) -> int:
        """Before any server had started. No server of that shape can fit on an earlier host."""
        if guest.shape not in self._first_places:
            free, passed, least = self._rooms.free, guest.passed, guest.least_free
            places = (at for at, host in enumerate(self._refuges) if passed[host] and all(map(le, least, free[host])))
            self._first_places[guest.shape] = next(places, len(self._refuges))
        return self._first_places[guest.shape]

    def _arrive(self, guest: Refugee, position: int) -> None:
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
        self._rooms = Rooms(context, context.shared(LiveRefugees if live else Refugees), servers_on)
        self._hosts = self._rooms.guests.hosts
        self._number = {host.name: number for number, host in enumerate(self._hosts)}
        self.failures = failures_of(context, failover_of(context).domains)
        self._open = [number for number, host in enumerate(self._hosts) if is_refuge(context, host)]
        self._zones: dict[tuple[str | None] | None, _Zone] = {}  # None stands for all zones
        self._guests_on: dict[int, list[Refugee]] = {}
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

    def _place(self, guests: Sequence[Refugee], refuges: Sequence[int]) -> Restart:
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

    def _guests(self, host: int) -> list[Refugee]:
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
            refuges.sort(key=lambda host: -free[host][MEMORY])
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
