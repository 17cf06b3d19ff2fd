"""The balancers, which say between which hosts a server may move when no rule needs it to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from .._model.plugins import Verdicts
from .._model.presets import BalancerName
from .._model.snapshot import Host
from .ceilings import CPU_CEILING, Ceiling, count_ceilings, cpu_ceiling, load_ceilings, pressure_ceilings
from .context import Context


class Marking(NamedTuple):
    over_used: frozenset[str] = frozenset()
    under_used: frozenset[str] = frozenset()
    targets: frozenset[str] = frozenset()
    relieved: frozenset[tuple[str, str]] = frozenset()  # (host, the code of a ceiling that it must come under)


class Balancer(NamedTuple):
    mark: Callable[[Context], Marking] | None = None
    ceilings: Callable[[Context], Iterable[Ceiling]] = lambda context: ()  # those that it relieves hosts of
    follows_costs: bool = False  # a lower cost is reason enough for a move
    empties_hosts: bool = False  # the under-used ones
    roams: bool = False  # once the over-used hosts are relieved, a server may move between any two

    @property
    def only_repairs(self) -> bool:
        return not (self.mark or self.follows_costs)


def balancer_of(context: Context) -> Balancer:
    balancer = BALANCERS[context.policy.balancer or "none"]
    return balancer._replace(mark=_by_pressure) if balancer.roams and context.shared(pressure_ceilings) else balancer


def ceilings_of(context: Context) -> list[Ceiling]:
    """Only while planning, since the facts on which a plan is checked later hold no load."""
    picked = [cpu_ceiling(context)] if CPU_CEILING in (context.policy.filters or ()) else []
    ceilings = (*picked, *_ceilings_to_relieve(context)) if context.planning else ()
    return list({each.code: each for each in ceilings}.values())


def _ceilings_to_relieve(context: Context) -> list[Ceiling]:
    return [*balancer_of(context).ceilings(context), *context.shared(pressure_ceilings)]


def _by_pressure(context: Context) -> Marking:
    marking, rest = _over_ceilings(context)
    return marking._replace(targets=frozenset(host.name for host in rest))


def _by_plugin(context: Context) -> Marking:
    verdicts = context.policy.verdicts or Verdicts()
    return Marking(frozenset(verdicts.over_used), frozenset(verdicts.under_used), frozenset(verdicts.under_used))


def _even_distribution(context: Context) -> Marking:
    marking, rest = _over_ceilings(context)
    calm = _calm(context, rest, context.policy.thresholds.min_free_memory_for_under_utilized)
    return marking._replace(under_used=calm, targets=calm)


def _power_saving(context: Context) -> Marking:
    marking, rest = _over_ceilings(context)
    return marking._replace(under_used=_idle(context, rest), targets=_calm(context, rest, 0))


def _even_guest_count(context: Context) -> Marking:
    marking, _ = _over_ceilings(context)
    counts, most = context.by_host(lambda server: 1), Counter[str | None]()
    for host in (hosts := list(filter(context.takes_servers, context.snapshot.hosts))):
        most[host.zone] = max(most[host.zone], counts[host.name])
    gap = context.policy.thresholds.migration_threshold
    sparse = frozenset(host.name for host in hosts if counts[host.name] + gap <= most[host.zone]) - marking.over_used
    return marking._replace(under_used=sparse, targets=sparse)


def _over_ceilings(context: Context) -> tuple[Marking, list[Host]]:
    """The over-used hosts, marked; and the other hosts that take servers."""
    hosts, relieved = list(filter(context.takes_servers, context.snapshot.hosts)), set()
    for each in _ceilings_to_relieve(context):
        used = context.by_host(each.of_server)
        relieved |= {(h.name, each.code) for h in hosts if used[h.name] > each.room(h) and each.has_lasted(h)}
    over = frozenset(host for host, _ in relieved)
    return Marking(over, relieved=frozenset(relieved)), [host for host in hosts if host.name not in over]


def _calm(context: Context, hosts: list[Host], least_free: int) -> frozenset[str]:
    """oVirt's margin below the threshold: a fifth of it, and at least ten points."""
    limits, free = context.policy.thresholds, context.unallocated_mb
    below = min(0.8 * limits.high_utilization, limits.high_utilization - 10) / 100
    return frozenset(h.name for h in hosts if context.use.cpu_share(h) < below and free[h.name] > least_free)


def _idle(context: Context, hosts: list[Host]) -> frozenset[str]:
    limits, free = context.policy.thresholds, context.unallocated_mb
    minutes, low = limits.cpu_overcommit_duration_minutes, limits.low_utilization / 100
    return frozenset(
        host.name
        for host in hosts
        if context.use.stayed(host, minutes, lambda share: share < low)
        or 0 < limits.min_free_memory_for_under_utilized < free[host.name]
    )


BALANCERS: Mapping[BalancerName, Balancer] = {
    "none": Balancer(),
    "whole_cloud": Balancer(follows_costs=True, roams=True),
    "even_distribution": Balancer(_even_distribution, load_ceilings),
    "power_saving": Balancer(_power_saving, load_ceilings, empties_hosts=True),
    "even_guest_count": Balancer(_even_guest_count, count_ceilings),
    "plugin": Balancer(_by_plugin, follows_costs=True),
}
