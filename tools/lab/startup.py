"""Bringing a lab up, from an empty folder to a cloud that can boot servers."""

import contextlib
import secrets
import shutil
import socket
from pathlib import Path

from . import configuration, guest_configuration, processes, virtualenv
from .admin import Admin
from .client import Client, log_in
from .settings import FIRST_CELL, RECORD_NAME, REGION, SERVICE_USER, LabError, Settings, State
from .waiting import wait_for

IMAGE_ID = "1ab00000-0000-4000-8000-000000000001"
SERVICE_TYPES = {
    "placement": "placement",
    "glance": "image",
    "neutron": "network",
    "nova": "compute",
    "cinder": "block-storage",
}
WEB_PORTS = ("haproxy", "uwsgi")
BROKER_PORTS = ("amqp", "epmd", "erlang")
GUEST_PORTS = WEB_PORTS + BROKER_PORTS
IN_NAMESPACES = ("unshare", "--map-root-user", "--mount", "--uts", "--propagation=private")


def start(folder: Path, settings: Settings) -> State:
    configuration.check_overrides(settings)
    if settings.guests:
        guest_configuration.check_machine(folder)
    _make_empty(folder)
    try:
        virtualenv.ensure_installed(settings)
        with contextlib.ExitStack() as stack:
            state = _launch(folder, settings, stack)
        upload_image(Client(state, "glance", log_in(state)), id=IMAGE_ID)
        _await_hosts(state)
    except BaseException as error:
        processes.stop(folder)
        if isinstance(error, LabError):
            raise LabError(f"The lab did not start; see the logs in {folder}. {error}") from error
        raise
    return state


def _make_empty(folder: Path) -> None:
    if processes.running(folder):
        raise LabError(f"A lab is already running in {folder}. Stop it with 'down', or choose another --state.")
    if (folder / RECORD_NAME).exists():
        shutil.rmtree(folder)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise LabError(f"{folder} holds something other than a lab. Choose another --state.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _launch(folder: Path, settings: Settings, stack: contextlib.ExitStack) -> State:
    """Returns when Nova's API answers, and all else has been started."""
    names = [*settings.apis, *(GUEST_PORTS if settings.guests else ())]
    listeners = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=256)) for name in names}
    ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
    state = State(folder, settings, ports, password=secrets.token_hex(12))
    state.save()
    configuration.write_files(state)
    for service in settings.apis:
        with listeners[service]:  # once the service alone has it, its end refuses those who wait
            processes.serve(folder, service, listeners[service])
    if settings.guests:
        for name in BROKER_PORTS:
            listeners[name].close()  # Erlang cannot be handed a socket
        processes.launch(folder, "broker", processes.command(folder, "broker"))
    _fill_catalog(state)
    if settings.neutron_and_cinder:
        for role in ("admin", "service"):
            Admin(state).grant(SERVICE_USER, role, "admin")
    Client(state, "nova", log_in(state)).get("/os-services")  # answered once the stand-in's computes have started
    if settings.guests:
        _launch_around_nova(state, [listeners[name].fileno() for name in WEB_PORTS])
    return state


def _launch_around_nova(state: State, web_descriptors: list[int]) -> None:
    """What needs Nova's databases, and so starts after it."""
    folder = state.folder
    web = processes.command(folder, "web", ",".join(map(str, web_descriptors)))
    processes.launch(folder, "web", web, web_descriptors)
    for cell in state.settings.cells.keys() - {FIRST_CELL}:
        processes.launch(folder, cell, processes.command(folder, "conductor", cell))
    for host in state.settings.host_names:
        processes.launch(folder, host, [*IN_NAMESPACES, *processes.command(folder, "host", host)])


def _fill_catalog(state: State) -> None:
    keystone = Client(state, "keystone", log_in(state))
    for service in filter(SERVICE_TYPES.get, state.settings.apis):
        entry = {"name": service, "type": SERVICE_TYPES[service]}
        service_id = keystone.post("/services", {"service": entry})["service"]["id"]
        # Two spellings of loopback, since real clouds have another URL for each interface.
        for interface, host in (("public", "127.0.0.1"), ("internal", "localhost")):
            endpoint = {"service_id": service_id, "interface": interface, "url": state.catalog_url(service, host)}
            keystone.post("/endpoints", {"endpoint": {**endpoint, "region_id": REGION}})


def upload_image(glance: Client, **properties: str) -> str:
    defaults = {"name": "lab", "disk_format": "raw", "container_format": "bare", "visibility": "public"}
    image_id = str(glance.post("/v2/images", defaults | properties)["id"])
    glance.upload(f"/v2/images/{image_id}/file", glance.state.image_file.read_bytes())
    return image_id


def _await_hosts(state: State) -> None:
    token = log_in(state)
    nova, placement = Client(state, "nova", token), Client(state, "placement", token)

    def are_ready() -> bool:
        if ended := processes.ended(state.folder):
            raise LabError(f"These have ended: {', '.join(ended)}.")
        stocked = placement.get("/resource_providers", resources="VCPU:1")["resource_providers"]
        return len(stocked) == len(nova.list_all("/os-hypervisors", "hypervisors")) == state.settings.hosts

    wait_for(are_ready, "the hosts to register", timeout=600)
