"""Taking a campaign's hosts out of service, verifying that they are empty, and bringing them back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from .._migration.clock import Clock
from .._migration.drain.occupants import Occupant
from .._model.errors import CloudError, abridge
from .._openstack.cells import read_services
from .._openstack.connection import Cloud
from .._openstack.migrations import NovaCompute
from .._openstack.occupancy import settled_occupancy
from .._openstack.services import Service, find_services, update, wait_until_up, wanted
from .record import ANY_REASON, Record


class Hosts:
    def __init__(self, cloud: Cloud, record: Record, say: Callable[[str], None], clock: Clock) -> None:
        self._cloud, self._record, self._say, self._clock = cloud, record, say, clock

    def disabled(self) -> dict[str, str | None]:
        """With the reason."""
        services = read_services(self._cloud.compute)
        return {host: each["disabled_reason"] for host, each in sorted(services.items()) if each["status"] != "enabled"}

    def ours(self) -> list[str]:
        """Not those of a drain or of another campaign."""
        return [host for host, reason in self.disabled().items() if reason == self._record.reason]

    def unfinished(self) -> list[str]:
        """Those on which the operator's tasks have begun, unless someone has put them back in service."""
        disabled = self.disabled()
        return [host for host in self._record.hosts("begun", "serviced") if host in disabled]

    def note_put_back(self) -> None:
        """Someone has enabled these, so they may hold servers. Disabled once more, they would pass for unfinished."""
        disabled = self.disabled()
        self._record.note_hosts([host for host in self._record.hosts("begun") if host not in disabled], None)
        self._record.note_hosts([host for host in self._record.hosts("serviced") if host not in disabled], "put_back")

    def disable(self, hosts: Sequence[str]) -> None:
        for service in self._services(hosts):
            if (new := wanted(service, enabled=False, reason=self._record.reason)) != service:
                update(self._cloud.compute, new)

    def enable(self, hosts: Sequence[str]) -> None:
        for service in self._services(hosts):
            if service.disabled_reason == self._record.reason:
                update(self._cloud.compute, replace(service, enabled=True, disabled_reason=None))
            elif not service.enabled:
                why = service.disabled_reason or "no reason given"
                self._say(f"{service.host} stays disabled, since someone else disabled it ({why}).")

    def occupants(self, hosts: Sequence[str], seconds: float) -> tuple[Occupant, ...]:
        return settled_occupancy(self._cloud, hosts, seconds, self._say, self._clock).occupants if hosts else ()

    def objections(
        self, hosts: Sequence[str], seconds: float, if_stopped: Collection[str], if_running: Collection[str] = ()
    ) -> dict[str, str]:
        """Why each host may not be taken down. The two collections name the servers that may stay."""
        compute, left = NovaCompute(self._cloud), dict[str, list[str]]()

        def may_stay(each: Occupant) -> bool:
            if each.relation != "resident" or each.server_id not in if_stopped:
                return False
            if not (state := compute.server(each.server_id)):
                return True
            is_off = state.status == "SHUTOFF" and state.power_state not in ("running", "paused")
            return not state.task_state and (is_off or (state.status == "ACTIVE" and each.server_id in if_running))

        for each in self.occupants(hosts, seconds):
            if not may_stay(each):
                left.setdefault(each.host, []).append(f"{each.server_name or each.server_id} ({each.status})")
        found = {host: f"it still holds {abridge(names)}" for host, names in left.items()}
        for service in self._services(hosts):
            reason = service.disabled_reason or ""
            if service.enabled:
                found[service.host] = "someone has enabled it"
            elif reason.startswith(ANY_REASON) and reason != self._record.reason:
                found[service.host] = f"the campaign {reason.removeprefix(ANY_REASON)} has it, and will enable it"
        return found

    def wait_until_up(self, hosts: Sequence[str], seconds: float, new_report: bool) -> list[str]:
        """Those that came up. One that did not must not keep the others out of service."""
        read = partial(self._services, hosts)
        stale = {(each.host, each.reported_at) for each in read()} if new_report else set()
        try:
            wait_until_up(read, seconds, new_report, self._say, self._clock)
        except CloudError:
            return [each.host for each in read() if each.up and (each.host, each.reported_at) not in stale]
        return list(hosts)

    def _services(self, hosts: Sequence[str]) -> list[Service]:
        return find_services(self._cloud.compute, hosts) if hosts else []
