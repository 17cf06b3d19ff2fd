"""Load from Prometheus: one range query for each figure, whatever the size of the cloud."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from .._model.load import PRESSURES, HostUse, Load, Traffic
from .._model.snapshot import Snapshot
from .client import Client
from .figures import GAP, fully_measured_hosts, rounded, server_uses
from .findings import Findings
from .matching import match_hosts, running_servers, server_ids
from .options import Figure, LoadOptions
from .plausibility import MOST_BYTES_PER_SECOND, SERVER_FIGURES, flaw, host_limit, server_limit
from .presets import queries_for, with_rate
from .series import STEP_SECONDS, Grid, Points, Series, highest, summarise, total

SERVER_LABELS = ("server_id", "instance_id", "uuid", "resource", "resource_id")
HOST_LABELS = ("fqdn", "hostname", "host", "nodename", "node", "instance")


class Prometheus:
    def __init__(
        self, client: Client, options: LoadOptions, snapshot: Snapshot, now: datetime, findings: Findings
    ) -> None:
        self._client, self._options, self._snapshot, self._findings = client, options, snapshot, findings
        self._now, self._queries = now, queries_for(options)
        self._ids, self._running = server_ids(snapshot), running_servers(snapshot)
        self._window = Grid.over(int(now.timestamp()), options.window_minutes)
        self._recent = Grid(self._window.end, STEP_SECONDS, options.recent_minutes)

    def load(self) -> Load:
        # Steal needs libvirt 7.2, and pressure a kernel with PSI. Neither is a loss unless the operator asked for it.
        rare = ("cpu_steal", *PRESSURES)
        self._findings.expected |= {f for f in self._queries if f not in rare or f in self._options.queries}
        cpu = self._servers("cpu", self._window)
        figures: dict[str, dict[str, float]] = {"cpu": self._summaries(cpu)}
        for figure in self._queries:
            if figure != "cpu" and figure in SERVER_FIGURES:
                figures[figure] = self._summaries(self._servers(figure, self._window))
        return Load(
            source="prometheus",
            measured_at=self._now,
            window_seconds=self._options.window_minutes * 60,
            percentile=self._options.percentile,
            step_seconds=STEP_SECONDS,
            servers=server_uses(figures),
            hosts=self._host_uses(cpu),
        )

    def traffic(self, query: str) -> list[Traffic]:
        pairs = defaultdict(list)
        promql = with_rate(query, self._options, self._window.step_seconds)
        for series in self._client.query("load.traffic_query", promql, self._window):
            source, target = (self._server_of(series, [label], self._window) for label in ("source", "target"))
            if source and target:
                pairs[source, target].append(series.points)
        return [
            Traffic(source=source, target=target, bytes_per_second=summarise(points, self._options.percentile))
            for (source, target), several in pairs.items()
            if (points := self._sound(f"{source} to {target}", several, MOST_BYTES_PER_SECOND, self._window))
        ]

    def _host_uses(self, server_cpu: Mapping[str, Points]) -> dict[str, HostUse]:
        window, recent = self._hosts("host_cpu", self._window), self._hosts("host_cpu", self._recent)
        lacking = {host.name for host in self._snapshot.hosts} - window.keys()
        self._findings.unmatched_hosts_matter = bool(lacking)  # node_exporter runs on other machines too
        if lacking and server_cpu:
            window = self._sums(server_cpu) | window
            recent = self._sums(self._servers("cpu", self._recent)) | recent
        cpu = self._summaries(window)
        uses = {name: HostUse(cpu=rounded(cpu[name]), recent_cpu=self._row(recent.get(name))) for name in cpu}
        for figure in PRESSURES:
            for name, share in self._summaries(self._hosts(figure, self._window)).items():
                measured: dict[str, Any] = {figure: rounded(share)}
                uses[name] = replace(uses.get(name, HostUse()), **measured)
        return dict(sorted(uses.items()))

    def _sums(self, server_cpu: Mapping[str, Points]) -> dict[str, Points]:
        guests = fully_measured_hosts(self._snapshot, server_cpu)
        return {host: points for host, ids in guests.items() if (points := total([server_cpu[each] for each in ids]))}

    def _row(self, points: Points | None) -> tuple[float, ...]:
        return tuple(rounded(points.get(age, GAP)) for age in reversed(range(self._recent.steps))) if points else ()

    def _summaries(self, by_owner: Mapping[str, Points]) -> dict[str, float]:
        return {owner: summarise(points, self._options.percentile) for owner, points in by_owner.items()}

    def _ask(self, figure: Figure, grid: Grid) -> list[Series]:
        if figure not in self._queries:
            return []
        promql = with_rate(
            self._queries[figure], self._options, grid.step_seconds, of_hosts=figure not in SERVER_FIGURES
        )
        return self._client.query(f"load.queries.{figure}", promql, grid)

    def _servers(self, figure: Figure, grid: Grid) -> dict[str, Points]:
        labels = [*filter(None, [self._options.server_label]), *SERVER_LABELS]
        found = defaultdict(list)
        for series in self._ask(figure, grid):
            if (server_id := self._server_of(series, labels, grid)) and server_id in self._running:
                found[server_id].append(series.points)
        return {
            server_id: points
            for server_id, several in found.items()
            if (points := self._sound(server_id, several, server_limit(self._running[server_id], figure), grid))
        }

    def _server_of(self, series: Series, labels: Sequence[str], grid: Grid) -> str | None:
        names = _values(series, labels)
        server_id = next((self._ids[name.lower()] for name in names if name.lower() in self._ids), None)
        if server_id is None and self._is_fresh(series.points, grid):  # else a server that was deleted
            self._findings.unmatched_servers.add(names[0] if names else f"(no label {labels[0]})")
        return server_id

    def _hosts(self, figure: Figure, grid: Grid) -> dict[str, Points]:
        labels = [self._options.host_label] if self._options.host_label else HOST_LABELS
        fresh: list[Series] = []
        stale: list[Series] = []
        for series in self._ask(figure, grid):
            (fresh if self._is_fresh(series.points, grid) else stale).append(series)
        # A name that a host had before a relabelling must not rival its present one.
        host_of = self._match(stale, labels) | self._match(fresh, labels)
        found = defaultdict(list)
        for series in (*fresh, *stale):
            names = _values(series, labels)
            if len(meant := {host_of[name] for name in names if name in host_of}) == 1:
                found[meant.pop()].append(series.points)
            elif self._is_fresh(series.points, grid):
                self._findings.unmatched_hosts.add(names[0] if names else f"(no label {labels[0]})")
        return {
            host.name: points
            for host in self._snapshot.hosts
            if (points := self._sound(host.name, found[host.name], host_limit(host, figure), grid))
        }

    def _match(self, several: Iterable[Series], labels: Sequence[str]) -> dict[str, str]:
        return match_hosts(self._snapshot.hosts, {name for series in several for name in _values(series, labels)})

    def _sound(self, owner: str, several: Iterable[Points], limit: float, grid: Grid) -> Points:
        """One series without its flawed samples, or nothing if what is left is stale."""
        kept = []
        for points in several:
            kept.append({age: value for age, value in points.items() if 0 <= value <= limit})
            for age in points.keys() - kept[-1].keys():
                self._findings.flawed[str(flaw(points[age], limit))].add(owner)
        merged = highest(kept)
        if merged and not self._is_fresh(merged, grid):
            self._findings.flawed["stale"].add(owner)
            return {}
        return merged

    def _is_fresh(self, points: Points, grid: Grid) -> bool:
        return bool(points) and min(points) * grid.step_seconds <= self._options.max_age_minutes * 60


def _values(series: Series, labels: Sequence[str]) -> list[str]:
    return [series.labels[label] for label in labels if label in series.labels]
