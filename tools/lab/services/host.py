"""One compute host with real guests: libvirtd and nova-compute, in user, mount and UTS namespaces of their own.

A daemon that ends is started again, unless the host's folder has a file named `hold`.
"""

import contextlib
import ctypes
import os
import socket
import subprocess
import time
from pathlib import Path

from .. import processes
from ..guest_configuration import PROGRAMS
from ..settings import State

PR_SET_CHILD_SUBREAPER = 36
# Not being root puts libvirtd in session mode: it makes no cgroups, and writes nothing under /etc, /run or /var.
AS_NOBODY = ("unshare", "--map-user=65534", "--map-group=65534")


def run(state: State, host: str) -> None:
    home = state.folder / host
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # QEMU detaches, and must stay among our descendants
    socket.sethostname(f"{host}.lab.test")  # libvirt will not migrate to its own name
    _cover(state.folder / "instances", home / "instances")  # one path on every host, and yet no shared storage
    _cover(Path("/dev/kvm"), Path("/dev/null"))  # or libvirt would probe it
    _cover(Path("/etc/hosts"), state.folder / "hosts")
    _cover(Path("/etc/nsswitch.conf"), state.folder / "nsswitch.conf")
    _cover(Path("/sys/devices/system/node"), home / "numa")
    os.environ.update(
        HOME=str(home),
        PATH=f"{state.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        XDG_CACHE_HOME=str(home / "cache"),
        XDG_CONFIG_HOME=str(home),
        XDG_RUNTIME_DIR=str(home / "run"),
    )
    libvirtd = [*AS_NOBODY, str(PROGRAMS["libvirtd"])]
    _keep_running(home, {"libvirtd": libvirtd, "compute": processes.command(state.folder, "compute", host)})


def _cover(path: Path, cover: Path) -> None:
    if path.exists():
        subprocess.run(["mount", "--bind", cover, path], check=True)


def _keep_running(home: Path, commands: dict[str, list[str]]) -> None:
    daemons: dict[str, subprocess.Popen[bytes]] = {}
    while True:
        for name, command in commands.items():
            if name not in daemons and not (home / "hold").exists():
                with (home / f"{name}.log").open("a") as log:
                    daemons[name] = subprocess.Popen(command, stdout=log, stderr=log)
                (home / f"{name}.pid").write_text(str(daemons[name].pid))
        time.sleep(0.2)
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG)[0]:  # a daemon, or a QEMU that was left to us
                daemons = {name: daemon for name, daemon in daemons.items() if daemon.pid != ended}
