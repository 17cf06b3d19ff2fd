"""Starting, finding and stopping the service processes of one lab."""

import contextlib
import os
import signal
import socket
import subprocess
from pathlib import Path

import psutil

from . import virtualenv
from .settings import PROJECT_ROOT
from .waiting import wait_for

SERVICES = ("keystone", "placement", "glance", "neutron", "nova")
ENTRY_POINT = "tests.lab.services"


def launch(folder: Path, service: str, listener: socket.socket) -> None:
    """Start a service on a socket that is already listening, so that early requests simply wait."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
    environment.update(PYTHONPATH=str(PROJECT_ROOT), no_proxy="*")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every service and fork would compile its libraries anew
    with (folder / f"{service}.log").open("w") as log:
        process = psutil.Popen(
            [str(virtualenv.PYTHON), "-m", ENTRY_POINT, service, str(folder), str(listener.fileno())],
            cwd=folder,
            env=environment,
            pass_fds=[listener.fileno()],
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    (folder / f"{service}.pid").write_text(str(process.pid))


def running(folder: Path) -> dict[str, int]:
    """The process id of each live service. An id that now belongs to another program does not count."""
    alive = {}
    for service in SERVICES:
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
            pid = int((folder / f"{service}.pid").read_text())
            if psutil.Process(pid).cmdline()[2:5] == [ENTRY_POINT, service, str(folder)]:
                alive[service] = pid
    return alive


def stop(folder: Path) -> None:
    for pid in running(folder).values():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)  # nothing in a lab is worth a clean shutdown
    wait_for(lambda: not running(folder), "the services to stop")
