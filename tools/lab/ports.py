"""Giving described servers their networks and ports, through the real Neutron."""

from collections.abc import Sequence

from .admin import Admin
from .client import Client, Json, log_in
from .description import Network, Server
from .settings import SERVICE_USER, LabError
from .waiting import wait_for

SEGMENT_AGGREGATE = "Neutron segment id "


def for_boot(admin: Admin, server: Server) -> Json:
    """The server's ordinary ports, as part of the request that boots it."""
    networks = [{"uuid": _network_id(admin, port.network)} for port in server.ports if port.vnic_type == "normal"]
    if server.ports and not networks:
        raise LabError(f"{server.name}: add a Port(), or Nova will not take note of the others.")
    return {"networks": networks or "none"}


def add_passed_through(admin: Admin, server: Server, server_id: str) -> None:
    """Nova would boot these only on a host with PCI devices, so it hears of them afterwards."""
    if not (passed_through := [port for port in server.ports if port.vnic_type != "normal"]):
        return
    token = log_in(admin.state, username=SERVICE_USER)  # only a service may set a profile, or send an event
    for port in passed_through:
        fields = {
            "network_id": _network_id(admin, port.network),
            "project_id": admin.identity_id("project", server.project),
            "device_id": server_id,
            "device_owner": f"compute:{server.zone or 'nova'}",
            "binding:vnic_type": port.vnic_type,
            "binding:host_id": server.host,
            "binding:profile": {"physical_network": None},  # Neutron cannot bind direct-physical without one
        }
        port_id = _create(Client(admin.state, "neutron", token), "port", fields)
        event = {"name": "network-changed", "server_uuid": server_id, "tag": port_id}
        Client(admin.state, "nova", token).post("/os-server-external-events", {"events": [event]})

    def nova_shows_all() -> bool:
        addresses = admin.nova.get(f"/servers/{server_id}")["server"]["addresses"]
        return sum(map(len, addresses.values())) == len(server.ports)

    wait_for(nova_shows_all, f"Nova to show the ports of {server.name}")


def delete_all(admin: Admin) -> None:
    for kind in ("ports", "networks"):
        while found := admin.neutron.get(f"/v2.0/{kind}")[kind]:
            for each in found:
                admin.neutron.delete(f"/v2.0/{kind}/{each['id']}")

    def mirrors_are_gone() -> bool:
        providers = admin.placement.get("/resource_providers")["resource_providers"]
        return not any(each["name"].startswith(SEGMENT_AGGREGATE) for each in providers)

    wait_for(mirrors_are_gone, "Neutron to remove its segments from Nova and Placement")


def _network_id(admin: Admin, network: Network) -> str:
    if found := admin.neutron.get("/v2.0/networks", name=network.name)["networks"]:
        return str(found[0]["id"])
    network_id = _create(admin.neutron, "network", {"name": network.name, "shared": True})
    subnet = {"network_id": network_id, "ip_version": 4, "enable_dhcp": False}
    if not network.segments:
        _create(admin.neutron, "subnet", subnet | {"cidr": "10.0.0.0/24"})
        return network_id
    (everywhere,) = admin.neutron.get("/v2.0/segments", network_id=network_id)["segments"]
    admin.neutron.delete(f"/v2.0/segments/{everywhere['id']}")
    for number, hosts in enumerate(network.segments):
        wiring = {"network_type": "flat", "physical_network": " ".join([network.name, *hosts])}
        segment_id = _create(admin.neutron, "segment", {"network_id": network_id, **wiring})
        _create(admin.neutron, "subnet", subnet | {"cidr": f"10.0.{number}.0/24", "segment_id": segment_id})
        _await_mirror(admin, segment_id, hosts)
    return network_id


def _await_mirror(admin: Admin, segment_id: str, hosts: Sequence[str]) -> None:
    """Neutron gives a segment's provider its inventory last, when the aggregate has its hosts."""

    def is_mirrored() -> bool:
        providers = admin.placement.get("/resource_providers", uuid=segment_id)["resource_providers"]
        return bool(providers and admin.placement.get(f"/resource_providers/{segment_id}/inventories")["inventories"])

    wait_for(is_mirrored, f"Neutron to tell Nova and Placement of the segment on {', '.join(hosts)}")


def _create(neutron: Client, kind: str, fields: Json) -> str:
    return str(neutron.post(f"/v2.0/{kind}s", {kind: fields})[kind]["id"])
