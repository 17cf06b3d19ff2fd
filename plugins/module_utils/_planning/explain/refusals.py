"""Counts, for a server, the hosts in scope that each filter refuses. Like servers share the work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from ..._checking.replay import Replay
from ..._model.plan import Refused
from ..._model.snapshot import Server
from ..._policy.context import Filter, Refusal
from ..._policy.filters.registry import NO_FIT, applicable
from ..._policy.rules.relations import Profile


class _Closed(NamedTuple):
    code: str
    hosts: dict[str, str]  # each with its reason


class Refusals:
    """`cloud` must no longer change."""

    def __init__(self, cloud: Replay) -> None:
        self.cloud, self.context = cloud, cloud.context
        self.hosts = sorted(cloud.context.in_scope)
        self._known: dict[Hashable, list[_Closed]] = {}
        self._open: dict[Hashable, list[str]] = {}
        self._holders: dict[tuple[int, int], set[str]] = defaultdict(set)  # by the side and key of a rule
        for server_id, host in cloud.host_of.items():
            for side, keys in enumerate(self.context.relations.profiles[cloud.profile_of[server_id]]):
                for key in keys:
                    self._holders[side, key].add(host)

    def counts(self, server: Server) -> tuple[Refused, ...]:
        """The filter that refuses most comes first. A host can be counted under several."""
        own, found = self.cloud.host_of[server.id], []
        for key in self._keys(server):
            for code, hosts in self._known[key]:
                if count := len(hosts) - (own in hosts):
                    example = next(reason for host, reason in hosts.items() if host != own)
                    found.append(
                        Refused(
                            filter=code,
                            kind="does_not_fit" if code in NO_FIT else "not_allowed",
                            hosts=count,
                            example=example,
                        )
                    )
        return tuple(sorted(found, key=lambda each: -each.hosts))

    def has_target(self, server: Server) -> bool:
        keys = tuple(self._keys(server))
        if keys not in self._open:
            closed = set().union(*(each.hosts for key in keys for each in self._known[key]))
            self._open[keys] = [host for host in self.hosts if host not in closed][:2]
        return any(host != self.cloud.host_of[server.id] for host in self._open[keys])

    def _keys(self, server: Server) -> Iterator[Hashable]:
        cloud = self.cloud
        for rule, need in applicable(self.context, server, cloud.source_of(server)):
            yield self._learn((rule.code, need), self.hosts, self._asker(rule, need))
        busy = tuple(each.of_server(server) for each in cloud.ceilings)
        size = server.vcpus, server.memory_mb, tuple(server.resources.items()), busy
        yield self._learn(size, self.hosts, lambda host: cloud.shortages(server, host))
        yield from self._clash_keys(server)

    def _asker(self, rule: Filter, need: Hashable) -> Callable[[str], list[Refusal]]:
        def ask(host: str) -> list[Refusal]:
            why = rule.refuses(self.context, need, self.context.hosts[host])
            return [Refusal(rule.code, f"{host} {why}")] if why else []

        return ask

    def _clash_keys(self, server: Server) -> Iterator[Hashable]:
        cloud, relations = self.cloud, self.context.relations
        peers = [each for group in self.context.groups_of.get(server.id, ()) for each in group.members]
        peers += [other.id for other in self.context.hinted(server, "different_host")]
        if (is_spread := server.id in self.context.rulebook.hard_spreads_of) or peers:
            near = {cloud.host_of[each] for each in peers if each in cloud.host_of} & self.context.in_scope
            hosts = self.hosts if is_spread else sorted(near)
            yield self._learn(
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
            holders = () if key in self._known else set().union(*(self._holders[face] for face in shunned))
            yield self._learn(key, sorted(self.context.in_scope.intersection(holders)), ask)

    def _learn(self, key: Hashable, hosts: Iterable[str], ask: Callable[[str], Iterable[Refusal]]) -> Hashable:
        if key not in self._known:
            closed: dict[str, dict[str, str]] = defaultdict(dict)
            for host in hosts:
                for code, reason in ask(host):
                    closed[code].setdefault(host, reason)
            self._known[key] = [_Closed(*each) for each in closed.items()]
        return key


def _faces(profile: Profile) -> Iterator[tuple[int, int]]:
    """The other side of each rule that the profile matches."""
    return ((1 - side, key) for side, keys in enumerate(profile) for key in keys)
