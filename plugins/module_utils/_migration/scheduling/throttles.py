"""The slots that a migration holds while it runs, whoever started it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..._model.kubernetes import nodes_by_server
from ..._policy.context import Context
from ..settings.limits import Limits

Slot = tuple[str, str]  # a kind, and the host, project, group or cluster
Claims = dict[Slot, int]


class Flight(NamedTuple):
    claims: Claims
    ends: float  # when it is expected to


class Throttles:
    def __init__(self, context: Context, limits: Limits) -> None:
        self._context = context
        self._nodes = nodes_by_server(context.snapshot.kubernetes)
        self.limits = {
            "all": limits.max_parallel,
            "source": limits.max_per_source,
            "target": limits.max_per_target,
            "project": limits.max_per_project,
            "memory": int(limits.max_gib_in_flight * 1024),
            "group": 1,  # overlapping moves in one group can put a server in ERROR
            "control_plane": 1,  # each pauses as it switches over, and etcd needs the others
        }

    def claims(self, server_id: str, source: str | None, target: str | None) -> Claims:
        server = self._context.servers.get(server_id)
        names = {"all": "all", "source": source, "target": target, "project": server and server.project_id}
        claims = {(kind, str(name)): 1 for kind, name in names.items() if name and self.limits[kind]}
        claims |= {("group", group.id): 1 for group in self._context.groups_of.get(server_id, ())}
        claims |= {("control_plane", name): 1 for name, node in self._nodes.get(server_id, ()) if node.control_plane}
        if server and self.limits["memory"]:
            # A server larger than the limit takes all of it, and so goes alone.
            claims["memory", "all"] = min(server.memory_mb, self.limits["memory"])
        return claims

    def limit(self, slot: Slot) -> int:
        """Beyond a source's own limit, a move would only wait in Nova's queue, and hold room on its target."""
        host = self._context.hosts.get(slot[1]) if slot[0] == "source" else None
        own = host.config.max_concurrent_live_migrations if host and host.config else 0
        return min(self.limits[slot[0]], own) if own else self.limits[slot[0]]

    def allow(self, claims: Claims, held: Counter[Slot]) -> bool:
        return all(held[slot] + amount <= self.limit(slot) for slot, amount in claims.items())


def held_by(flights: Iterable[Flight]) -> Counter[Slot]:
    held: Counter[Slot] = Counter()
    for flight in flights:
        held.update(flight.claims)
    return held


class Reservation:
    """The earliest moment at which a blocked move is expected to get its slots."""

    def __init__(self, step: int, claims: Claims, flights: list[Flight], throttles: Throttles) -> None:
        self.step, self._claims, self._throttles = step, claims, throttles
        self._held_then, self.starts = held_by(flights), 0.0
        for flight in sorted(flights, key=lambda each: each.ends):
            if throttles.allow(claims, self._held_then) and flight.ends > self.starts:
                break
            self._held_then.subtract(flight.claims)
            self.starts = flight.ends

    def is_delayed_by(self, flight: Flight) -> bool:
        return flight.ends > self.starts and not self._throttles.allow(
            self._claims, self._held_then + Counter(flight.claims)
        )
