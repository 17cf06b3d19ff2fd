"""What was measured and what was not, as warnings and as data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .._model.errors import abridge
from .._model.load import PRESSURES, Load
from .._model.snapshot import Snapshot
from .matching import running_servers
from .plausibility import SERVER_FIGURES

MOST_LISTED = 20

_FLAWS = {
    "invalid": "negative or not a number",
    "implausible": "implausibly large (check the unit)",
    "stale": "stale",
    "reset": "from counters that went back or changed",
    "refused": "refused by Nova",
}


@dataclass
class Findings:
    # The servers, hosts and pairs that had a sample left out, by flaw.
    flawed: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unmatched_servers: set[str] = field(default_factory=set)
    unmatched_hosts: set[str] = field(default_factory=set)
    unmatched_hosts_matter: bool = True
    expected: set[str] = field(default_factory=set)  # the figures that the source should have for all
    notes: list[str] = field(default_factory=list)

    def problems(self) -> Iterator[str]:
        yield from dict.fromkeys(self.notes)
        for code, words in _FLAWS.items():
            if owners := self.flawed.get(code):
                count = f"{len(owners)} server(s), host(s) or pair(s)"
                yield f"Left out load samples that are {words}, of {count}: {abridge(sorted(owners))}."
        if names := self.unmatched_servers:
            yield f"Load was given for {len(names)} id(s) that no server has: {_quoted(names)}."
        if (names := self.unmatched_hosts) and self.unmatched_hosts_matter:
            yield f"Load was given for {len(names)} name(s) that fit no host, or not just one: {_quoted(names)}."

    def warnings(self, snapshot: Snapshot, load: Load) -> Iterator[str]:
        yield from self.problems()
        servers, hosts = _server_counts(snapshot, load), _host_counts(snapshot, load)
        short = [
            f"{figure} for {servers['running'] - servers[figure]} of {servers['running']} running servers"
            for figure in SERVER_FIGURES
            if figure in self.expected and servers[figure] < servers["running"]
        ]
        occupied = {server.host for server in running_servers(snapshot).values()}
        measured = {name for name, use in load.hosts.items() if use.cpu is not None}
        if "host_cpu" in self.expected and (unknown := occupied - measured):
            short.append(f"cpu for {len(unknown)} of {hosts['total']} hosts ({abridge(sorted(unknown))})")
        if short:
            yield f"Some load is not known, so allocations are used in its place: {'; '.join(short)}."
        for figure in PRESSURES:
            if figure in self.expected and hosts[figure] < hosts["total"]:
                yield f"{figure} is known for only {hosts[figure]} of {hosts['total']} hosts."

    def coverage(self, snapshot: Snapshot, load: Load) -> dict[str, Any]:
        return {
            "servers": _server_counts(snapshot, load),
            "hosts": _host_counts(snapshot, load),
            "traffic_pairs": len(load.traffic),
            "left_out": {code: len(self.flawed.get(code, ())) for code in _FLAWS},
            "unmatched_servers": sorted(self.unmatched_servers)[:MOST_LISTED],
            "unmatched_hosts": sorted(self.unmatched_hosts)[:MOST_LISTED],
        }


def _server_counts(snapshot: Snapshot, load: Load) -> dict[str, int]:
    running = running_servers(snapshot)
    uses = [use for key, use in load.servers.items() if key in running]
    known = {figure: sum(getattr(use, figure) is not None for use in uses) for figure in SERVER_FIGURES}
    return {"running": len(running), **known}


def _host_counts(snapshot: Snapshot, load: Load) -> dict[str, int]:
    return {
        "total": len(snapshot.hosts),
        "cpu": sum(use.cpu is not None for use in load.hosts.values()),
        "recent_cpu": sum(bool(use.recent_cpu) for use in load.hosts.values()),
        **{figure: sum(getattr(use, figure) is not None for use in load.hosts.values()) for figure in PRESSURES},
    }


def _quoted(names: set[str]) -> str:
    return abridge(repr(name[:80]) for name in sorted(names))
