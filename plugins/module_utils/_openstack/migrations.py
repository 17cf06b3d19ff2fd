"""Live and cold migrations on Nova and Placement."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Literal
from urllib.parse import quote

from .._migration.compute import Migration, RequestDeferred, RequestRefused, ServerState
from .._model.errors import CloudError
from .._model.snapshot import Snapshot
from .connection import ApiError, Cloud
from .flavors import flavor_id
from .gather import gather
from .paging import Json

# From this microversion on, a request cannot bypass the scheduler.
_NEVER_FORCED = "2.68"
_SHOWS_EVENT_DETAILS = "2.84"
_REQUEST_TIMEOUT = 408
_TOO_MANY_REQUESTS = 429
_HISTORY_LENGTH = 200
_KINDS: dict[str, Literal["cold", "resize", "evacuation"]] = {
    "migration": "cold",
    "resize": "resize",
    "evacuation": "evacuation",
}


class NovaCompute:
    """The `Compute` of a real cloud."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud, self._nova = cloud, cloud.compute

    def snapshot(self) -> Snapshot:
        with understood("the cloud"):
            return gather(self._cloud)

    def now(self) -> datetime:
        return self._nova.now()

    def server(self, server_id: str) -> ServerState | None:
        try:
            body = self._nova.get(_server_path(server_id))
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        with understood(f"the server {server_id}"):
            server = body["server"]
            return ServerState(
                host=server["OS-EXT-SRV-ATTR:host"],
                status=server["status"],
                task_state=server["OS-EXT-STS:task_state"],
                locked=server["locked"],
                vcpus=server["flavor"]["vcpus"],
                memory_mb=server["flavor"]["ram"],
                disk_gb=server["flavor"]["ephemeral"] + (server["flavor"]["disk"] if server["image"] else 0),
                flavor=flavor_id(server["flavor"]),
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
                id="", server_id=server_id, status="accepted", source=None, target=None, created_at=datetime.now(UTC)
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
        try:
            self._nova.post(f"{_server_path(server_id)}/action", body, version=_NEVER_FORCED)
        except ApiError as error:
            if error.status == _TOO_MANY_REQUESTS:
                raise RequestDeferred(str(error)) from None
            if error.status and 400 <= error.status < 500 and error.status != _REQUEST_TIMEOUT:
                raise RequestRefused(str(error)) from None
            raise

    def bytes_left(self, migration: Migration) -> int | None:
        with understood(f"the progress of {migration.id}"):
            progress = self._nova.get(_migration_path(migration))["migration"]
            counters = [progress["memory_remaining_bytes"], progress["disk_remaining_bytes"]]
            return sum(each or 0 for each in counters) if progress["memory_total_bytes"] else None

    def abort(self, migration: Migration) -> None:
        self._nova.delete(_migration_path(migration))

    def force_complete(self, migration: Migration) -> None:
        self._nova.post(f"{_migration_path(migration)}/action", {"force_complete": None})

    def holds_allocation(self, migration_id: str) -> bool:
        with understood(f"the allocations of {migration_id}"):
            return bool(self._cloud.placement.get(f"/allocations/{migration_id}")["allocations"])

    def failure_reason(self, server_id: str) -> str | None:
        path = f"{_server_path(server_id)}/os-instance-actions"
        version = _SHOWS_EVENT_DETAILS if self._nova.supports(_SHOWS_EVENT_DETAILS) else None
        with understood(f"the actions of {server_id}"):
            for action in self._nova.pages(path, "instanceActions"):  # newest first
                if action["action"] in ("live-migration", "migrate", "confirmResize"):
                    events = self._nova.get(f"{path}/{action['request_id']}", version=version)["instanceAction"]
                    return _first_error(events.get("events", []))
        return None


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


def _first_error(newest_first: list[Json]) -> str | None:
    """The innermost step began last, and holds the cause. Those around it only say that no host was found."""
    for event in newest_first:
        if event["result"] == "Error":
            return " ".join((event.get("details") or f"{event['event']} failed").split())
    return None


@contextlib.contextmanager
def understood(subject: str) -> Iterator[None]:
    """An odd answer must not end the run with a traceback while servers are moving."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CloudError(f"The answer about {subject} could not be understood ({error!r}).") from None
