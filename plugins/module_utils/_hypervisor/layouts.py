"""Where Kolla-Ansible, OpenStack-Ansible and the distributions' packages keep Nova's files, and their virsh."""

from __future__ import annotations

import os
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
        folder = self.root / "etc/nova"
        before = [self.root / "usr/share/nova/nova-dist.conf"]
        after = [folder / f"{service}.conf", folder / "nova.conf.d", folder / f"{service}.conf.d"]
        return [*filter(os.path.exists, before), folder / "nova.conf", *filter(os.path.exists, after)]

    def ceph_file(self, named: str) -> Path:
        """`named` is the path as nova-compute sees it, which under Kolla is in its container."""
        kolla = self.root / _KOLLA / "nova-compute"
        return kolla / Path(named).name if kolla.exists() else self.root / named.lstrip("/")

    def virsh_commands(self) -> list[list[str]]:
        """In the order in which to try them. Kolla can also use the host's own libvirt."""
        engines = ("docker", "podman") if (self.root / _KOLLA / "nova-libvirt").exists() else ()
        commands = [*([engine, "exec", "-i", "nova_libvirt", "virsh"] for engine in engines), ["virsh"]]
        return [command for command in commands if shutil.which(command[0])]
