"""Load from two readings of each server's counters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .._migration.clock import Clock
from .._model.load import HostUse, Load
from .._model.snapshot import Server, Snapshot
from .figures import fully_measured_hosts, rounded, server_uses
from .findings import Findings
from .matching import running_servers
from .plausibility import flaw, server_limit


@dataclass(frozen=True, slots=True)
class Reading:
    at_seconds: float
    counters: Mapping[str, Sequence[float]]  # by figure, one for each device; in seconds of CPU, or bytes


# Gives each server's reading, or the reason why there is none.
ReadCounters = Callable[[Sequence[Server]], Mapping[str, Reading | str]]


def sample_twice(read: ReadCounters, snapshot: Snapshot, interval: float, clock: Clock, findings: Findings) -> Load:
    findings.expected |= {"cpu", "disk_bytes_per_second", "network_bytes_per_second"}
    running, up = running_servers(snapshot), {host.name for host in snapshot.hosts if host.up}
    first = _readings(read, [server for server in running.values() if server.host in up], findings)
    if first:
        clock.sleep(interval)
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for server_id, second in _readings(read, [running[each] for each in first], findings).items():
        rates = _rates(first[server_id], second)
        if rates is None:
            findings.flawed["reset"].add(server_id)
        for figure, rate in (rates or {}).items():
            if code := flaw(rate, server_limit(running[server_id], figure)):
                findings.flawed[code].add(server_id)
            else:
                figures[figure][server_id] = rate
    cpu = figures["cpu"]
    sums = {host: rounded(sum(cpu[each] for each in ids)) for host, ids in fully_measured_hosts(snapshot, cpu).items()}
    return Load(
        source="diagnostics",
        measured_at=clock.now(),
        window_seconds=interval,
        step_seconds=interval,
        servers=server_uses(figures),
        hosts={host: HostUse(cpu=busy, recent_cpu=(busy,)) for host, busy in sorted(sums.items())},
    )


def _readings(read: ReadCounters, servers: Sequence[Server], findings: Findings) -> dict[str, Reading]:
    answers = read(servers)
    refusals = {server_id: answer for server_id, answer in answers.items() if isinstance(answer, str)}
    if refusals and not findings.flawed["refused"]:
        findings.notes.append(f"Nova gave no diagnostics for some servers. The first: {next(iter(refusals.values()))}")
    findings.flawed["refused"].update(refusals)
    return {server_id: answer for server_id, answer in answers.items() if isinstance(answer, Reading)}


def _rates(first: Reading, second: Reading) -> dict[str, float] | None:
    """None if the server restarted, moved, or had a device plugged in between."""
    rates = {}
    for figure in first.counters.keys() & second.counters.keys():
        before, after = first.counters[figure], second.counters[figure]
        if len(before) != len(after) or any(new < old for old, new in zip(before, after, strict=True)):
            return None
        rates[figure] = (sum(after) - sum(before)) / (second.at_seconds - first.at_seconds)
    return rates
