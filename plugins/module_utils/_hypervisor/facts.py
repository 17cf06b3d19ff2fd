"""All that hypervisor_facts says of a host. A part that cannot be read is left out, and named under `problems`."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from .config_files import Config, flag, word
from .cpus import Cpus
from .errors import Unreadable
from .layouts import Layout
from .nodes import Nodes
from .settings import compute_settings, scheduler_settings, storage
from .virsh import Virsh

_PCI_OPTIONS = ("pci.device_spec", "pci.passthrough_whitelist", "default.pci_passthrough_whitelist")


def read_host(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` are the module's."""
    layout = Layout(Path(options["root"]))
    compute, scheduler = ([Path(each) for each in options[f"{n}_config"] or ()] for n in ("compute", "scheduler"))
    try:
        compute = compute or layout.config_files("nova-compute")
        scheduler = scheduler or layout.config_files("nova-scheduler")
    except PermissionError as error:
        raise Unreadable(f"Cannot read {error.filename}: {error.strerror}. Run the task with become.") from None
    if not (compute or scheduler):
        raise Unreadable("Found neither nova-compute nor nova-scheduler. Set compute_config or scheduler_config.")
    return {
        "read_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "boot_id": layout.boot_id(),
        "compute": _Compute(Config(compute), layout, options).facts if compute else None,
        "scheduler": scheduler_settings(Config(scheduler)) if scheduler else None,
    }


class _Compute:
    def __init__(self, config: Config, layout: Layout, options: Mapping[str, Any]) -> None:
        self._config = config
        self.facts: dict[str, Any] = {
            "service_host": config.get("default.host", word, socket.gethostname()),
            "config": compute_settings(config),
            "numa_packing": config.get("compute.packing_host_numa_cells_allocation_strategy", flag, None),
            "pci_devices": any(map(config.has, _PCI_OPTIONS)),
            "no_numa_nodes": "libvirt_unread",
            "problems": [],
        }
        # With no name, a host on Ceph would be taken to keep disks like the others, which may use local files.
        self.facts["config"]["storage"] = f"unknown:{self.facts['service_host']}"
        with self._part("The storage"):
            ceph_file = layout.ceph_file(config.get("libvirt.images_rbd_ceph_conf", word, "/etc/ceph/ceph.conf"))
            self.facts["config"]["storage"] = storage(config, Path(options["ceph_config"] or ceph_file))
        with self._part("libvirt"):
            commands = [options["virsh_command"]] if options["virsh_command"] else layout.virsh_commands()
            virsh = Virsh(commands, options["libvirt_uri"], options["timeout"])
            self.facts["hypervisor_hostname"] = virsh.hostname
            domains = virsh.domains()
            self._read_nodes(Nodes(virsh.xml("capabilities"), config), domains)
            with self._part("The guests' CPUs"):
                self._read_cpus(virsh, domains)

    @contextlib.contextmanager
    def _part(self, name: str) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            self.facts["problems"].append(f"{name} could not be read. {error}")
        except (KeyError, ValueError):
            self.facts["problems"].append(f"{name} could not be read. Look for a guest that Nova did not make.")

    def _read_nodes(self, nodes: Nodes, domains: list[Element]) -> None:
        guests: list[dict[str, Any]] = [{"id": d.findtext("uuid"), "numa_nodes": nodes.of_guest(d)} for d in domains]
        pinned = {cpu for guest in guests for node in guest["numa_nodes"] for cpu in node["pinned_to"]}
        obstacle = nodes.obstacle() or (None if pinned <= nodes.dedicated else "pinned_outside_set")
        self.facts.update(
            cpu_dedicated_set=sorted(nodes.dedicated),
            cpu_shared_set=sorted(nodes.shared),
            numa_nodes=[] if obstacle else nodes.of_host(),
            no_numa_nodes=obstacle,
            guests=guests,
        )

    def _read_cpus(self, virsh: Virsh, domains: list[Element]) -> None:
        """Guests name their CPU by its place in a list, since most share one."""
        settings = self.facts["config"]
        named = settings["cpu_models"] if settings["cpu_mode"] == "custom" else []
        cpus = Cpus(virsh, self._config.get("libvirt.virt_type", word, "kvm"), named)
        found, distinct = [cpus.of_guest(domain) for domain in domains], list[dict[str, Any]]()
        for guest, cpu in zip(self.facts["guests"], found):
            if cpu:
                distinct += [] if cpu in distinct else [cpu]
                guest["cpu"] = distinct.index(cpu)
        self.facts.update(cpu=cpus.of_host(), guest_cpus=distinct)
