"""Bringing a lab up, from an empty folder to a cloud that can boot servers."""

import contextlib
import secrets
import shutil
import socket
from pathlib import Path

from . import configuration, processes, virtualenv
from .client import Client, log_in
from .settings import RECORD_NAME, REGION, LabError, Settings, State

IMAGE_ID = "1ab00000-0000-4000-8000-000000000001"
SERVICE_TYPES = {"placement": "placement", "glance": "image", "neutron": "network", "nova": "compute"}


def start(folder: Path, settings: Settings) -> State:
    configuration.check_overrides(settings)
    _make_empty(folder)
    try:
        state = _launch(folder, settings)
        _fill_catalog(state)
        upload_image(Client(state, "glance", log_in(state)), id=IMAGE_ID)
        _check_hosts(state)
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


def _launch(folder: Path, settings: Settings) -> State:
    virtualenv.ensure_installed()
    with contextlib.ExitStack() as stack:
        listeners = {
            service: stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=256))
            for service in processes.SERVICES
        }
        ports = {service: listener.getsockname()[1] for service, listener in listeners.items()}
        state = State(folder, settings, ports, password=secrets.token_hex(12))
        state.save()
        configuration.write_files(state)
        for service, listener in listeners.items():
            processes.launch(folder, service, listener)
    return state


def _fill_catalog(state: State) -> None:
    keystone = Client(state, "keystone", log_in(state))
    for service, service_type in SERVICE_TYPES.items():
        service_id = keystone.post("/services", {"service": {"name": service, "type": service_type}})["service"]["id"]
        # Two spellings of loopback, since real clouds have another URL for each interface.
        for interface, host in (("public", "127.0.0.1"), ("internal", "localhost")):
            endpoint = {"service_id": service_id, "interface": interface, "url": state.url(service, host)}
            keystone.post("/endpoints", {"endpoint": {**endpoint, "region_id": REGION}})


def upload_image(glance: Client, **properties: str) -> str:
    defaults = {"name": "lab", "disk_format": "raw", "container_format": "bare", "visibility": "public"}
    image_id = str(glance.post("/v2/images", defaults | properties)["id"])
    glance.upload(f"/v2/images/{image_id}/file", bytes(1024))
    return image_id


def _check_hosts(state: State) -> None:
    token = log_in(state)
    Client(state, "nova", token).get("/os-services")  # answered once every compute has started
    registered = len(Client(state, "placement", token).get("/resource_providers")["resource_providers"])
    if registered != state.settings.hosts:
        raise LabError(f"Only {registered} of {state.settings.hosts} hosts registered with Placement.")
