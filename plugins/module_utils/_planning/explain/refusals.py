"""Counts, for a server, the hosts in scope that each filter refuses. Like servers share the work."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from ..._checking.replay import Replay
from ..._model.plan import RefusalKind, Refused
from ..._model.snapshot import Host, Server
from ..._policy.context import Refusal
from ..._policy.filters.definition import Filter
from ..._policy.filters.masks import FilterMasks, HostSet
from ..._policy.filters.needs import Needs
from ..._policy.numa.guests import guest_of
from ..._policy.rules.relations import Profile


class _Closed(NamedTuple):
    code: str
    kind: RefusalKind
    hosts: HostSet
    reason: Callable[[Host], str]


class Closing(NamedTuple):
    code: str
    kind: RefusalKind
    hosts: int
    example: Callable[[], str]


class Refusals:
    """`cloud` must no longer change."""

    def __init__(self, cloud: Replay) -> None:
        self.cloud, self.context, self._masks = cloud, cloud.context, cloud.context.shared(FilterMasks)
        self.hosts = sorted(cloud.context.in_scope)
        self._in_scope = self._masks.set_of(self.hosts)
        self._by_filters = cache(self._filters)
        self._by_occupants: dict[Hashable, list[_Closed]] = {}
        self._holders: dict[tuple[int, int], set[str]] = defaultdict(set)  # by the side and key of a rule
        for server_id, host in cloud.host_of.items() if self.context.relations.rules else ():
            for side, keys in enumerate(self.context.relations.profiles[cloud.profile_of[server_id]]):
                for key in keys:
                    self._holders[side, key].add(host)

    def counts(self, server: Server) -> tuple[Refused, ...]:
        return tuple(
            Refused(filter=each.code, kind=each.kind, hosts=each.hosts, example=each.example())
            for each in self.closing(server)[0]
        )

    def has_target(self, server: Server) -> bool:
        return self.closing(server)[1]

    def closing(self, server: Server) -> tuple[list[Closing], bool]:
        """The filters, that which refuses most first, and whether a host is left. A host can count under several."""
        left = others = self._others(server)
        found = []
        for code, kind, closed, reason in self._closed(server):
            if hosts := closed & others:
                found.append(Closing(code, kind, hosts.bit_count(), partial(reason, self._masks.first(hosts))))
                left &= ~hosts
        return sorted(found, key=lambda each: -each.hosts), bool(left)

    def nearest(self, server: Server, hardest_first: Callable[[str], int]) -> str | None:
        """The other host whose refusals are the easiest to lift. Of several, that with most free memory."""
        left = self._others(server)
        for each in sorted(self._closed(server), key=lambda closed: hardest_first(closed.code)):
            left = left & ~each.hosts or left
        return next((host for host in self._roomiest_first if left & self._masks.bit[host]), None)

    @cached_property
    def _roomiest_first(self) -> list[str]:
        return sorted(self.hosts, key=lambda host: -self.cloud.free_memory_mb(host))

    def examples(self, servers: Iterable[Server]) -> Iterator[tuple[Server, int]]:
        """For servers that are at home: one of each kind that is refused alike, and how many it stands for."""
        context, first, counts = self.context, dict[Hashable, Server](), Counter[Hashable]()
        for server in servers:
            has_peers = server.id in context.groups_of or server.id in context.rulebook.hard_spreads_of
            is_own = has_peers or server.numa_nodes or server.scheduler_hints or self.cloud.ceilings
            needs = self._masks.needs_at_home[server.id]  # they hold its size
            key = server.id if is_own else (server.host, needs, self.cloud.profile_of[server.id])
            first.setdefault(key, server)
            counts[key] += 1
        return ((server, counts[key]) for key, server in first.items())

    def _others(self, server: Server) -> HostSet:
        return self._in_scope & ~self._masks.bit[self.cloud.host_of[server.id]]

    def _closed(self, server: Server) -> Iterator[_Closed]:
        cloud = self.cloud
        yield from self._by_filters(self._masks.needs(server, cloud.source_of(server)))
        busy = tuple(each.of_server(server) for each in cloud.ceilings)
        size = (
            server.vcpus,
            server.memory_mb,
            tuple(server.resources.items()),
            busy,
            server.flavor,
            server.image,
            guest_of(self.context, server),
        )
        yield from self._learn(size, self.hosts, lambda host: cloud.shortages(server, host))
        yield from self._clashes(server)

    def _filters(self, needs: Needs) -> list[_Closed]:
        def reason(rule: Filter, need: Hashable, host: Host) -> str:
            return f"{host.name} {rule.refuses(self.context, need, host)}"

        closed = ((each, need, self._masks.closed_by(each, need)) for each, need in needs.pairs)
        return [_Closed(f.code, f.kind, hosts, partial(reason, f, need)) for f, need, hosts in closed if hosts]

    def _clashes(self, server: Server) -> Iterator[_Closed]:
        cloud, relations = self.cloud, self.context.relations
        peers = [each for group in self.context.groups_of.get(server.id, ()) for each in group.members]
        peers += [other.id for other in self.context.hinted(server, "different_host")]
        if (is_spread := server.id in self.context.rulebook.hard_spreads_of) or peers:
            near = {cloud.host_of[each] for each in peers if each in cloud.host_of} & self.context.in_scope
            hosts = self.hosts if is_spread else sorted(near)
            yield from self._learn(
                server.id, hosts, lambda h: (r for r in cloud.clashes(server, h) if r.code != "never_with")
            )
        faces = set(_faces(relations.profiles[cloud.profile_of[server.id]]))
        shunned = tuple(sorted(face for face in faces if relations.rule_of(face[1]).kind == "never_with"))
        # An earlier always_with rule can excuse a partner, so the hosts of partners are asked one by one.
        partner_hosts = {host for face in faces.difference(shunned) for host in self._holders[face]}
        excused = frozenset(
            host
            for host in partner_hosts
            if any(host in self._holders[face] for face in shunned) and not any(cloud.foes(server, host))
        ) - {cloud.host_of[server.id]}

        def ask(host: str) -> Iterator[Refusal]:
            for face in shunned if host not in excused else ():
                if host in self._holders[face]:
                    yield Refusal(
                        "never_with",
                        f"{host} holds a server that the rule '{relations.rule_of(face[1]).label}' keeps from it",
                    )

        if shunned:
            key = "never_with", shunned, excused
            holders = () if key in self._by_occupants else set().union(*(self._holders[face] for face in shunned))
            yield from self._learn(key, sorted(self.context.in_scope.intersection(holders)), ask)

    def _learn(self, key: Hashable, hosts: Iterable[str], ask: Callable[[str], Iterable[Refusal]]) -> list[_Closed]:
        if key not in self._by_occupants:
            reasons: dict[tuple[str, RefusalKind], dict[str, str]] = defaultdict(dict)
            for host in hosts:
                for each in ask(host):
                    reasons[each.code, each.kind].setdefault(host, each.reason)
            self._by_occupants[key] = [
                _Closed(code, kind, self._masks.set_of(by_host), partial(_reason_for, by_host))
                for (code, kind), by_host in reasons.items()
            ]
        return self._by_occupants[key]


def _reason_for(reasons: dict[str, str], host: Host) -> str:
    return reasons[host.name]


def _faces(profile: Profile) -> Iterator[tuple[int, int]]:
    """The other side of each rule that the profile matches."""
    return ((1 - side, key) for side, keys in enumerate(profile) for key in keys)
