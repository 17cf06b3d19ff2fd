"""Live and cold migrations on Nova and Placement."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import Literal
from urllib.parse import quote

from .._migration.compute import Failure, Migration, RequestDeferred, RequestRefused, ServerState, TransferProgress
from .._model.errors import CloudError
from .._model.snapshot import Snapshot
from .connection import ApiError, Cloud
from .flavors import flavor_id
from .gather import Addition, gather
from .paging import Json
from .power import POWER_STATES

# From this microversion on, a request cannot bypass the scheduler.
_NEVER_FORCED = "2.68"
_SHOWS_EVENT_DETAILS = "2.84"
# Before Yoga, an abort leaves a queued server MIGRATING. Yoga has no microversion of its own, so this is Zed's.
_ABORTS_QUEUED = "2.91"
_REQUEST_TIMEOUT = 408
_CONFLICT = 409
_TOO_MANY_REQUESTS = 429
_HISTORY_LENGTH = 200
_ACTIONS_SEARCHED = 10
_TARGETS_CHECK = "compute_check_can_live_migrate_destination"
_KINDS: dict[str, Literal["cold", "resize", "evacuation"]] = {
    "migration": "cold",
    "resize": "resize",
    "evacuation": "evacuation",
}
# The steps that only judge a move. An error in one of them is a refusal.
_CHECKING_EVENTS = frozenset(["conductor_live_migrate_instance", _TARGETS_CHECK, "compute_prep_resize"])


class NovaCompute:
    """The `Compute` of a real cloud."""

    def __init__(
        self, cloud: Cloud, movers: Collection[str] | None = None, hypervisors: Addition | None = None
    ) -> None:
        """With `movers`, a snapshot reads the ports and volumes of those servers alone."""
        self._cloud, self._nova, self._movers, self._hypervisors = cloud, cloud.compute, movers, hypervisors

    def snapshot(self) -> Snapshot:
        with understood("the cloud"):
            return gather(self._cloud, movers=self._movers, hypervisors=self._hypervisors)

    def now(self) -> datetime:
        return self._nova.now()

    def renew_token(self) -> float | None:
        return self._cloud.renew_token()

    def server(self, server_id: str) -> ServerState | None:
        try:
            body = self._nova.get(_server_path(server_id))
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        with understood(f"the server {server_id}"):
            server, flavor = body["server"], body["server"]["flavor"]
            return ServerState(
                host=server["OS-EXT-SRV-ATTR:host"],
                node=server["OS-EXT-SRV-ATTR:hypervisor_hostname"],
                status=server["status"],
                power_state=POWER_STATES.get(server["OS-EXT-STS:power_state"], "unknown"),
                task_state=server["OS-EXT-STS:task_state"],
                locked=server["locked"],
                vcpus=flavor["vcpus"],
                memory_mb=flavor["ram"],
                disk_gb=flavor["ephemeral"] + (flavor["disk"] if server["image"] else 0),
                flavor=flavor_id(flavor),
                fault=server.get("fault", {}).get("message"),
                addresses=_addresses(server.get("addresses", {})),
            )

    def servers_on(self, host: str) -> set[str]:
        return self._server_ids(host=host)

    def _server_ids(self, **filters: str) -> set[str]:
        with understood("a list of servers"):
            return {
                each["id"] for each in self._nova.pages("/servers", "servers", params={"all_tenants": 1, **filters})
            }

    def closed_hosts(self) -> Mapping[str, str]:
        with understood("the compute services"):
            closed = {}
            for service in self._nova.get("/os-services", params={"binary": "nova-compute"})["services"]:
                if service["state"] != "up" or service["forced_down"]:
                    closed[service["host"]] = "down"
                elif service["status"] != "enabled":
                    closed[service["host"]] = "disabled"
            return closed

    def aggregate_metadata(self, name: str) -> Mapping[str, str]:
        with understood("the aggregates"):
            for aggregate in self._nova.get("/os-aggregates")["aggregates"]:
                if aggregate["name"] == name:
                    return dict(aggregate["metadata"])
        raise CloudError(f"The aggregate {name} no longer exists.")

    def history(self) -> list[Migration]:
        filters = {"migration_type": "live-migration", "limit": _HISTORY_LENGTH}
        with understood("the latest migrations"):
            newest_first = islice(self._nova.pages("/os-migrations", "migrations", params=filters), _HISTORY_LENGTH)
            return [_migration(record) for record in newest_first][::-1]

    def migrations_since(self, moment: datetime) -> list[Migration]:
        """Oldest first."""
        filters = {"migration_type": "live-migration", "changes-since": moment.strftime("%Y-%m-%dT%H:%M:%SZ")}
        with understood("the latest migrations"):
            return [_migration(each) for each in self._nova.pages("/os-migrations", "migrations", params=filters)][::-1]

    def migrations_in_flight(self, ignored: Collection[str]) -> list[Migration]:
        # By the servers' status, since a record can be left "running" for ever.
        found = []
        for server_id in sorted(self._server_ids(status="MIGRATING").difference(ignored)):
            unrecorded = Migration(
                id="", server_id=server_id, status="accepted", source=None, target=None, created_at=self.now()
            )
            latest = self.migrations(server_id)[-1:]
            found += [each for each in latest if not each.has_ended] or [unrecorded]
        # A resize copies disks just as a cold migration does. One that only awaits confirmation copies nothing.
        for server_id in sorted(self._server_ids(status="RESIZE").difference(ignored)):
            found += [each for each in islice(self.records(instance_uuid=server_id), 1) if not each.has_ended]
        return found

    def migrations(self, server_id: str) -> list[Migration]:
        # Not /servers/{id}/migrations, which is empty at a migration's start and during post-copy.
        return [each for each in self.records(instance_uuid=server_id) if each.kind in ("live", "cold")][::-1]

    def records(self, **filters: str) -> Iterator[Migration]:
        """Of every kind, newest first."""
        with understood(f"the migrations of {', '.join(filters.values())}"):
            yield from map(_migration, self._nova.pages("/os-migrations", "migrations", params=filters))

    def request_migration(self, server_id: str, target: str) -> None:
        self._request(server_id, {"os-migrateLive": {"host": target, "block_migration": "auto"}})

    def request_cold_migration(self, server_id: str, target: str) -> None:
        self._request(server_id, {"migrate": {"host": target}})

    def confirm_migration(self, server_id: str) -> None:
        self._nova.post(f"{_server_path(server_id)}/action", {"confirmResize": None})

    def _request(self, server_id: str, body: Json) -> None:
        with _certain_refusals():
            self._nova.post(f"{_server_path(server_id)}/action", body, version=_NEVER_FORCED)

    def progress(self, migration: Migration) -> TransferProgress | None:
        with understood(f"the progress of {migration.id}"):
            record = self._nova.get(_migration_path(migration))["migration"]
            counters = TransferProgress(*(record[f"{name}_bytes"] or 0 for name in TransferProgress._fields))
            return counters if counters.memory_total or counters.disk_total else None

    def abort(self, migration: Migration) -> None:
        with _certain_refusals():
            self._nova.delete(_migration_path(migration))

    def can_abort_queued(self) -> bool:
        return self._nova.supports(_ABORTS_QUEUED)

    def was_aborted(self, server_id: str) -> bool:
        with understood(f"the actions of {server_id}"):
            since_the_request = takewhile(lambda each: each["action"] != "live-migration", self._actions(server_id))
            aborts = (each for each in since_the_request if each["action"] == "live_migration_cancel")
            return any(event["result"] != "Error" for each in aborts for event in self._events(each))

    def force_complete(self, migration: Migration) -> None:
        with _certain_refusals():
            self._nova.post(f"{_migration_path(migration)}/action", {"force_complete": None})

    def holds_allocation(self, migration_id: str) -> bool:
        with understood(f"the allocations of {migration_id}"):
            return bool(self._cloud.placement.get(f"/allocations/{migration_id}")["allocations"])

    def is_charged_only_to(self, server_id: str, node: str | None) -> bool:
        placement = self._cloud.placement
        with understood(f"the allocations of {server_id}"):
            held = placement.get(f"/allocations/{server_id}")["allocations"]
            # A disk alone can be on a provider that hosts share.
            charged = {provider for provider, each in held.items() if each["resources"].keys() != {"DISK_GB"}}
            roots = {placement.get(f"/resource_providers/{each}")["root_provider_uuid"] for each in charged}
            return [placement.get(f"/resource_providers/{each}")["name"] for each in roots] == [node]

    def guest_runs(self, server_id: str) -> bool | None:
        # The compute manager asks its hypervisor, and gives diagnostics only for a running guest.
        try:
            self._nova.get(f"{_server_path(server_id)}/diagnostics")
        except ApiError as error:
            return False if error.status == _CONFLICT else None
        return True

    def set_active(self, server_id: str) -> None:
        self._nova.post(f"{_server_path(server_id)}/action", {"os-resetState": {"state": "active"}})

    def failure(self, server_id: str) -> Failure:
        with understood(f"the actions of {server_id}"):
            for action in self._actions(server_id):
                if action["action"] in ("live-migration", "migrate", "confirmResize"):
                    return _first_error(self._events(action))
        return Failure()

    def refusing_hosts(self, server_id: str) -> list[tuple[str, datetime]]:
        """The record of a refused move names no target. A target's own check leaves an event; the scheduler's, none."""
        with understood(f"the actions of {server_id}"), contextlib.suppress(ApiError):  # it may have been deleted
            moves = (each for each in self._actions(server_id) if each["action"] == "live-migration")
            return [
                (event["host"], _moment(event["start_time"]))
                for action in islice(moves, _ACTIONS_SEARCHED)
                for event in self._events(action)
                if event["event"] == _TARGETS_CHECK and event.get("host")
            ]
        return []

    def _actions(self, server_id: str) -> Iterator[Json]:
        """Newest first."""
        return self._nova.pages(f"{_server_path(server_id)}/os-instance-actions", "instanceActions")

    def _events(self, action: Json) -> list[Json]:
        path = f"{_server_path(action['instance_uuid'])}/os-instance-actions/{action['request_id']}"
        version = _SHOWS_EVENT_DETAILS if self._nova.supports(_SHOWS_EVENT_DETAILS) else None
        return list(self._nova.get(path, version=version)["instanceAction"].get("events", []))


def _server_path(server_id: str) -> str:
    return f"/servers/{quote(server_id, safe='')}"


def _migration_path(migration: Migration) -> str:
    # The integer id: for the uuid, Nova answers 404.
    return f"{_server_path(migration.server_id)}/migrations/{migration.number}"


def _addresses(by_network: Json) -> tuple[tuple[str, str], ...]:
    ports = [(network, each) for network, addresses in by_network.items() for each in addresses]
    ports.sort(key=lambda port: port[1].get("OS-EXT-IPS:type") != "floating")
    return tuple((network, each["addr"]) for network, each in ports)


def _migration(record: Json) -> Migration:
    return Migration(
        id=record["uuid"],
        number=record["id"],
        server_id=record["instance_uuid"],
        kind=_KINDS.get(record["migration_type"], "live"),
        status=record["status"],
        source=record["source_compute"],
        target=record["dest_compute"],
        created_at=_moment(record["created_at"]),
        updated_at=_moment(record["updated_at"]) if record["updated_at"] else None,
    )


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC, microsecond=0)


def _first_error(newest_first: list[Json]) -> Failure:
    """The innermost step began last, and holds the cause. Those around it only say that no host was found."""
    for event in newest_first:
        if event["result"] == "Error":
            reason = " ".join((event.get("details") or f"{event['event']} failed").split())
            return Failure(reason, refused=event["event"] in _CHECKING_EVENTS)
    return Failure()


@contextlib.contextmanager
def _certain_refusals() -> Iterator[None]:
    """Tells the errors after which Nova has done nothing from those after which it may have acted."""
    try:
        yield
    except ApiError as error:
        if error.status == _TOO_MANY_REQUESTS:
            raise RequestDeferred(str(error)) from None
        if error.status and 400 <= error.status < 500 and error.status != _REQUEST_TIMEOUT:
            raise RequestRefused(str(error)) from None
        raise


@contextlib.contextmanager
def understood(subject: str) -> Iterator[None]:
    """An odd answer must not end the run with a traceback while servers are moving."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CloudError(f"The answer about {subject} could not be understood ({error!r}).") from None
