"""What is on a host, asked of Nova and Placement directly: a snapshot leaves out servers that cannot be planned for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from .._migration.clock import Clock
from .._migration.compute import Migration
from .._migration.drain.occupants import Occupancy, Occupant
from .connection import ApiError, Cloud
from .hosts import read_nodes
from .migrations import NovaCompute, understood
from .paging import Json
from .servers import HOST

_SHUT_DOWN = 4
_RECORDS_SEARCHED = 1000
_POLL_SECONDS = 2
_POLLS_BETWEEN_LINES = 10


def settled_occupancy(
    cloud: Cloud, hosts: Sequence[str], seconds: float, progress: Callable[[str], None], clock: Clock
) -> Occupancy:
    """Waits up to `seconds` for builds and migrations that involve the hosts."""
    deadline, polls = clock.seconds() + seconds, 0
    with understood("the hosts to drain"):
        nodes = read_nodes(cloud.compute)
        providers = {host: [node["id"] for node in nodes.get(host, ())] for host in hosts}
        while True:
            found = _Survey(cloud).run(providers)
            moving = sum(each.in_transit for each in found.occupants)
            if not moving or clock.seconds() >= deadline:
                return found
            if polls % _POLLS_BETWEEN_LINES == 0:
                progress(f"waiting for {moving} build(s) or migration(s) on the hosts to drain")
            polls += 1
            clock.sleep(_POLL_SECONDS)


class _Survey:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._leaks: list[tuple[str, str]] = []

    def run(self, providers: dict[str, list[str]]) -> Occupancy:
        occupants = tuple(each for host, roots in providers.items() for each in self._occupants(host, roots))
        return Occupancy(occupants=occupants, leaks=tuple(self._leaks))

    def _occupants(self, host: str, roots: list[str]) -> Iterator[Occupant]:
        # Placement first: a server holds room before Nova lists it on the host, so none can arrive unseen.
        consumers = {each for root in roots for each in self._consumers(root)}
        listed = self._cloud.compute.pages("/servers/detail", "servers", params={"all_tenants": 1, "host": host})
        residents = {each["id"]: Occupant(relation="resident", **_about(each, host)) for each in listed}
        yield from sorted(residents.values(), key=lambda each: (each.server_name, each.server_id))
        unknown = []
        for consumer in sorted(consumers - residents.keys()):
            if (server := self._server(consumer)) is None:
                unknown.append(consumer)
            elif server[HOST] == host:  # Nova's list leaves out a soft-deleted server
                yield Occupant(relation="resident", **_about(server, host))
            else:
                yield from self._unless_leaked(consumer, Occupant(relation="allocation", **_about(server, host)))
        records = self._migrations(host, unknown)
        for consumer in unknown:
            if not (record := records.get(consumer)) or not (server := self._server(record.server_id)):
                self._leaks.append((host, consumer))
            elif record.server_id not in residents:
                yield from self._unless_leaked(
                    consumer, Occupant(relation="migration", migration=record, **_about(server, host))
                )

    def _unless_leaked(self, consumer: str, occupant: Occupant) -> Iterator[Occupant]:
        """A server that is sound and at rest elsewhere has no guest here. One in ERROR may have."""
        unended = occupant.migration and not occupant.migration.has_ended
        if occupant.in_transit or occupant.status in ("ERROR", "VERIFY_RESIZE", "REBUILD") or unended:
            yield occupant
        else:
            self._leaks.append((occupant.host, consumer))

    def _consumers(self, provider: str) -> Iterable[str]:
        return list(self._cloud.placement.get(f"/resource_providers/{provider}/allocations")["allocations"])

    def _server(self, server_id: str) -> Json | None:
        try:
            return dict(self._cloud.compute.get(f"/servers/{server_id}")["server"])
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def _migrations(self, host: str, ids: Sequence[str]) -> dict[str, Migration]:
        found: dict[str, Migration] = {}
        for record in islice(NovaCompute(self._cloud).records(source_compute=host), _RECORDS_SEARCHED if ids else 0):
            if record.id in ids:
                found[record.id] = record
            if len(found) == len(ids):
                break
        return found


def _about(server: Json, host: str) -> Json:
    return {
        "host": host,
        "server_id": server["id"],
        "server_name": server["name"] or "",
        "status": server["status"],
        "locked": server["locked"],
        "powered_off": server["OS-EXT-STS:power_state"] == _SHUT_DOWN,
    }
