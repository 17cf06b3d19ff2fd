"""Asks the filters what they need of each server, once for all servers that are alike in what the filters read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, cast

from ..._model.snapshot import Host, Server
from ..context import Context
from .definition import Filter

# Few servers share these, so a filter that reads one is asked about each server.
_OWN_FIELDS = frozenset(("id", "name", "project_id", "last_migration", "metadata"))


class Needs:
    """The filters that apply to a server, each with its need. Servers that no filter tells apart share one object."""

    def __init__(self, pairs: Iterable[tuple[Filter, Hashable]]) -> None:
        self.pairs = tuple(pairs)


class _Watched:
    """Stands for a server, and notes each field that is read."""

    def __init__(self, server: Server) -> None:
        self._server, self.fields_read = server, set[str]()

    def __getattr__(self, name: str) -> Any:
        self.fields_read.add(name)
        return getattr(self._server, name)


class NeedsCache:
    """Its key is every field that a filter has been seen to read, so no list of them is kept by hand."""

    def __init__(self, context: Context, filters: Sequence[Filter]) -> None:
        self._context, self._filters = context, filters
        self._sources: dict[str, tuple[int, tuple[Hashable, ...]]] = {}
        self._source_numbers: dict[Hashable, int] = {}
        self._fields, self._mappings, self._personal = {"vcpus"}, list[str](), list[int]()
        self._values = attrgetter(*self._fields)
        self._by_key: dict[Hashable, Needs] = {}
        self._distinct: dict[Hashable, Needs] = {}

    def of_source(self, source: Host) -> tuple[int, tuple[Hashable, ...]]:
        """What each filter reads of the host, and a number for that."""
        if source.name not in self._sources:
            reads = tuple(each.of_source(self._context, source) for each in self._filters)
            self._sources[source.name] = self._source_numbers.setdefault(reads, len(self._source_numbers)), reads
        return self._sources[source.name]

    def needs(self, server: Server, source: Host) -> Needs:
        if (known := self._by_key.get(self._key(server, source))) is None:
            needs = tuple(self._ask(place, server, read) for place, read in enumerate(self.of_source(source)[1]))
            pairs = (each for each in zip(self._filters, needs, strict=True) if each[1] is not None)
            known = self._by_key[self._key(server, source)] = self._distinct.setdefault(needs, Needs(pairs))
        return known

    def _key(self, server: Server, source: Host) -> Hashable:
        number, reads = self.of_source(source)
        key = [number, self._values(server)]
        for name in self._mappings:
            key.append(tuple(getattr(server, name).items()))
        for place in self._personal:
            key.append(self._filters[place].need(self._context, server, reads[place]))
        return tuple(key)

    def _ask(self, place: int, server: Server, at_source: Hashable) -> Hashable:
        need = self._filters[place].need(self._context, cast(Server, watched := _Watched(server)), at_source)
        if place not in self._personal and (new := watched.fields_read - self._fields - set(self._mappings)):
            if new & _OWN_FIELDS:
                self._personal.append(place)
            else:
                self._mappings += [name for name in new if isinstance(getattr(server, name), Mapping)]
                self._fields |= new.difference(self._mappings)
                self._values = attrgetter(*self._fields)
            self._by_key.clear()
        return need
