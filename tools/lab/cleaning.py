"""Taking a lab back to empty, whatever a test left in it."""

import contextlib

from . import ports, providers, volumes
from .admin import TASK_STATE, Admin
from .guests import Guests
from .settings import LabError
from .startup import IMAGE_ID
from .waiting import wait_for


def reset(admin: Admin) -> None:
    _restore_hosts(admin)  # first: a host that is down would never delete its guests
    wait_for(lambda: not _abort_migrations(admin), "migrations to end")
    _delete_servers(admin)
    if admin.state.settings.neutron_and_cinder:
        ports.delete_all(admin)
        volumes.delete_all(admin)
    _delete_groups(admin)
    _delete_aggregates(admin)
    _delete_leaked_allocations(admin)
    _delete_pools(admin)
    if admin.state.settings.guests:
        Guests(admin.state).remove_all()
    else:
        providers.refit(admin, {})  # only now: Placement keeps a class that is in use
    _delete_custom_names(admin)
    _delete_flavors_and_images(admin)


def _restore_hosts(admin: Admin) -> None:
    for host, service in admin.compute_services().items():
        # In this order: enabling a host that is down leaves its COMPUTE_STATUS_DISABLED trait behind.
        if service["forced_down"]:
            admin.update_service(host, forced_down=False)
        if service["status"] != "enabled":
            admin.update_service(host, status="enabled")


def _abort_migrations(admin: Admin) -> bool:
    """Return whether any server was still migrating."""
    migrating = [
        each["id"] for each in admin.servers() if each[TASK_STATE] == "migrating" and each["status"] != "ERROR"
    ]
    for server_id in migrating:
        for migration in admin.nova.get(f"/servers/{server_id}/migrations")["migrations"]:
            with contextlib.suppress(LabError):  # too early or too late to abort; the next round tells
                admin.nova.delete(f"/servers/{server_id}/migrations/{migration['id']}")
    return bool(migrating)


def _delete_servers(admin: Admin) -> None:
    def are_gone() -> bool:
        servers = admin.servers()
        for server in servers:
            # One in ERROR may be a deletion that failed, which stays in its task state until it is asked again.
            if server[TASK_STATE] != "deleting" or server["status"] == "ERROR":
                with contextlib.suppress(LabError):  # the test's own deletion may just have ended
                    admin.nova.delete(f"/servers/{server['id']}")
        return not servers

    wait_for(are_gone, "servers to be deleted")


def _delete_groups(admin: Admin) -> None:
    while groups := admin.nova.get("/os-server-groups", all_projects=1)["server_groups"]:
        for group in groups:
            admin.nova.delete(f"/os-server-groups/{group['id']}")


def _delete_aggregates(admin: Admin) -> None:
    for aggregate in admin.nova.get("/os-aggregates")["aggregates"]:
        for host in aggregate["hosts"]:
            admin.nova.post(f"/os-aggregates/{aggregate['id']}/action", {"remove_host": {"host": host}})
        admin.nova.delete(f"/os-aggregates/{aggregate['id']}")


def _delete_leaked_allocations(admin: Admin) -> None:
    for provider in admin.placement.get("/resource_providers")["resource_providers"]:
        for consumer in admin.placement.get(f"/resource_providers/{provider['uuid']}/allocations")["allocations"]:
            with contextlib.suppress(LabError):  # Nova frees a deleted server's allocation a moment after it vanishes
                admin.placement.delete(f"/allocations/{consumer}")


def _delete_pools(admin: Admin) -> None:
    for pool in admin.placement.get("/resource_providers", required=providers.SHARING_TRAIT)["resource_providers"]:
        admin.placement.delete(f"/resource_providers/{pool['uuid']}")


def _delete_custom_names(admin: Admin) -> None:
    traits = admin.placement.get("/traits", name="startswith:CUSTOM_", associated="false")["traits"]
    for trait in traits:
        admin.placement.delete(f"/traits/{trait}")
    for name in (each["name"] for each in admin.placement.get("/resource_classes")["resource_classes"]):
        if name.startswith("CUSTOM_"):
            with contextlib.suppress(LabError):  # in an inventory that a test wrote to Placement itself
                admin.placement.delete(f"/resource_classes/{name}")


def _delete_flavors_and_images(admin: Admin) -> None:
    for flavor in admin.nova.list_all("/flavors", "flavors"):
        admin.nova.delete(f"/flavors/{flavor['id']}")
    for image in admin.glance.get("/v2/images", limit=1000)["images"]:
        if image["id"] != IMAGE_ID:
            admin.glance.delete(f"/v2/images/{image['id']}")
