"""Marks hosts as over-used or under-used."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from .._model.snapshot import Host
from .ceilings import ceilings_of
from .context import Context


class Marking(NamedTuple):
    over_used: frozenset[str] = frozenset()
    under_used: frozenset[str] = frozenset()
    targets: frozenset[str] = frozenset()
    relieved: frozenset[tuple[str, str]] = frozenset()  # (host, the code of a ceiling that it must come under)


def mark_hosts(context: Context) -> Marking:
    policy = context.policy
    if policy.balancer == "plugin" and policy.verdicts:
        under = frozenset(policy.verdicts.under_used)
        return Marking(frozenset(policy.verdicts.over_used), under, under)
    if policy.balancer not in ("even_distribution", "power_saving", "even_guest_count"):
        return Marking()
    hosts = list(filter(context.takes_servers, context.snapshot.hosts))
    relieved = _over_ceilings(context, hosts)
    over = frozenset(host for host, _ in relieved)
    rest = [host for host in hosts if host.name not in over]
    targets = (
        _with_few_servers(context, hosts) - over if policy.balancer == "even_guest_count" else _calm(context, rest)
    )
    return Marking(over, _idle(context, rest) if policy.balancer == "power_saving" else targets, targets, relieved)


def _over_ceilings(context: Context, hosts: list[Host]) -> frozenset[tuple[str, str]]:
    limits, found = context.policy.thresholds, set()

    def counts(code: str, host: Host) -> bool:
        if code != "cpu_overloaded":
            return True
        minutes, high = limits.cpu_overcommit_duration_minutes, limits.high_utilization / 100
        return context.policy.balancer != "even_guest_count" and context.use.stayed(host, minutes, lambda x: x >= high)

    for ceiling in ceilings_of(context):
        used = context.by_host(ceiling.of_server)
        found |= {(h.name, ceiling.code) for h in hosts if used[h.name] > ceiling.room(h) and counts(ceiling.code, h)}
    return frozenset(found)


def _calm(context: Context, hosts: list[Host]) -> frozenset[str]:
    """oVirt's margin below the threshold: a fifth of it, and at least ten points."""
    limits, free = context.policy.thresholds, context.unallocated_mb
    below = min(0.8 * limits.high_utilization, limits.high_utilization - 10) / 100
    least_free = 0 if context.policy.balancer == "power_saving" else limits.min_free_memory_for_under_utilized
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


def _with_few_servers(context: Context, hosts: list[Host]) -> frozenset[str]:
    counts, most = context.by_host(lambda server: 1), Counter[str | None]()
    for host in hosts:
        most[host.zone] = max(most[host.zone], counts[host.name])
    gap = context.policy.thresholds.migration_threshold
    return frozenset(host.name for host in hosts if counts[host.name] + gap <= most[host.zone])
