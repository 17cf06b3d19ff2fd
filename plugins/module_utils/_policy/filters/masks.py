"""The hosts that the filters close to each server, computed once for each need."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property, lru_cache, reduce
from itertools import compress
from operator import or_

from ..._model.snapshot import Host
from ..context import NOWHERE, Context
from ..names import check_filter_names
from .definition import Filter
from .needs import Needs, NeedsCache
from .registry import FILTERS

HostSet = int  # a bit for each host, in the order of their names


class FilterMasks:
    """Take it from `Context.shared`. Its keys are the needs themselves, so it knows nothing of any one filter."""

    def __init__(self, context: Context) -> None:
        check_filter_names(context.policy, "policy")
        self._context = context
        self.filters = [each for each in FILTERS if not each.optional or each.code in (context.policy.filters or ())]
        self.hosts = sorted(context.snapshot.hosts, key=lambda host: host.name)
        self.bit = {host.name: 1 << place for place, host in enumerate(self.hosts)}
        cached = NeedsCache(context, self.filters)
        self.needs, self._of_source = cached.needs, cached.of_source
        self.closed_by, self.open_to = cache(self._closed_by), lru_cache(1 << 16)(self._open_to)

    @cached_property
    def needs_at_home(self) -> dict[str, Needs]:
        """By server id."""
        hosts = self._context.hosts
        return {each.id: self.needs(each, hosts.get(each.host, NOWHERE)) for each in self._context.everyone}

    def _open_to(self, needs: Needs, heeded: Callable[[Filter], bool] = lambda each: True) -> HostSet:
        hosts = (1 << len(self.hosts)) - 1
        for each, need in needs.pairs:
            if heeded(each):
                hosts &= ~self.closed_by(each, need)
        return hosts

    def source_class(self, host: Host) -> Hashable:
        """From hosts of one class, a server can go on to the same hosts."""
        reads = zip(self.filters, self._of_source(host)[1], strict=True)
        return tuple(value for each, value in reads if not each.keeps_need)

    def set_of(self, names: Iterable[str]) -> HostSet:
        return sum(map(self.bit.__getitem__, set(names)))

    def flags(self, hosts: HostSet) -> bytes:
        """0 or 1 for each host."""
        return f"{hosts | 1 << len(self.hosts):b}"[:0:-1].encode().translate(bytes.maketrans(b"01", b"\0\1"))

    def names(self, hosts: HostSet) -> Iterator[str]:
        return compress(self.bit, self.flags(hosts))

    def first(self, hosts: HostSet) -> Host:
        return self.hosts[(hosts & -hosts).bit_length() - 1]

    def _closed_by(self, rule: Filter, need: Hashable) -> HostSet:
        digits = ["1" if rule.refuses(self._context, need, host) else "0" for host in reversed(self.hosts)]
        return int("".join(digits) or "0", 2)


def connected(sets: Iterable[HostSet]) -> list[HostSet]:
    """The unions of the sets that overlap."""
    found: list[HostSet] = []
    for hosts in dict.fromkeys(sets):
        met = [each for each in found if each & hosts]
        found = [*(each for each in found if not each & hosts), reduce(or_, met, hosts)]
    return found
