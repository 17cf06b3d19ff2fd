"""Starting, finding and stopping the service processes of one lab."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

import psutil

from . import virtualenv
from .settings import PROJECT_ROOT
from .waiting import wait_for

ENTRY_POINT = "tools.lab.services"


def command(folder: Path, service: str, detail: str = "") -> list[str]:
    """`detail` is the descriptor on which an API listens, or the name of a host or a cell."""
    return [str(virtualenv.PYTHON), "-m", ENTRY_POINT, service, str(folder), detail]


def serve(folder: Path, service: str, listener: socket.socket) -> None:
    """Start a service on a socket that is already listening, so that early requests simply wait."""
    launch(folder, service, command(folder, service, str(listener.fileno())), [listener.fileno()])


def launch(folder: Path, name: str, arguments: Sequence[str], descriptors: Sequence[int] = ()) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
    environment.update(PYTHONPATH=str(PROJECT_ROOT), no_proxy="*")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every service and fork would compile its libraries anew
    with (folder / f"{name}.log").open("w") as log:
        process = psutil.Popen(
            arguments,
            cwd=folder,
            env=environment,
            pass_fds=descriptors,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    (folder / f"{name}.pid").write_text(str(process.pid))


def running(folder: Path) -> dict[str, psutil.Process]:
    """Each live process by its name. An id that now belongs to another program does not count."""
    alive = {}
    for pid_file in folder.glob("*.pid"):
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(pid_file.read_text()))
            if {ENTRY_POINT, str(folder)} <= set(process.cmdline()):
                alive[pid_file.stem] = process
    return alive


def ended(folder: Path) -> list[str]:
    """The names of the processes that were started and are gone."""
    return sorted({pid_file.stem for pid_file in folder.glob("*.pid")} - set(running(folder)))


def stop(folder: Path) -> None:
    for process in running(folder).values():
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()  # or a host would start its daemons again
            for member in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()  # nothing in a lab is worth a clean shutdown
    wait_for(lambda: not running(folder), "the services to stop")
