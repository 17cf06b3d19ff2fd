"""Where Kolla-Ansible, OpenStack-Ansible and the distributions' packages keep Nova's files, and their virsh."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

_KOLLA = "etc/kolla"
_ENABLED_UNITS = "etc/systemd/system/multi-user.target.wants"


@dataclass(frozen=True)
class Layout:
    root: Path

    def config_files(self, service: str) -> list[Path]:
        """None if the host does not run the service. Every host has a nova.conf, so that file alone says nothing."""
        if (kolla := self.root / _KOLLA / service / "nova.conf").parent.exists():
            return [kolla]
        units = (self.root / _ENABLED_UNITS / f"{prefix}{service}.service" for prefix in ("", "openstack-"))
        if not any(map(os.path.lexists, units)):
            return []
        folder, given = self.root / "etc/nova", self._config_arguments(service)
        defaults = {
            "file": [self.root / "usr/share/nova/nova-dist.conf", folder / "nova.conf", folder / f"{service}.conf"],
            "dir": [folder / "nova.conf.d", folder / f"{service}.conf.d"],
        }
        # oslo.config reads the defaults of each kind that the command line lacks, and then the command line's.
        implied = [path for kind, paths in defaults.items() if kind not in dict(given) for path in paths]
        found = [path for path in implied if path.name == "nova.conf" or path.exists()]
        return [*found, *(self.root / path for _, path in given)]

    def _config_arguments(self, service: str) -> list[tuple[str, str]]:
        """Those of the running service. Debian's and Ubuntu's packages name their files so."""
        for process in sorted(self.root.glob("proc/[0-9]*")):
            with contextlib.suppress(OSError):  # the process has ended
                command = os.fsdecode((process / "cmdline").read_bytes())
                runs = service in map(os.path.basename, command.split("\0")[:2])
                if runs and (found := re.findall(r"\0--config-(file|dir)[=\0]/+([^\0]+)", command)):
                    return found
        return []

    def boot_id(self) -> str | None:
        """Equal only for two readings of one machine."""
        with contextlib.suppress(OSError):
            return (self.root / "proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip()
        return None

    def ceph_file(self, named: str) -> Path:
        """`named` is the path as nova-compute sees it, which under Kolla is in its container."""
        kolla = self.root / _KOLLA / "nova-compute"
        return kolla / Path(named).name if kolla.exists() else self.root / named.lstrip("/")

    def virsh_commands(self) -> list[list[str]]:
        """In the order in which to try them. Kolla can also use the host's own libvirt."""
        engines = ("docker", "podman") if (self.root / _KOLLA / "nova-libvirt").exists() else ()
        commands = [*([engine, "exec", "-i", "nova_libvirt", "virsh"] for engine in engines), ["virsh"]]
        return [command for command in commands if shutil.which(command[0])]
