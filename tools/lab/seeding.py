"""Building a described cloud through Nova's API."""

from collections.abc import Mapping, Sequence

from . import ports, volumes
from .admin import HOST, TASK_STATE, Admin
from .client import Json
from .description import Group, Server
from .failures import migration_metadata
from .settings import LabError
from .startup import IMAGE_ID, upload_image
from .waiting import wait_for

ACTION_FOR_STATUS: dict[str, Json] = {
    "PAUSED": {"pause": None},
    "SHUTOFF": {"os-stop": None},
    "SUSPENDED": {"suspend": None},
    "SHELVED_OFFLOADED": {"shelve": None},
    "ERROR": {"os-resetState": {"state": "error"}},
}


def create_aggregate(admin: Admin, name: str, hosts: Sequence[str], metadata: Mapping[str, str]) -> str:
    """Return its uuid."""
    aggregate = admin.nova.post("/os-aggregates", {"aggregate": {"name": name}})["aggregate"]
    action = f"/os-aggregates/{aggregate['id']}/action"
    if metadata:
        admin.nova.post(action, {"set_metadata": {"metadata": metadata}})
    for host in hosts:
        admin.nova.post(action, {"add_host": {"host": host}})
    return str(aggregate["uuid"])


def create_servers(admin: Admin, servers: Sequence[Server], groups: Sequence[Group]) -> dict[str, str]:
    """Return each server's id by its name."""
    _check(admin, servers, groups)
    group_ids = {group.name: _create_group(admin, group) for group in groups}
    _create_flavors(admin, servers)
    ids: list[str] = []
    id_by_name: dict[str, str] = {}  # names may repeat
    for server in servers:
        ids.append(_boot(admin, server, group_ids, id_by_name))
        id_by_name[server.name] = ids[-1]
        if server.group:  # the scheduler must see where each member landed before it places the next
            _await_status(admin, server, ids[-1], "ACTIVE")
    for server, server_id in zip(servers, ids, strict=True):
        _finish(admin, server, server_id)
    return id_by_name


def _check(admin: Admin, servers: Sequence[Server], groups: Sequence[Group]) -> None:
    for server in servers:
        if server.status not in ("ACTIVE", *ACTION_FOR_STATUS):
            raise LabError(f"{server.name}: status must be ACTIVE or one of {', '.join(ACTION_FOR_STATUS)}.")
        if server.group and server.group not in [group.name for group in groups]:
            raise LabError(f"{server.name}: add Group('{server.group}') to groups.")
        if (server.ports or server.volumes) and not admin.state.settings.neutron_and_cinder:
            raise LabError(f"{server.name}: ports and volumes need a lab with Settings(neutron_and_cinder=True).")


def _create_group(admin: Admin, group: Group) -> str:
    body: Json = {"name": group.name, "policy": group.policy}
    if group.max_server_per_host:
        body["rules"] = {"max_server_per_host": group.max_server_per_host}
    return str(admin.nova_in(group.project).post("/os-server-groups", {"server_group": body})["server_group"]["id"])


def _create_flavors(admin: Admin, servers: Sequence[Server]) -> None:
    existing = {flavor["id"] for flavor in admin.nova.list_all("/flavors", "flavors")}
    for name, server in {server.flavor_name: server for server in servers}.items():
        if name not in existing:
            disks = {"disk": server.disk_gb, "OS-FLV-EXT-DATA:ephemeral": server.ephemeral_gb, "swap": server.swap_mb}
            flavor = {"id": name, "name": name, "vcpus": server.vcpus, "ram": server.memory_mb, **disks}
            admin.nova.post("/flavors", {"flavor": flavor})
            if server.extra_specs:
                admin.nova.post(f"/flavors/{name}/os-extra_specs", {"extra_specs": server.extra_specs})


def _boot(admin: Admin, server: Server, group_ids: Mapping[str, str], server_ids: Mapping[str, str]) -> str:
    body: Json = {
        "name": server.name,
        "flavorRef": server.flavor_name,
        **volumes.for_boot(admin, server, upload_image(admin.glance, **server.image) if server.image else IMAGE_ID),
        **ports.for_boot(admin, server),
        "metadata": {**server.metadata, **migration_metadata(server.migration_seconds, server.migration_fails)},
    }
    if server.forced:
        body["availability_zone"] = f"{server.zone or ''}:{server.host}"
    else:
        body |= {"host": server.host} | ({"availability_zone": server.zone} if server.zone else {})
    hints = {
        key: value if isinstance(value, str) else [server_ids[name] for name in value]
        for key, value in server.hints.items()
    }
    if server.group:
        hints["group"] = group_ids[server.group]
    request = {"server": body, "os:scheduler_hints": hints}
    return str(admin.nova_in(server.project).post("/servers", request)["server"]["id"])


def _finish(admin: Admin, server: Server, server_id: str) -> None:
    _await_status(admin, server, server_id, "ACTIVE")
    ports.add_passed_through(admin, server, server_id)
    if server.forced and not server.zone:  # Nova pins a forced server to its host's zone
        admin.nova.at("compute 2.104").put(f"/servers/{server_id}", {"server": {"pinned_availability_zone": None}})
    if server.status != "ACTIVE":
        admin.nova.post(f"/servers/{server_id}/action", ACTION_FOR_STATUS[server.status])
        _await_status(admin, server, server_id, server.status)
    if server.locked:
        admin.nova.post(f"/servers/{server_id}/action", {"lock": None})


def _await_status(admin: Admin, server: Server, server_id: str, status: str) -> None:
    def reached() -> bool:
        found = admin.nova.get(f"/servers/{server_id}")["server"]
        if found["status"] == "ERROR" != status:
            fault = found.get("fault", {}).get("message", "no reason given")
            raise LabError(f"{server.name} did not become {status} on {server.host}: {fault}")
        on_its_host = found[HOST] == (None if status == "SHELVED_OFFLOADED" else server.host)
        return bool(found["status"] == status and not found[TASK_STATE] and on_its_host)

    wait_for(reached, f"{server.name} to become {status}")
