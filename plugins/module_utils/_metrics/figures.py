"""From plain numbers to the records of a snapshot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from .._model.load import ServerUse
from .._model.snapshot import Snapshot
from .matching import running_servers

GAP = -1.0


def rounded(value: float) -> float:
    """Further digits are noise, and would only swell the snapshot."""
    return round(value, 3)


def server_uses(by_figure: Mapping[str, Mapping[str, float]]) -> dict[str, ServerUse]:
    by_server: dict[str, dict[str, float]] = defaultdict(dict)
    for figure, values in by_figure.items():
        for server_id, value in values.items():
            by_server[server_id][figure] = rounded(value)
    return {server_id: ServerUse(**by_server[server_id]) for server_id in sorted(by_server)}


def fully_measured_hosts(snapshot: Snapshot, measured: Collection[str]) -> dict[str, list[str]]:
    """The running servers of each host where all of them are measured. A partial sum would look idle."""
    guests = defaultdict(list)
    for server in running_servers(snapshot).values():
        guests[server.host].append(server.id)
    return {host: ids for host, ids in guests.items() if all(each in measured for each in ids)}
