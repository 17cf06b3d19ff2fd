"""How long the moves of a plan, and of each wave, will take under the throttles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

from ..._model.plan import Move, Plan
from ..._model.snapshot import Server, Snapshot
from ..compute import Migration
from ..settings.limits import Limits
from .estimates import Estimates, size_of


def with_durations(plan: Plan, snapshot: Snapshot, limits: Limits, history: Iterable[Migration] = ()) -> Plan:
    servers = {server.id: server for server in snapshot.servers}
    estimates, moves = Estimates(history, servers), iter(plan.moves)
    waves = tuple(
        replace(wave, move_seconds=_seconds(islice(moves, wave.moves), servers, estimates, limits))
        for wave in plan.waves
    )
    seconds = sum(wave.move_seconds or 0 for wave in waves) if waves else _seconds(moves, servers, estimates, limits)
    return replace(plan, waves=waves, expected_seconds=seconds)


def _seconds(moves: Iterable[Move], servers: Mapping[str, Server], estimates: Estimates, limits: Limits) -> int:
    """The busiest throttle decides."""
    busy, longest = defaultdict[tuple[str, str], float](float), 0.0
    for move in moves:
        seconds = estimates.seconds(*size_of(servers[move.server_id]), cold=move.kind == "cold")
        longest = max(longest, seconds)
        busy["all", ""] += max(seconds / limits.max_parallel, limits.start_interval)
        busy["source", move.source] += seconds / limits.max_per_source
        busy["target", move.target] += seconds / limits.max_per_target
    return round(max([longest, *busy.values()]))
