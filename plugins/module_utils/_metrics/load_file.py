"""Load from a file, which has the form of a snapshot's `load`."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from .._model.errors import InputError
from .._model.load import PRESSURES, HostUse, Load, ServerUse, Traffic
from .._model.reading.files import read_file
from .._model.reading.records import read_record
from .._model.snapshot import Host, Snapshot
from .figures import GAP, server_uses
from .findings import Findings
from .matching import match_hosts, server_ids
from .plausibility import MOST_BYTES_PER_SECOND, SERVER_FIGURES, flaw, host_limit, server_limit

_NOT_FINITE = re.compile(r"[-+]?\.?(nan|inf|infinity)", re.IGNORECASE)
_INVALID = 2 * GAP  # left out like any negative sample, and counted, unlike a gap


class LoadFile:
    def __init__(self, path: str, now: datetime, max_age_hours: float, snapshot: Snapshot, findings: Findings) -> None:
        self._path, self._snapshot, self._findings, self._ids = path, snapshot, findings, server_ids(snapshot)
        data = read_file(path)
        self._given = read_record(Load, _finite({"traffic": data} if isinstance(data, list) else data), path)
        if (moment := self._given.measured_at) and now - moment > timedelta(hours=max_age_hours):
            raise InputError(
                f"{path}: is stale: it was measured at {moment:%Y-%m-%d %H:%M} UTC, more than {max_age_hours:g} hours "
                "ago. Measure again, or raise load.file_max_age_hours."
            )

    def load(self) -> Load:
        return replace(self._given, source="file", servers=self._servers(), hosts=self._hosts(), traffic=self.traffic())

    def traffic(self) -> tuple[Traffic, ...]:
        kept = []
        for pair in self._given.traffic:
            source, target = self._server(pair.source), self._server(pair.target)
            if source and target and self._sound(f"{source} to {target}", pair.bytes_per_second, MOST_BYTES_PER_SECOND):
                kept.append(replace(pair, source=source, target=target))
        return tuple(kept)

    def _servers(self) -> dict[str, ServerUse]:
        servers = {server.id: server for server in self._snapshot.servers}
        figures: dict[str, dict[str, float]] = defaultdict(dict)
        for key, use in self._given.servers.items():
            server_id = self._server(key)
            for figure in SERVER_FIGURES:
                if (value := getattr(use, figure)) is not None:
                    self._findings.expected.add(figure)
                    if server_id and self._sound(server_id, value, server_limit(servers[server_id], figure)):
                        figures[figure][server_id] = value
        return server_uses(figures)

    def _hosts(self) -> dict[str, HostUse]:
        hosts = {host.name: host for host in self._snapshot.hosts}
        host_of = match_hosts(self._snapshot.hosts, self._given.hosts)
        self._findings.unmatched_hosts |= self._given.hosts.keys() - host_of.keys()
        uses: dict[str, HostUse] = {}
        keys: dict[str, str] = {}
        for key, name in host_of.items():
            if name in keys:
                raise InputError(f"{self._path}: hosts: {keys[name]!r} and {key!r} are the same host. Keep one.")
            keys[name] = key
            if (use := self._host_use(hosts[name], self._given.hosts[key])) != HostUse():
                uses[name] = use
        return uses

    def _host_use(self, host: Host, given: HostUse) -> HostUse:
        def sound(figure: str, value: float | None) -> bool:
            return value is not None and self._sound(host.name, value, host_limit(host, figure))

        row = tuple(value if value != GAP and sound("cpu", value) else GAP for value in given.recent_cpu)
        kept = {figure: value for figure in ("cpu", *PRESSURES) if sound(figure, value := getattr(given, figure))}
        return HostUse(recent_cpu=row if set(row) - {GAP} else (), **kept)

    def _server(self, key: str) -> str | None:
        if (server_id := self._ids.get(key.strip().lower())) is None:
            self._findings.unmatched_servers.add(key)
        return server_id

    def _sound(self, owner: str, value: float, limit: float) -> bool:
        if code := flaw(value, limit):
            self._findings.flawed[code].add(owner)
        return not code


def _finite(data: Any, depth: int = 0) -> Any:
    """Tools export NaN and null for a sample that they lack. That spoils the sample, not the file."""
    if depth > 4:  # deeper than any sample, and refused by the reader
        return data
    if isinstance(data, dict):
        return {key: _finite(value, depth + 1) for key, value in data.items()}
    if isinstance(data, list):
        return [GAP if item is None and depth == 3 else _finite(item, depth + 1) for item in data]
    return _INVALID if depth >= 3 and _NOT_FINITE.fullmatch(str(data)) else data
