"""Compute services: reading them, disabling and enabling them, and waiting for them to be up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .._migration.clock import Clock
from .._model.errors import CloudError, InputError, abridge
from .._policy.host_names import Groups, HostNames
from .cells import read_services
from .connection import Api
from .hosts import read_nodes
from .migrations import understood
from .paging import Json

# Nova's own field is the only record of who disabled a host, so this text must never change.
OUR_REASON = "evenkeel drain"
_NOVAS_PREFIX = "AUTO:"  # when it loses libvirt. It enables the host again as soon as libvirt is back
MAX_REASON_LENGTH = 255
_POLL_SECONDS = 2
_POLLS_BETWEEN_LINES = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    id: str
    host: str
    enabled: bool
    disabled_reason: str | None
    up: bool
    forced_down: bool
    reported_at: str | None

    @property
    def ours(self) -> bool:
        return not self.enabled and (self.disabled_reason or "").partition(":")[0] == OUR_REASON

    def as_data(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("host", "enabled", "up", "disabled_reason", "ours")}


def our_reason(note: str | None) -> str:
    reason = f"{OUR_REASON}: {note.strip()}" if note and note.strip() else OUR_REASON
    if len(reason) > MAX_REASON_LENGTH or not reason.isprintable():
        raise InputError(f"note: expected one line of at most {MAX_REASON_LENGTH - len(OUR_REASON) - 2} characters.")
    return reason


def find_services(compute: Api, hosts: Sequence[str], groups: Groups | None = None) -> list[Service]:
    """`hosts` are any names that `HostNames` knows."""
    if not hosts:
        raise InputError("hosts: no host is named. Name at least one.")
    with understood("the compute services"):
        known = read_services(compute)
        if not known.keys() >= set(hosts):
            nodes = read_nodes(compute)
            others = {host: [node["hypervisor_hostname"] for node in nodes.get(host, ())] for host in known}
            aggregates = {each["name"]: each["hosts"] for each in compute.get("/os-aggregates")["aggregates"]}
            hosts = HostNames(others, aggregates, groups or {}).resolve(hosts, "hosts")
        return [_service(known[host]) for host in dict.fromkeys(hosts)]


def wanted(service: Service, *, enabled: bool, reason: str) -> Service:
    """A host that another operator disabled stays as it is, whichever way it is asked to go."""
    if enabled and service.ours:
        return replace(service, enabled=True, disabled_reason=None)
    if not enabled and (service.enabled or (service.disabled_reason or "").startswith(_NOVAS_PREFIX)):
        return replace(service, enabled=False, disabled_reason=reason)
    return service


def update(compute: Api, service: Service) -> None:
    body = (
        {"status": "enabled"} if service.enabled else {"status": "disabled", "disabled_reason": service.disabled_reason}
    )
    operation = f"{'enable' if service.enabled else 'disable'} the compute service of {service.host}"
    compute.put(f"/os-services/{service.id}", body, operation)


def wait_until_up(
    read: Callable[[], list[Service]], seconds: float, new_report: bool, progress: Callable[[str], None], clock: Clock
) -> list[Service]:
    """Nova calls a dead service up until service_down_time has passed, so only a `new_report` proves it alive."""
    services, deadline, polls = read(), clock.seconds() + seconds, 0
    stale = {(each.host, each.reported_at) for each in services} if new_report else set()
    failure = ""
    while late := [each for each in services if not each.up or (each.host, each.reported_at) in stale]:
        names = abridge(f"{each.host} ({_why_late(each)})" for each in late)
        if clock.seconds() >= deadline:
            raise CloudError(
                f"After {seconds:g} s, the compute service is not up on {names}, so nothing was enabled. "
                f"Check nova-compute there, and run again.{failure}"
            )
        if polls % _POLLS_BETWEEN_LINES == 0:
            progress(f"waiting for the compute service of {names}")
        polls += 1
        clock.sleep(_POLL_SECONDS)
        try:
            services, failure = read(), ""
        except CloudError as error:  # the host in maintenance may also run part of the API
            failure = f" The last check failed: {error}"
    return services


def _why_late(service: Service) -> str:
    return "forced down" if service.forced_down else "no new report" if service.up else "down"


def _service(record: Json) -> Service:
    return Service(
        id=record["id"],
        host=record["host"],
        enabled=record["status"] == "enabled",
        disabled_reason=record["disabled_reason"],
        up=record["state"] == "up" and not record["forced_down"],
        forced_down=record["forced_down"],
        reported_at=record["updated_at"],
    )
