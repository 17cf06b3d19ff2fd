"""Turns the description of a server that does not exist yet into one that filters can be asked about."""

from __future__ import annotations

from dataclasses import replace

from .._model.errors import InputError, suggest
from .._model.new_servers import NewServer
from .._model.snapshot import Server, Snapshot
from .context import NOWHERE, Context
from .filters.masks import FilterMasks
from .filters.policy import POLICY_FILTERS
from .scope import project_ids


def unplaced_server(snapshot: Snapshot, wanted: NewServer, server_id: str, key: str) -> Server:
    """`key` names the description in errors."""
    flavor_id, amounts = _flavor(snapshot, wanted.flavor, key) if wanted.flavor else (None, {})
    given = {"VCPU": wanted.vcpus, "MEMORY_MB": wanted.memory_mb, "DISK_GB": wanted.disk_gb}
    amounts |= {name: amount for name, amount in given.items() if amount is not None}
    if not any(amounts.values()):
        raise InputError(f"{key}: the flavor {wanted.flavor!r} has no size in the snapshot. Set vcpus and memory_mb.")
    zones = {host.zone for host in snapshot.hosts if host.zone}
    if wanted.zone and wanted.zone not in zones:
        raise InputError(f"{key}.zone: no host is in {wanted.zone!r}. {suggest(wanted.zone, zones)}")
    return Server(
        id=server_id,
        name=server_id,
        host=NOWHERE.name,
        vcpus=amounts.pop("VCPU", 0),
        memory_mb=amounts.pop("MEMORY_MB", 0),
        resources={name: amount for name, amount in amounts.items() if amount},
        flavor=flavor_id,
        project_id=project_ids(snapshot, wanted.project, f"{key}.project", "")[0] if wanted.project else None,
        pinned_zone=wanted.zone,
    )


def _flavor(snapshot: Snapshot, name: str, key: str) -> tuple[str, dict[str, int]]:
    """One that Nova offers now comes before a copy that a server keeps."""
    named = [each for each in snapshot.flavors if name in (each.name, each.id)]
    if not named:
        known = {each.name or each.id for each in snapshot.flavors}
        raise InputError(f"{key}.flavor: the snapshot has no flavor {name!r}. {suggest(name, known)}")
    flavor = min(named, key=lambda each: (not each.resources, each.id))
    example = next((s for s in snapshot.servers if s.flavor == flavor.id and not s.volume_backed), None)
    if flavor.resources:
        return flavor.id, dict(flavor.resources)
    if example:
        return flavor.id, {"VCPU": example.vcpus, "MEMORY_MB": example.memory_mb, **example.resources}
    return flavor.id, {"VCPU": flavor.vcpus or 0, "MEMORY_MB": flavor.memory_mb or 0}


def nova_refusals(context: Context, server: Server) -> dict[str, str | None]:
    """By host, why it would not take a new server even if it were empty. With no name, the policy's rules miss it."""
    asked = replace(context, unplaced=(server,))
    needs = [each for each in FilterMasks(asked).needs(server, NOWHERE).pairs if each[0] not in POLICY_FILTERS]
    return {
        host.name: next(filter(None, (each.refuses(asked, need, host) for each, need in needs)), None)
        for host in context.snapshot.hosts
    }
