"""The sentences and table rows that the text and Markdown reports share. Each escapes them in its own way."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.errors import counted
from ..formatting import Rows, gib, rate
from ..host_map import HostEntry, MeasuredUse
from ..review import Review
from ..subject import Subject
from ..verdict import verdict_of

_USE_HEADINGS = ("load (cores)", "disk", "network")


def verdict(subject: Subject) -> list[str]:
    """The page's heading and its lead as one line, and then a line for each concern."""
    found = verdict_of(Review(subject))
    about_cloud = [] if subject.plan or subject.result else [totals(subject.hosts)]
    return [f"{found.title}. {found.lead}", *(each.text for each in found.concerns), *about_cloud]


def totals(hosts: Sequence[HostEntry]) -> str:
    servers = sum(entry.allocated.servers for entry in hosts)
    vcpus = sum(entry.allocated.vcpus for entry in hosts), sum(entry.host.vcpu_capacity for entry in hosts)
    memory = sum(entry.allocated.memory_mb for entry in hosts), sum(entry.host.memory_capacity_mb for entry in hosts)
    return (
        f"{counted(servers, 'server')} on {counted(len(hosts), 'host')}: "
        f"{vcpus[0]} of {vcpus[1]} vCPUs and {gib(memory[0])} of {gib(memory[1])} GiB allocated."
    )


def cautions(subject: Subject) -> Rows:
    return [("Warning",), *((each,) for each in subject.warnings)]


def objections(subject: Subject) -> Rows:
    return [("Not safe", "why"), *((each.code, each.reason) for each in subject.check.problems)]


def host_rows(hosts: Sequence[HostEntry], measured: bool) -> Rows:
    heading = ("Host", "zone", "state", "servers", "vCPUs", "memory (GiB)", "free (GiB)")
    rows: Rows = [heading + (_USE_HEADINGS if measured else ())]
    for entry in hosts:
        host, used = entry.host, entry.allocated
        memory = f"{gib(used.memory_mb)} of {gib(host.memory_capacity_mb)}", gib(entry.free_memory_mb)
        cells = host.name, host.zone or "-", _state(entry), used.servers, f"{used.vcpus} of {host.vcpu_capacity}"
        rows.append((*cells, *memory, *(_use(entry.use) if measured else ())))
    return rows


def host_line(entry: HostEntry) -> str:
    host, used = entry.host, entry.allocated
    about = ", ".join(filter(None, (host.zone, _state(entry))))
    parts = [
        counted(used.servers, "server"),
        f"{used.vcpus} of {host.vcpu_capacity} vCPUs",
        f"{gib(used.memory_mb)} of {gib(host.memory_capacity_mb)} GiB ({gib(entry.free_memory_mb)} free)",
    ]
    labels = ("load {} cores", "disk {}", "network {}")
    cells = zip(labels, _use(entry.use), entry.use, strict=True)
    parts += [label.format(cell) for label, cell, sample in cells if sample is not None]
    return f"{host.name} ({about}): {', '.join(parts)}"


def server_rows(entry: HostEntry, measured: bool) -> Rows:
    rows: Rows = [("Server", "vCPUs", "GiB", *(_USE_HEADINGS if measured else ()), "status", "id")]
    for server, use in entry.servers:
        status = server.status + ", locked" * server.locked
        figures = server.vcpus, gib(server.memory_mb), *(_use(use) if measured else ())
        rows.append((server.name, *figures, status, server.id))
    return rows


def is_measured(hosts: Sequence[HostEntry]) -> bool:
    return any(figure is not None for entry in hosts for figure in entry.use)


def _state(entry: HostEntry) -> str:
    return ("up" if entry.host.up else "down") + ("" if entry.host.enabled else ", disabled")


def _use(use: MeasuredUse) -> list[str]:
    writers = "{:.1f}".format, rate, rate
    return ["-" if sample is None else write(sample) for write, sample in zip(writers, use, strict=True)]
