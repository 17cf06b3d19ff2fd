"""Finds the servers that a selector names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..._model.kubernetes import nodes_by_server
from ..._model.rules import Criteria, Range, Rule, Selector
from ..._model.snapshot import Server, Snapshot
from ..scope import project_ids
from .matching import Matcher

Match = tuple[int, tuple[str | None, ...]]  # a server's place, and what must be equal in servers that are related
Values = Callable[[Server], Iterable[str]]


class Selection(NamedTuple):
    rule: Rule
    servers: list[Match]
    others: list[Match]


class Selectors:
    """In each method, `key` says where in the policy the selector was written."""

    def __init__(self, snapshot: Snapshot, servers: Sequence[Server]) -> None:
        self._snapshot, self._servers, self._matcher = snapshot, servers, Matcher()
        self._index = cache(self._index_of)

    def selection(self, rule: Rule, key: str) -> Selection:
        servers = self._side(rule, rule.servers, f"{key}.servers")
        if rule.others is None or rule.others == rule.servers:
            return Selection(rule, servers, [] if rule.others is None else servers)
        return Selection(rule, servers, self._side(rule, rule.others, f"{key}.{rule.kind}"))

    def _side(self, rule: Rule, selector: str | Selector, key: str) -> list[Match]:
        found = self.matches(selector, key)
        if rule.per_project:
            return [(place, (*captures, self._servers[place].project_id)) for place, captures in found]
        return found

    def matches(self, selector: str | Criteria, key: str) -> list[Match]:
        """In the order of the servers. Plain text is a pattern of names."""
        pattern = selector if isinstance(selector, str) else selector.name
        demands = [] if isinstance(selector, str) else list(self._demands(selector, key))
        places = sorted(set.intersection(*demands)) if demands else range(len(self._servers))
        servers = [self._servers[place] for place in places] if demands else self._servers
        found = self._matcher.servers(pattern or "(?s:.*)", servers, f"policy: {key}")
        return [(places[each], captures) for each, captures in found] if demands else found

    def _demands(self, selector: Criteria, key: str) -> Iterator[set[int]]:
        """For each key but the name, the servers that meet it."""
        for kind in _VALUES:
            wanted = getattr(selector, kind)
            if kind == "project":
                wanted = [each for entry in wanted for each in project_ids(self._snapshot, entry, f"{key}.project")]
            if isinstance(wanted, Mapping):
                yield from (self._having(kind, [pair]) for pair in _pairs(wanted))
            elif wanted:
                yield self._having(kind, wanted)
        for kind, size in _SIZES.items():
            if (wanted := getattr(selector, kind)) is not None:
                sizes = wanted if isinstance(wanted, Range) else (wanted,)
                yield {place for place, server in enumerate(self._servers) if size(server) in sizes}
        for number, entry in enumerate(selector.not_ if isinstance(selector, Selector) else ()):
            yield set(range(len(self._servers))) - {place for place, _ in self.matches(entry, f"{key}.not[{number}]")}

    def _having(self, kind: str, values: Iterable[str]) -> set[int]:
        return {place for value in values for place in self._index(kind).get(value.casefold(), ())}

    def _index_of(self, kind: str) -> dict[str, list[int]]:
        """Ignores case, as exclusions do."""
        values_of, index = _VALUES[kind](self._snapshot), defaultdict(list)
        for place, server in enumerate(self._servers):
            for value in values_of(server):
                index[value.casefold()].append(place)
        return index


def _pairs(mapping: Mapping[str, str]) -> list[str]:
    """With a separator that Nova allows in no key, so that a tenant's key cannot pass for a key and a value."""
    return [f"{key}\0{value}" for key, value in mapping.items()]


def _flavors(snapshot: Snapshot) -> Values:
    names = {each.id: each.name or each.id for each in snapshot.flavors}
    return lambda server: [names.get(server.flavor or "", "")]


def _extra_specs(snapshot: Snapshot) -> Values:
    specs = {each.id: _pairs(each.extra_specs) for each in snapshot.flavors}
    return lambda server: specs.get(server.flavor or "", ())


def _groups(snapshot: Snapshot) -> Values:
    groups: dict[str, list[str]] = defaultdict(list)
    for group in snapshot.server_groups:
        for member in group.members:
            groups[member] += group.id, group.name
    return lambda server: groups.get(server.id, ())


def _clusters(snapshot: Snapshot) -> Values:
    nodes = nodes_by_server(snapshot.kubernetes)
    return lambda server: [cluster for cluster, _ in nodes.get(server.id, ())]


def _node_labels(snapshot: Snapshot) -> Values:
    nodes = nodes_by_server(snapshot.kubernetes)
    return lambda server: [pair for _, node in nodes.get(server.id, ()) for pair in _pairs(node.labels)]


def _statuses(server: Server) -> Iterable[str]:
    """A rule for ACTIVE servers must not let go of one while it moves."""
    return (server.status, "ACTIVE") if server.status == "MIGRATING" else (server.status,)


# For each key of a selector that lists values: how to find those that a server has.
_VALUES: Mapping[str, Callable[[Snapshot], Values]] = {
    "project": lambda _: lambda server: [server.project_id or ""],
    "id": lambda _: lambda server: [server.id],
    "tag": lambda _: lambda server: server.tags,
    "flavor": _flavors,
    "metadata": lambda _: lambda server: _pairs(server.metadata),
    "group": _groups,
    "status": lambda _: _statuses,
    "extra_specs": _extra_specs,
    "cluster": _clusters,
    "node_labels": _node_labels,
}
_SIZES: Mapping[str, Callable[[Server], int]] = {
    "vcpus": lambda server: server.cores,
    "memory_mb": lambda server: server.memory_mb,
}
