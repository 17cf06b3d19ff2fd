"""The load of a snapshot's servers and hosts, from the sources that the options name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from .._migration.clock import Clock
from .._model.errors import CloudError
from .._model.load import MAX_TRAFFIC_PAIRS, Load, Traffic
from .._model.snapshot import Snapshot
from .client import Client
from .diagnostics import ReadCounters, sample_twice
from .figures import rounded
from .findings import Findings
from .load_file import LoadFile
from .matching import running_servers
from .options import LoadOptions
from .plausibility import SERVER_FIGURES
from .prometheus import Prometheus

_CURES = {
    "prometheus": "Check load.preset, load.labels, load.queries and this machine's clock.",
    "diagnostics": "Check Nova's policy os_compute_api:os-server-diagnostics, or use another source.",
    "file": "Key servers by their ids, and hosts by their names.",
    "none": "Give each pair's source and target as the ids of servers.",
}


@dataclass(frozen=True)
class Measured:
    load: Load
    coverage: dict[str, Any]


def measure(
    snapshot: Snapshot, options: LoadOptions, read_counters: ReadCounters, clock: Clock, warn: Callable[[str], None]
) -> Measured:
    findings, now = Findings(), clock.now()
    prometheus = Prometheus(Client(options, clock.sleep, findings.notes.append), options, snapshot, now, findings)

    # Traffic first, so that a slip there does not wait for the diagnostics.
    traffic = prometheus.traffic(options.traffic_query) if options.traffic_query else []
    if options.traffic_file:
        traffic += LoadFile(options.traffic_file, now, options.file_max_age_hours, snapshot, findings).traffic()

    if options.source == "prometheus":
        load = prometheus.load()
    elif options.source == "diagnostics":
        load = sample_twice(read_counters, snapshot, options.interval_seconds, clock, findings)
    elif options.file:
        load = LoadFile(options.file, now, options.file_max_age_hours, snapshot, findings).load()
    else:
        load = Load(source="none", measured_at=now)

    if running_servers(snapshot) and not (traffic if options.source == "none" else _has_figures(load, findings)):
        problem = f"The load source {options.source!r} gave no usable figure."
        raise CloudError(" ".join([problem, *findings.problems(), _CURES[options.source]]))
    if (options.traffic_query or options.traffic_file) and not traffic:
        findings.notes.append(f"No traffic between servers was found. {_CURES['none']}")
    load = replace(load, traffic=_heaviest_pairs([*load.traffic, *traffic], findings))
    for warning in findings.warnings(snapshot, load):
        warn(warning)
    return Measured(load, findings.coverage(snapshot, load))


def _has_figures(load: Load, findings: Findings) -> bool:
    """Hosts' figures must not hide that the preset is for another exporter, or that no id is right."""
    if findings.expected.intersection(SERVER_FIGURES):
        return bool(load.servers)
    return bool(load.servers or load.hosts or load.traffic)


def _heaviest_pairs(traffic: Iterable[Traffic], findings: Findings) -> tuple[Traffic, ...]:
    """One entry for each pair, with both directions added up."""
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for each in traffic:
        if each.source != each.target and each.bytes_per_second:
            totals[min(each.source, each.target), max(each.source, each.target)] += each.bytes_per_second
    if len(totals) > MAX_TRAFFIC_PAIRS:
        findings.notes.append(f"Kept the heaviest {MAX_TRAFFIC_PAIRS:,} of {len(totals):,} pairs with traffic.")
    kept = sorted(sorted(totals, key=totals.__getitem__, reverse=True)[:MAX_TRAFFIC_PAIRS])
    return tuple(Traffic(source=a, target=b, bytes_per_second=rounded(totals[a, b])) for a, b in kept)
