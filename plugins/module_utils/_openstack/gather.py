"""Reading a whole cloud into a snapshot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Protocol, TypeVar

from .._model.errors import CloudError, abridge
from .._model.scheduling import Aggregate, CpuModel, Flavor, Image, LeftOut
from .._model.snapshot import ServerGroup, Snapshot
from . import cells, hosts, projects
from .attachments import Attachments
from .connection import Api, ApiError, Cloud
from .failures import NEEDS_ADMIN
from .images import Images
from .paging import Json
from .parallel import read_each
from .providers import Providers
from .servers import CLOCK_MARGIN, ServerList
from .usage import CHANGING, Usage, settle

Shared = TypeVar("Shared", Flavor, Image, CpuModel)
Warn = Callable[[str], None]

NEWEST_KNOWN_VERSION = "2.100"  # the last that adds something that scheduling consults


class Addition(Protocol):
    def added_to(self, cloud: Cloud, snapshot: Snapshot, changed_at: Mapping[str, datetime]) -> Snapshot:
        """`changed_at` is when Nova last changed each server."""


def gather(
    cloud: Cloud,
    warn: Warn = lambda message: None,
    *,
    movers: Collection[str] | None = None,
    hypervisors: Addition | None = None,
) -> Snapshot:
    """`warn` is told of what the snapshot lacks. With `movers`, ports and volumes are read for those servers alone."""
    _require_admin(cloud.compute)
    try:
        return _gather(cloud, warn, movers, hypervisors)
    except KeyError as error:
        raise CloudError(f"The cloud's answer lacks {error}, so the facts would be incomplete. {NEEDS_ADMIN}") from None


def _gather(cloud: Cloud, warn: Warn, movers: Collection[str] | None, hypervisors: Addition | None) -> Snapshot:
    taken_at, compute = datetime.now(UTC).replace(microsecond=0), cloud.compute
    version = compute.at_most(NEWEST_KNOWN_VERSION)
    first_services, nodes = cells.read_services(compute), hosts.read_nodes(compute)
    providers = Providers(cloud.placement, hosts.sole_nodes(nodes).values())
    root_of = {name: root for name, root in hosts.sole_nodes(nodes).items() if root in providers.names}
    images = Images(cloud.find_glance)
    listing = ServerList(compute, version, images)
    usage = settle(listing, providers, root_of)
    if listing.has_changed:
        hosts.recount_servers(compute, nodes)
    # After the servers, so that each of them is in its group, and a cell that failed meanwhile is noticed.
    groups, aggregates, services = _read_groups(compute), _read_aggregates(compute), cells.read_services(compute)

    population = Counter(server.host for server in usage.servers.values())
    unknown = {} if compute.supports(cells.SHOWS_DOWN_CELLS) else _unknown_to_nova(providers, nodes)
    suspects = [*unknown.values(), *_short_of_servers(usage, nodes, root_of, population)]
    cells.require_absent(compute, (consumers[0] for consumers in suspects), listing.read_at - CLOCK_MARGIN)

    kept, left_out = hosts.sort_out({*first_services, *services, *population}, services, nodes, providers, population)
    if unknown:
        reason = "only Placement knows of them: their cell is down, or their providers are stale"
        count = sum(map(len, unknown.values()))
        left_out.append(LeftOut(code="unknown_to_nova", reason=reason, hosts=tuple(sorted(unknown)), servers=count))
    notes = [
        f"Left out {abridge(each.hosts)}, with {each.servers} server(s), because {each.reason}." for each in left_out
    ]
    if not kept:
        raise CloudError(" ".join(["The cloud has no host to plan for.", *notes, "Check cloud and region_name."]))
    servers = sorted((s for s in usage.servers.values() if s.host in kept), key=lambda s: (s.host, s.name, s.id))
    if images.failure:
        notes.append(f"Some image properties are not known. {images.failure}")
    if busy := [server.name for server in servers if server.task_state == CHANGING]:
        notes.append(f"Marked {abridge(busy)} as busy, because of a change while the cloud was read.")
    for note in notes:
        warn(note)
    attachments = Attachments(cloud, {server.id: listing.by_id[server.id] for server in servers}, movers, warn)
    servers = attachments.added_to(servers, aggregates)
    snapshot = Snapshot(
        taken_at=taken_at,
        cloud=cloud.identity(),
        compute_api_version=version,
        attachments_read=True,
        hosts=tuple(hosts.describe(services[name], kept[name], providers, usage, population[name]) for name in kept),
        servers=tuple(servers),
        server_groups=tuple(groups),
        aggregates=tuple(aggregates),
        flavors=_distinct(listing.by_id[server.id].flavor.flavor for server in servers),
        images=_distinct(attachments.boot_images.get(s.id) or listing.by_id[s.id].image for s in servers),
        cpu_models=_distinct(map(hosts.cpu_model, kept.values())),
        shared_pools=tuple(hosts.shared_pools(kept, providers, usage)),
        project_names=_read_project_names(cloud, {s.project_id for s in servers if s.project_id}, warn),
        left_out=tuple(left_out),
    )
    if not hypervisors:
        return snapshot
    changed_at = {server.id: datetime.fromisoformat(listing.by_id[server.id].updated) for server in servers}
    return hypervisors.added_to(cloud, snapshot, changed_at)


def _distinct(records: Iterable[Shared | None]) -> tuple[Shared, ...]:
    by_id = {record.id: record for record in records if record}
    return tuple(by_id[key] for key in sorted(by_id))


def _require_admin(compute: Api) -> None:
    # Nova shows other projects' server groups only in an admin context, whatever its policy grants, and otherwise
    # silently gives a shorter list. Sorting by host has the same condition, and fails aloud.
    # The filter matches nothing, because Nova crashes when that sort meets a server with no host.
    try:
        compute.get("/servers", params={"sort_key": "host", "reservation_id": "none"})
    except ApiError as error:
        if error.status != 403:
            raise
        problem = "These credentials cannot see the whole cloud: Nova does not treat them as an administrator's"
        raise ApiError(f"{problem} (HTTP 403). {NEEDS_ADMIN}", 403) from None


def _unknown_to_nova(providers: Providers, nodes: Mapping[str, list[Json]]) -> dict[str, list[str]]:
    """The consumers of memory on each provider that is no hypervisor: below 2.69, the only trace of a down cell."""
    orphans = providers.all_roots() - {node["id"] for each in nodes.values() for node in each}
    found = {
        providers.names[root]: sorted(consumer for consumer, held in allocations.items() if "MEMORY_MB" in held)
        for root, allocations in read_each(providers.allocations, sorted(orphans)).items()
    }
    return {name: consumers for name, consumers in found.items() if consumers}


def _short_of_servers(
    usage: Usage, nodes: Mapping[str, list[Json]], root_of: Mapping[str, str], population: Counter[str]
) -> list[list[str]]:
    """The unknown consumers on each host that says it runs more servers than were listed, the worst host first."""
    short = (root for name, root in root_of.items() if (nodes[name][0]["running_vms"] or 0) > population[name])
    return sorted(filter(None, map(usage.strangers.get, short)), key=len, reverse=True)


def _read_aggregates(compute: Api) -> list[Aggregate]:
    return [
        Aggregate(
            name=record["name"],
            hosts=tuple(sorted(record["hosts"] or ())),
            metadata={key: value for key, value in sorted((record["metadata"] or {}).items()) if value is not None},
        )
        for record in sorted(compute.get("/os-aggregates")["aggregates"], key=lambda each: (each["name"], each["id"]))
    ]


def _read_project_names(cloud: Cloud, wanted: set[str], warn: Warn) -> dict[str, str]:
    if not wanted:
        return {}
    try:
        return projects.read_names(cloud.find_keystone(), wanted)
    except CloudError as error:
        warn(f"Project names are not known, so a policy must give projects by id. {error}")
        return {}


def _read_groups(compute: Api) -> list[ServerGroup]:
    groups = [
        ServerGroup(
            id=record["id"],
            name=record["name"] or "",
            policy=record["policy"],
            members=tuple(sorted(record["members"])),
            max_server_per_host=int(record["rules"].get("max_server_per_host", 1)),
        )
        for record in compute.pages("/os-server-groups", "server_groups", params={"all_projects": 1})
        if record["policy"]  # early releases allowed a group without one, which binds nobody
    ]
    return sorted(groups, key=lambda group: (group.name, group.id))
