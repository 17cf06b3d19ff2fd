"""The truth about real guests, from libvirt and from each guest's own console, and the means to break them."""

import contextlib
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tools.programs import ProgramError, run

from . import processes
from .settings import LabError, State
from .waiting import wait_for

Mode = Literal["idle", "memory", "cpu", "disk"]  # guest.s says what each does


@dataclass(frozen=True)
class Heartbeat:
    """A line that a guest prints once a second."""

    boot_mark: int  # drawn at power-on
    count: int
    disk_mark: int  # the boot mark, as written to the disk at power-on and read back now
    bad_pages: int  # pages that did not hold what was last written to them; looked at only in the mode `memory`


class Guests:
    """Nothing here asks Nova. A guest is named by its server's id, which is also its domain's UUID."""

    def __init__(self, state: State) -> None:
        self._state = state

    def virsh(self, host: str, *words: str) -> str:
        try:
            return run("virsh", "--quiet", "--connect", self._state.libvirt_uri(host), *words)
        except ProgramError as error:
            raise LabError(str(error)) from None

    def domains(self, host: str) -> dict[str, str]:
        """The state of each guest that the host's libvirt knows, such as `running`, `paused` or `shut off`."""
        states = dict(re.findall(r"(instance-\w+) +(.+?) *$", self.virsh(host, "list", "--all"), re.MULTILINE))
        ids = re.findall(r"(\S+) +(instance-\w+)", self.virsh(host, "list", "--all", "--uuid", "--name"))
        return {guest: states[name] for guest, name in ids if name in states}

    def states(self, guest: str) -> dict[str, str]:
        """The guest's state on each host that knows it."""
        return {host: found[guest] for host in self._unheld_hosts() if guest in (found := self.domains(host))}

    def heartbeats(self, guest: str, host: str) -> list[Heartbeat]:
        """What the guest has printed since it came to this host."""
        console = self._state.folder / host / "instances" / guest / "console.log"
        lines = re.findall(r"^((?:[0-9a-f]{8} ){4})\n", console.read_text(), re.MULTILINE) if console.exists() else []
        return [Heartbeat(*(int(word, 16) for word in line.split())) for line in lines]

    def next_heartbeat(self, guest: str, host: str) -> Heartbeat:
        """One that is printed after this call, which shows that the guest runs there."""
        known = len(self.heartbeats(guest, host))
        return wait_for(lambda: self.heartbeats(guest, host)[known:], f"a heartbeat of {guest} on {host}", 60)[-1]

    def mark_on_disk(self, guest: str, host: str) -> int:
        """The boot mark that a stopped guest has left in its second sector."""
        disk = self._state.folder / host / "instances" / guest / "disk"
        # Its backing file is named by a path that leads to it only on the host.
        overlay = json.dumps({"driver": "qcow2", "backing": None, "file": {"filename": str(disk)}})
        with tempfile.NamedTemporaryFile() as sectors:
            run("qemu-img", "dd", "count=2", f"if=json:{overlay}", f"of={sectors.name}")
            return int.from_bytes(Path(sectors.name).read_bytes()[512:516], "little")

    def set_mode(self, guest: str, host: str, mode: Mode) -> None:
        self.virsh(host, "send-key", guest, f"KEY_{mode[0].upper()}")

    def set_speed(self, guest: str, host: str, mib_per_second: int) -> None:
        """Of its migrations from this host, also of one that is under way."""
        self.virsh(host, "migrate-setspeed", guest, str(mib_per_second))

    def wait_for_copy(self, guest: str, source: str) -> None:
        def has_begun() -> bool:
            return "Memory processed" in self.virsh(source, "domjobinfo", guest)

        wait_for(has_begun, f"{source} to copy the memory of {guest}")

    def kill_qemu(self, guest: str, host: str) -> None:
        name = self.virsh(host, "domname", guest).strip()
        self._process(host, Path("run/libvirt/qemu/run", f"{name}.pid")).kill()

    @contextlib.contextmanager
    def libvirtd_killed(self, host: str) -> Iterator[None]:
        """It starts again afterwards. Its guests run on meanwhile."""
        hold = self._state.folder / host / "hold"
        hold.touch()
        try:
            self._process(host, Path("libvirtd.pid")).kill()
            yield
        finally:
            hold.unlink()
            wait_for(lambda: self._answers(host), f"libvirtd to start again on {host}")

    @contextlib.contextmanager
    def nova_compute_frozen(self, host: str) -> Iterator[None]:
        """libvirt goes on with a migration meanwhile, and Nova learns of its end only afterwards."""
        compute = self._process(host, Path("compute.pid"))
        compute.suspend()
        try:
            yield
        finally:
            compute.resume()

    def remove_all(self) -> None:
        """A failed migration can leave a guest on a host from which Nova will not delete it."""
        for host in self._state.settings.host_names:
            for guest in self.domains(host):
                for command in ("destroy", "undefine"):
                    with contextlib.suppress(LabError):  # it was not running, or not defined
                        self.virsh(host, command, guest)

    def _unheld_hosts(self) -> list[str]:
        return [host for host in self._state.settings.host_names if not (self._state.folder / host / "hold").exists()]

    def _answers(self, host: str) -> bool:
        with contextlib.suppress(LabError):
            return bool(self.virsh(host, "hostname"))
        return False

    def _process(self, host: str, pid_file: Path) -> psutil.Process:
        """Only ever a descendant of the host, whatever the file says."""
        pid = int((self._state.folder / host / pid_file).read_text())
        for process in processes.running(self._state.folder)[host].children(recursive=True):
            if process.pid == pid:
                return process
        raise LabError(f"The process in {pid_file} no longer runs on {host}.")
