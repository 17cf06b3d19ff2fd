"""Which hosts may be out of service together, and which servers may stay on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from .._model.maintenance import Maintenance
from .._model.snapshot import Server
from .context import Context
from .rules.rulebook import domains_of
from .rules.selectors import Selectors


class WaveRules:
    """Take it from `Context.shared`."""

    def __init__(self, context: Context) -> None:
        self._context, snapshot = context, context.snapshot
        self.settings = settings = context.policy.maintenance or Maintenance()
        domains = settings.domains
        self._domain_of = domains_of(snapshot, domains, "policy: maintenance.within") if domains else None
        matches = (
            Selectors(snapshot, snapshot.servers).matches(settings.stop, "maintenance.stop") if settings.stop else []
        )
        self.selected = {snapshot.servers[place].id for place, _ in matches}

    def objection(self, hosts: Collection[str]) -> str | None:
        """Why these hosts cannot be one wave."""
        settings = self.settings
        if len(hosts) > settings.at_once:
            return f"has {len(hosts)} hosts, and at_once allows {settings.at_once}"
        zones = Counter(self._context.hosts[host].zone for host in hosts)
        if settings.max_per_zone and max(zones.values(), default=0) > settings.max_per_zone:
            return f"has more hosts of one zone than max_per_zone ({settings.max_per_zone})"
        # Nobody knows what a host in no domain fails with, so it goes alone.
        if self._domain_of and len({self._domain_of.get(host) or (host,) for host in hosts}) > 1:
            return f"has hosts of more than one domain of '{settings.within}'"
        return None

    def may_stop(self, server: Server) -> bool:
        return server.id in self.selected and server.status == "ACTIVE" and not server.task_state

    def stays_stopped(self, server: Server) -> bool:
        """Its guest does not run, so the service does it no harm."""
        allowed = self.settings.leave_stopped or server.id in self.selected
        return allowed and server.status == "SHUTOFF" and not server.task_state
