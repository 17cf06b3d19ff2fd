"""What Nova may check and a plan could not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._model.errors import abridge
from .._model.host_config import WHY_NO_NODES
from .._model.nova_settings import MODELLED_FILTERS
from .._model.plan import Move, Note
from .._model.snapshot import Server
from .context import Context
from .host_config import storage_read
from .numa.guests import NUMA_KINDS, guest_of, shares_at_start

_UNREAD = {
    "ports": "Neutron did not show the ports, so SR-IOV, vDPA and routed networks were not checked",
    "volumes": "Cinder did not show the volumes, so their encryption and image properties were not checked",
    "topology": "it is not known whether there is a NUMA topology or huge pages",
}


def unchecked(context: Context, moves: Sequence[Move]) -> Iterator[Note]:
    nova, moved = context.policy.nova, [context.servers[each] for each in dict.fromkeys(m.server_id for m in moves)]
    if nova.enabled_filters is None:
        reason = (
            "Nova's filters are not declared, so each that is modelled was taken to be on. Set nova.enabled_filters."
        )
        yield Note(code="enabled_filters", reason=reason)
    if unknown := [name for name in nova.enabled_filters or () if name.lower() not in MODELLED_FILTERS]:
        yield Note(
            code="unmodelled_filters", reason=f"These declared filters are not modelled: {abridge(unknown, 20)}."
        )
    if not nova.cells:
        yield Note(code="cells", reason="All hosts were taken to be in one cell. If they are not, set nova.cells.")
    if note := undeclared_storage(context, moves):
        yield note
    if context.snapshot.attachments_read:
        reason = "No API shows beforehand whether ports bind, bandwidth is free, and volumes and shares attach."
    else:
        reason = "Ports, routed networks, volumes and shares are not read."
    yield Note(code="networks_and_volumes", reason=reason)
    version = tuple(int(part) for part in (context.snapshot.compute_api_version or "").split(".") if part)
    if version and version < (2, 96):
        yield Note(
            code="pinned_zones", reason="The API is below 2.96 and hides pinned zones, so no server changes zone."
        )
    if version and version < (2, 100):
        yield Note(code="scheduler_hints", reason="The API is below 2.100 and hides scheduler hints.")
    targets = {move.server_id: move.target for move in moves}
    whole = {image.id for image in context.snapshot.images if not image.partial}
    for code, servers, problem in (
        (
            "image_properties",
            [s for s in moved if version and s.image not in whole],
            "not all of the image's properties are known",
        ),
        (
            "hidden_fit",
            [s for s in moved if _fit_is_hidden(context, s, targets[s.id])],
            "the API does not show whether it fits",
        ),
        ("cpu_model", [s for s in moved if version and not context.hosts[s.host].cpu_model], "its host reports no CPU"),
        *((part, [s for s in moved if part in s.unread], problem) for part, problem in _UNREAD.items()),
    ):
        if servers:
            names = abridge(server.name for server in servers)
            yield Note(code=code, reason=f"For {names}, {problem}.", count=len(servers))
    if relieving := [move for move in moves if move.code == "capacity"]:
        reason = "Placement before release 2025.1 may refuse to let a server leave a host that is over its capacity."
        yield Note(code="source_over_capacity", reason=reason, count=len(relieving))
    yield from _unread_hosts(context)
    for each in context.snapshot.left_out:
        reason = f"Left out {abridge(each.hosts)}, with {each.servers} server(s): {each.reason}"
        yield Note(code=each.code, reason=reason.removesuffix(".") + ".", count=len(each.hosts))


def _fit_is_hidden(context: Context, server: Server, target: str) -> bool:
    is_known = guest_of(context, server) and target in context.shared(shares_at_start)
    return bool({*context.request(server).hidden, *server.hazards} - (NUMA_KINDS if is_known else set()))


def _unread_hosts(context: Context) -> Iterator[Note]:
    hosts = context.snapshot.hosts
    if 0 < len(unread := [host.name for host in hosts if not host.config]) < len(hosts):
        reason = f"{abridge(unread)} could not be read through the inventory, so only what the API shows was used."
        yield Note(code="unread_hosts", reason=reason, count=len(unread))
    for code, why in WHY_NO_NODES.items():
        if names := [host.name for host in hosts if host.no_numa_nodes == code]:
            reason = f"The NUMA nodes of {abridge(names)} are not used, because {why}."
            yield Note(code="numa_nodes", reason=reason, count=len(names))


def undeclared_storage(context: Context, moves: Sequence[Move]) -> Note | None:
    read = storage_read(context.snapshot)
    blind = (move.server_id for move in moves if move.source not in read or move.target not in read)
    moved = (context.servers[each] for each in dict.fromkeys(blind))
    if context.storage_of or not (names := [server.name for server in moved if server.has_host_disk]):
        return None
    reason = (
        f"The plan moves the disks of {abridge(names)}, and takes all hosts to keep disks in the same way. Nova does "
        "not check that, and can lose a disk between unlike storage, such as Ceph and local files, or two Ceph "
        "clusters. Set nova.storage_domains. If all hosts are alike, write {all: '.*'} there."
    )
    return Note(code="storage_domains", reason=reason, count=len(names))
