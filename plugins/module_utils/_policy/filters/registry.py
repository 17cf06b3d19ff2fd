"""Every filter that closes hosts to a server, with those on a host's state and position."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from ..._model.snapshot import Host, Server
from ..context import NOWHERE, Context, Filter
from .aggregates import AGGREGATE_FILTERS
from .hypervisor import HYPERVISOR_FILTERS
from .placement import DISABLED_TRAIT, PLACEMENT_FILTERS
from .policy import OPERATOR_FILTERS

# These say that a server does not fit a host. Every other refusal says that it is not allowed there.
NO_FIT = frozenset(("host_too_small", "no_room_vcpus", "no_room_memory", "no_room_resource", "instance_count"))


def _always(context: Context, server: Server, source: Host) -> Hashable:
    return ()


def _disabled(context: Context, need: object, host: Host) -> str | None:
    # The trait can outlast the service's state, and Placement goes by the trait.
    return "is disabled" if not host.enabled or DISABLED_TRAIT in context.traits_of[host.name] else None


def _zones(context: Context, server: Server, source: Host) -> Hashable:
    """The zones that a target must be in. A server found outside its pinned zone needs two, and so has no target."""
    may_cross = source is NOWHERE or (context.policy.cross_zones and (server.unpinned or server.pinned_zone))
    return frozenset({*(() if may_cross else [source.zone]), *filter(None, [server.pinned_zone])}) or None


def _other_zone(context: Context, zones: frozenset[str | None], host: Host) -> str | None:
    if len(zones) > 1:
        return "is no target, as the server is outside its pinned zone (cross_zones would let it return)"
    return None if zones == {host.zone} else "is in another zone"


def _cell(context: Context, server: Server, source: Host) -> Hashable:
    return context.cell_of.get(source.name, "") if context.cell_of and source is not NOWHERE else None


def _storage(context: Context, server: Server, source: Host) -> Hashable:
    bound = context.storage_of and server.has_host_disk and source is not NOWHERE
    return (context.storage_of.get(source.name),) if bound else None


def _other_storage(context: Context, need: tuple[str | None], host: Host) -> str | None:
    return None if context.storage_of.get(host.name) == need[0] else "is in another storage domain"


def _off_segment(context: Context, segments: tuple[str, ...], host: Host) -> str | None:
    missing = set(segments).difference(aggregate.name for aggregate in context.aggregates_of[host.name])
    return f"is not in '{min(missing)}', so the server's subnet does not reach it" if missing else None


def _companions(context: Context, server: Server, source: Host) -> Hashable:
    """The servers that a same_host hint names are pinned, so their hosts are known."""
    if not server.scheduler_hints.get("same_host") or not context.policy.nova.may_use("SameHostFilter"):
        return None
    return frozenset(other.host for other in context.hinted(server, "same_host"))


def _alone(context: Context, hosts: frozenset[str], host: Host) -> str | None:
    return None if host.name in hosts else "holds no server that its same_host hint names"


FILTERS = (
    Filter("target_disabled", _always, _disabled),
    Filter("target_down", _always, lambda context, _, host: None if host.up else "is down"),
    Filter("target_drained", _always, lambda context, _, h: "is being drained" if h.name in context.drained else None),
    Filter(
        "target_out_of_scope", _always, lambda context, _, h: None if h.name in context.in_scope else "is out of scope"
    ),
    Filter("zone", _zones, _other_zone),
    Filter(
        "cell",
        _cell,
        lambda context, cell, h: None if context.cell_of.get(h.name, "") == cell else "is in another cell",
    ),
    Filter("storage_domain", _storage, _other_storage),
    Filter("network_segment", lambda context, server, source: server.segments or None, _off_segment),
    *PLACEMENT_FILTERS,
    *HYPERVISOR_FILTERS,
    *AGGREGATE_FILTERS,
    Filter("same_host", _companions, _alone),
    *OPERATOR_FILTERS,
)


def applicable(context: Context, server: Server, source: Host) -> Iterator[tuple[Filter, Any]]:
    return ((each, need) for each in FILTERS if (need := each.need(context, server, source)) is not None)


def source_class(context: Context, host: Host) -> Hashable:
    """All that filters read of a source, but its zone. From hosts on one footing, a server can go to the same ones."""
    implied = frozenset(trait for trait in host.traits if trait.startswith(("COMPUTE_", "OWNER_", "HW_ARCH_")))
    pools = frozenset(
        pool.name
        for pool in context.snapshot.shared_pools
        if context.pool_of.get((host.name, pool.resource_class)) is pool
    )
    versions = host.hypervisor_type, host.hypervisor_version, host.cpu_model
    return (
        versions,
        context.cell_of.get(host.name),
        context.storage_of.get(host.name),
        implied - {DISABLED_TRAIT},
        pools,
    )


def likeness(context: Context, server: Server) -> Hashable:
    """All that filters read of a server."""
    size = server.vcpus, server.memory_mb, tuple(server.resources.items())
    origin = server.flavor, server.image, server.volume_backed, server.has_host_disk, server.project_id, server.segments
    ruled = tuple(each.need(context, server, NOWHERE) for each in OPERATOR_FILTERS)
    return size, origin, ruled, server.pinned_zone, server.unpinned, (server.scheduler_hints and server.id) or None
