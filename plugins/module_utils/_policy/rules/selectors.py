"""Finds the servers that a rule selects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._model.rules import Rule, Selector
from ..._model.snapshot import Server, Snapshot
from ..scope import project_ids
from .matching import Matcher

Match = tuple[int, tuple[str | None, ...]]  # a server's place, and what must be equal in servers that are related


class Selection(NamedTuple):
    rule: Rule
    servers: list[Match]
    others: list[Match]


class Selectors:
    def __init__(self, snapshot: Snapshot, servers: Sequence[Server]) -> None:
        self._snapshot, self._servers, self._matcher = snapshot, servers, Matcher()

    def selection(self, rule: Rule, key: str) -> Selection:
        servers = self._matches(rule.servers, rule.per_project, f"{key}.servers")
        if rule.others is None or rule.others == rule.servers:
            return Selection(rule, servers, [] if rule.others is None else servers)
        return Selection(rule, servers, self._matches(rule.others, rule.per_project, f"{key}.{rule.kind}"))

    def _matches(self, selector: str | Selector, per_project: bool, key: str) -> list[Match]:
        pattern = selector if isinstance(selector, str) else selector.name
        demands = [] if isinstance(selector, str) else list(self._demands(selector, key))
        places = sorted(set.intersection(*demands)) if demands else range(len(self._servers))
        servers = [self._servers[place] for place in places] if demands else self._servers
        found = self._matcher.servers(pattern or "(?s:.*)", servers, f"policy: {key}")
        if per_project:
            found = [(each, (*captures, servers[each].project_id)) for each, captures in found]
        return [(places[each], captures) for each, captures in found] if demands else found

    def _demands(self, selector: Selector, key: str) -> Iterator[set[int]]:
        """For each key but the name, the servers that meet it."""
        projects = [each for entry in selector.project for each in project_ids(self._snapshot, entry, f"{key}.project")]
        wanted = [("project", projects), ("tag", selector.tag), ("flavor", selector.flavor)]
        for kind, values in (*wanted, *((f"metadata {k}", [value]) for k, value in selector.metadata.items())):
            if values:
                yield {place for value in values for place in self._index.get((kind.casefold(), value.casefold()), ())}

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[int]]:
        """Ignores case, as exclusions do."""
        flavors, index = {each.id: each.name or each.id for each in self._snapshot.flavors}, defaultdict(list)
        for place, server in enumerate(self._servers):
            values = [("project", server.project_id or ""), ("flavor", flavors.get(server.flavor or "", ""))]
            values += [("tag", tag) for tag in server.tags]
            values += [(f"metadata {key}", value) for key, value in server.metadata.items()]
            for kind, value in values:
                index[kind.casefold(), value.casefold()].append(place)
        return index
