"""The hosts that Blazar keeps for reservations, as its BlazarFilter finds them."""

from __future__ import annotations

from collections import defaultdict

from .._model.nova_settings import NovaSettings
from .._model.snapshot import Server, Snapshot

OWNER_KEY = "blazar:owner"
_ZONE_PREFIXES = ("blazar_", "blazar:")
_TRUE = ("1", "t", "true", "on", "y", "yes")


class Blazar:
    def __init__(self, snapshot: Snapshot, nova: NovaSettings) -> None:
        self._leases_of: dict[str, set[str]] = defaultdict(set)
        self.free: set[str] = set()
        if nova.may_use("BlazarFilter"):
            self._read(snapshot, nova)
        self.hosts = frozenset(host.name for host in snapshot.hosts) & {*self.free, *self._leases_of}
        self._preemptible = {
            flavor.id
            for flavor in snapshot.flavors
            if flavor.extra_specs.get("blazar:preemptible", "").strip().lower() in _TRUE
        }

    def _read(self, snapshot: Snapshot, nova: NovaSettings) -> None:
        for aggregate in snapshot.aggregates:
            if aggregate.name in nova.blazar_free_pools:
                self.free.update(aggregate.hosts)
            # A lease of instances has no zone, and a site can change the prefix. Every lease has an owner.
            elif OWNER_KEY in aggregate.metadata or _is_lease(aggregate.metadata.get("availability_zone")):
                for name in aggregate.hosts:
                    self._leases_of[name].add(aggregate.name)
        for host in snapshot.hosts:
            if host.zone and _is_lease(host.zone) and host.name not in self._leases_of:
                self._leases_of[host.name].add(host.zone)

    def leases_of(self, host: str) -> frozenset[str]:
        return frozenset(self._leases_of.get(host, ()))

    def why_held(self, server: Server) -> str | None:
        if server.host in self._leases_of:
            return f"its host {server.host} is leased through Blazar"
        if server.host in self.free and server.flavor in self._preemptible:
            return "it is preemptible, and may run only in Blazar's free pool"
        return None


def _is_lease(zone: str | None) -> bool:
    return (zone or "").startswith(_ZONE_PREFIXES)
