"""Reading a whole cloud into a snapshot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from .._model.errors import CloudError, abridge
from .._model.snapshot import Host, Server, ServerGroup, Snapshot
from .connection import Api, ApiError, Cloud
from .failures import NEEDS_ADMIN
from .paging import Json

_HOST = "OS-EXT-SRV-ATTR:host"
_SHOWS_DOWN_CELLS = "2.69"


class _UnusableHost(Exception):
    """Servers cannot be planned onto or off this host. The message completes 'because ...'."""


def gather(cloud: Cloud, warn: Callable[[str], None] = lambda message: None) -> Snapshot:
    """`warn` is told of hosts that are left out, along with their servers."""
    taken_at = datetime.now(UTC).replace(microsecond=0)
    _require_admin(cloud.compute)
    try:
        services = _read_services(cloud.compute)
        servers = _read_servers(cloud.compute)
        hosts = _read_hosts(cloud, services, servers, warn)
        groups = _read_groups(cloud.compute)
    except KeyError as error:
        raise CloudError(f"The cloud's answer lacks {error}, so the facts would be incomplete. {NEEDS_ADMIN}") from None
    return Snapshot(
        taken_at=taken_at,
        cloud=cloud.identity(),
        hosts=tuple(hosts),
        servers=tuple(server for host in hosts for server in servers.get(host.name, ())),
        server_groups=tuple(groups),
    )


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


def _read_services(compute: Api) -> dict[str, Json]:
    version = _SHOWS_DOWN_CELLS if compute.supports(_SHOWS_DOWN_CELLS) else None
    services = compute.get("/os-services", params={"binary": "nova-compute"}, version=version)["services"]
    if silent := [service["host"] for service in services if service["status"] == "UNKNOWN"]:
        raise CloudError(f"Nova cannot reach the cell of {abridge(silent)}. Run again when the cell is back.")
    return {service["host"]: service for service in services}


def _read_servers(compute: Api) -> dict[str, list[Server]]:
    """The servers on each host. Shelved ones and failed builds are on none."""
    by_host = defaultdict(list)
    for record in compute.pages("/servers/detail", "servers", params={"all_tenants": 1}):
        if record[_HOST]:
            by_host[record[_HOST]].append(_server(record))
    return {host: sorted(servers, key=lambda server: (server.name, server.id)) for host, servers in by_host.items()}


def _server(record: Json) -> Server:
    return Server(
        id=record["id"],
        name=record["name"] or "",
        host=record[_HOST],
        vcpus=record["flavor"]["vcpus"],
        memory_mb=record["flavor"]["ram"],
        status=record["status"],
        locked=record["locked"],
        task_state=record["OS-EXT-STS:task_state"],
        project_id=record["tenant_id"],
    )


def _read_hosts(
    cloud: Cloud, services: dict[str, Json], servers: dict[str, list[Server]], warn: Callable[[str], None]
) -> list[Host]:
    nodes = defaultdict(list)
    for node in cloud.compute.pages("/os-hypervisors/detail", "hypervisors"):
        nodes[node["service"]["host"]].append(node)
    hosts, left_out = [], defaultdict(list)
    for name in sorted({*services, *servers}):
        try:
            hosts.append(_host(cloud.placement, services.get(name), nodes[name], servers.get(name, ())))
        except _UnusableHost as reason:
            left_out[str(reason)].append(name)
    notes = [
        f"Left out {abridge(names)}, with {sum(len(servers.get(name, ())) for name in names)} server(s), because {why}."
        for why, names in left_out.items()
    ]
    if not hosts:
        raise CloudError(" ".join(["The cloud has no host to plan for.", *notes, "Check cloud and region_name."]))
    for note in notes:
        warn(note)
    return hosts


def _host(placement: Api, service: Json | None, nodes: Sequence[Json], servers: Sequence[Server]) -> Host:
    if any(node["hypervisor_type"] == "ironic" for node in nodes):
        raise _UnusableHost("bare metal cannot be live-migrated")
    if service is None or len(nodes) != 1:
        raise _UnusableHost("Nova does not list exactly one compute service and one hypervisor there")
    inventories, usages = _read_provider(placement, nodes[0]["id"])
    cpu, memory = inventories["VCPU"], inventories["MEMORY_MB"]
    return Host(
        name=service["host"],
        vcpus=cpu["total"],
        memory_mb=memory["total"],
        cpu_allocation_ratio=cpu["allocation_ratio"],
        ram_allocation_ratio=memory["allocation_ratio"],
        reserved_vcpus=cpu["reserved"],
        reserved_memory_mb=memory["reserved"],
        unlisted_vcpus=_beyond(usages.get("VCPU", 0), (server.vcpus for server in servers)),
        unlisted_memory_mb=_beyond(usages.get("MEMORY_MB", 0), (server.memory_mb for server in servers)),
        zone=service["zone"],
        enabled=service["status"] == "enabled",
        up=service["state"] == "up" and not service["forced_down"],
        hypervisor_hostname=nodes[0]["hypervisor_hostname"],
        provider_id=nodes[0]["id"],
    )


def _read_provider(placement: Api, provider_id: str) -> tuple[Json, Json]:
    try:
        inventories = placement.get(f"/resource_providers/{provider_id}/inventories")["inventories"]
    except ApiError as error:
        if error.status != 404:
            raise
        raise _UnusableHost("Placement has no resource provider there") from None
    for resource in ("VCPU", "MEMORY_MB"):
        if resource not in inventories:
            raise _UnusableHost(f"Placement has no {resource} inventory there")
    return inventories, placement.get(f"/resource_providers/{provider_id}/usages")["usages"]


def _beyond(used: int, listed: Iterable[int]) -> int:
    return max(0, used - sum(listed))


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
