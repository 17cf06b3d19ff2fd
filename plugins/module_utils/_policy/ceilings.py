"""The limits, below a host's capacity, that a balancer relieves and past which no move takes its target."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from .._model.load import Pressure
from .._model.snapshot import Host, Server
from .context import Context
from .utilization import CORE

CPU_CEILING = "cpu_overloaded"  # a policy can also name it under `filters`
_MOST_SHED = 0.25  # of a host's load, in one plan
_NO_LIMIT = 1 << 40


class Ceiling(NamedTuple):
    code: str
    name: str  # completes "the host is over ..."
    of_server: Callable[[Server], int]
    room: Callable[[Host], int]  # for all its listed servers
    weight: int  # about how many MB of memory one unit is worth
    measures: str | None = None  # the figure of measured load that it reads
    has_lasted: Callable[[Host], bool] = lambda host: True  # whether the host has been over it for long enough


def cpu_ceiling(context: Context) -> Ceiling:
    use, limits = context.use, context.policy.thresholds
    high, minutes = limits.high_utilization, limits.cpu_overcommit_duration_minutes
    return Ceiling(
        CPU_CEILING,
        f"high_utilization ({high:g}%)",
        use.cpu,
        lambda host: int(use.cpu_capacity(host) * high / 100) - use.cpu_base(host),
        2048 // CORE,
        "cpu",
        lambda host: use.stayed(host, minutes, lambda share: share >= high / 100),
    )


def load_ceilings(context: Context) -> Iterator[Ceiling]:
    limits = context.policy.thresholds
    yield cpu_ceiling(context)
    if ratio := limits.vcpu_to_physical_cpu_ratio:
        yield Ceiling(
            "vcpu_ratio",
            f"vcpu_to_physical_cpu_ratio ({ratio:g})",
            lambda server: server.vcpus,
            lambda host: int(host.vcpus * ratio) - host.unlisted_vcpus,
            2048,
        )
    if free := limits.max_free_memory_for_over_utilized:
        yield Ceiling(
            "memory_overloaded",
            f"its memory less max_free_memory_for_over_utilized ({free} MB)",
            lambda server: server.memory_mb,
            lambda host: host.memory_capacity_mb - host.unlisted_memory_mb - free,
            1,
        )


def pressure_ceilings(context: Context) -> list[Ceiling]:
    """One for each threshold on pressure that some host is past."""
    hosts, ceilings = list(filter(context.takes_servers, context.snapshot.hosts)), []
    for figure, limit in context.policy.thresholds.pressure_limits.items():
        points_over = {host.name: (context.use.pressure(host, figure) or 0) - limit for host in hosts}
        if shed := {name: min(points / 100, _MOST_SHED) for name, points in points_over.items() if points > 0}:
            ceilings.append(_pressure_ceiling(context, figure, f"max_{figure} ({limit:g}%)", shed))
    return ceilings


def _pressure_ceiling(context: Context, figure: Pressure, name: str, shed: Mapping[str, float]) -> Ceiling:
    """Nobody can tell what a move does to pressure. So a host sheds a share of its load, and is then measured again."""
    causes: dict[Pressure, tuple[Callable[[Server], int], int, str | None]] = {
        "cpu_pressure": (context.use.cpu, 2048 // CORE, "cpu"),
        "memory_pressure": (lambda server: server.memory_mb, 1, None),
        "io_pressure": (context.use.disk, 1, "disk"),
    }
    amount, weight, measures = causes[figure]

    def of_server(server: Server) -> int:
        return 0 if server.is_stopped else max(1, amount(server))

    used = context.by_host(of_server)
    room = {host: used[host] - max(1, math.ceil(used[host] * share)) for host, share in shed.items()}
    return Ceiling(
        figure, name, of_server, lambda h: room.get(h.name, _NO_LIMIT), weight, measures, lambda h: used[h.name] > 0
    )


def count_ceilings(context: Context) -> Iterator[Ceiling]:
    counts = _fair_counts(context)
    yield Ceiling("guest_count", "its fair number of servers", lambda server: 1, lambda h: counts[h.name], 2048)


def _fair_counts(context: Context) -> dict[str, int]:
    """Where oVirt would stop: it takes a server from the fullest host to the emptiest while both thresholds are met.

    A host that gives up no server may fill up to the level at which the others stop, or to high_vm_count.
    """
    limits, now = context.policy.thresholds, Counter(server.host for server in context.snapshot.servers)
    zones = defaultdict(list)
    for host in filter(context.takes_servers, context.snapshot.hosts):
        zones[host.zone].append(host.name)
    fair = {name: now[name] for name in context.hosts}
    for names in zones.values():
        fullest, emptiest = sorted((-now[name], name) for name in names), sorted(now[name] for name in names)
        while -fullest[0][0] > limits.high_vm_count and -fullest[0][0] - emptiest[0] >= limits.migration_threshold:
            heapq.heapreplace(fullest, (fullest[0][0] + 1, fullest[0][1]))
            heapq.heapreplace(emptiest, emptiest[0] + 1)
        # Hosts must still take what a repair or a drain sends.
        arriving = sum(now[name] for name in context.drained) + 1
        level = max(limits.high_vm_count, -fullest[0][0], emptiest[0] + -(-arriving // len(names)))
        fair |= {name: -count if -count < now[name] else level for count, name in fullest}
    return fair
