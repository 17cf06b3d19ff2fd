"""The hosts that the filters close to each server, computed once for each need."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache

from ..._model.snapshot import Host, Server
from ..context import Context
from ..names import check_filter_names
from .definition import Filter
from .registry import FILTERS

HostSet = int  # a bit for each host, in the order of their names


class Needs:
    """The filters that apply to a server, each with its need. Servers that no filter tells apart share one object."""

    def __init__(self, pairs: Iterable[tuple[Filter, Hashable]]) -> None:
        self.pairs = tuple(pairs)


class FilterMasks:
    """Take it from `Context.shared`. Its keys are the needs themselves, so it knows nothing of any one filter."""

    def __init__(self, context: Context) -> None:
        check_filter_names(context.policy, "policy")
        self._context = context
        self.filters = [each for each in FILTERS if not each.optional or each.code in (context.policy.filters or ())]
        self.hosts = sorted(context.snapshot.hosts, key=lambda host: host.name)
        self.bit = {host.name: 1 << place for place, host in enumerate(self.hosts)}
        self._of_source: dict[str, list[Hashable]] = {}
        self._of_server: dict[tuple[str, str], Needs] = {}
        self._distinct: dict[Hashable, Needs] = {}
        self.closed_by = cache(self._closed_by)

    def needs(self, server: Server, source: Host) -> Needs:
        if (key := (server.id, source.name)) not in self._of_server:
            context, reads = self._context, zip(self.filters, self._read_source(source), strict=True)
            needs = tuple([each.need(context, server, at_source) for each, at_source in reads])
            if (known := self._distinct.get(needs)) is None:
                pairs = zip(self.filters, needs, strict=True)
                known = self._distinct[needs] = Needs(each for each in pairs if each[1] is not None)
            self._of_server[key] = known
        return self._of_server[key]

    def open_to(self, needs: Needs, heeded: Callable[[Filter], bool] = lambda each: True) -> HostSet:
        hosts = (1 << len(self.hosts)) - 1
        for each, need in needs.pairs:
            if heeded(each):
                hosts &= ~self.closed_by(each, need)
        return hosts

    def source_class(self, host: Host) -> Hashable:
        """From hosts of one class, a server can go on to the same hosts."""
        reads = zip(self.filters, self._read_source(host), strict=True)
        return tuple(value for each, value in reads if not each.keeps_need)

    def set_of(self, names: Iterable[str]) -> HostSet:
        return sum(map(self.bit.__getitem__, set(names)))

    def flags(self, hosts: HostSet) -> bytes:
        """0 or 1 for each host."""
        return f"{hosts | 1 << len(self.hosts):b}"[:0:-1].encode().translate(bytes.maketrans(b"01", b"\0\1"))

    def first(self, hosts: HostSet) -> Host:
        return self.hosts[(hosts & -hosts).bit_length() - 1]

    def _closed_by(self, rule: Filter, need: Hashable) -> HostSet:
        digits = ["1" if rule.refuses(self._context, need, host) else "0" for host in reversed(self.hosts)]
        return int("".join(digits) or "0", 2)

    def _read_source(self, source: Host) -> list[Hashable]:
        if source.name not in self._of_source:
            self._of_source[source.name] = [each.of_source(self._context, source) for each in self.filters]
        return self._of_source[source.name]
