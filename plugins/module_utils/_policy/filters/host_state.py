"""The filters on a host's state, and on the zone, cell, storage and network that it is in."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import NOWHERE, Context
from .definition import Filter, always, from_source
from .placement import DISABLED_TRAIT


def _disabled(context: Context, need: object, host: Host) -> str | None:
    # The trait can outlast the service's state, and Placement goes by the trait.
    return "is disabled" if not host.enabled or DISABLED_TRAIT in context.traits_of[host.name] else None


def _zone(context: Context, source: Host) -> Hashable:
    return () if source is NOWHERE else (source.zone,)


def _zones(context: Context, server: Server, at_source: tuple[str | None, ...]) -> Hashable:
    """The zones that a target must be in. A server found outside its pinned zone needs two, and so has no target."""
    may_cross = context.policy.cross_zones and (server.unpinned or server.pinned_zone)
    zones = () if may_cross else at_source
    return frozenset((*zones, server.pinned_zone) if server.pinned_zone else zones) or None


def _other_zone(context: Context, zones: frozenset[str | None], host: Host) -> str | None:
    if len(zones) > 1:
        return "is no target, as the server is outside its pinned zone (cross_zones would let it return)"
    return None if zones == {host.zone} else "is in another zone"


def _cell(context: Context, source: Host) -> Hashable:
    return context.cell_of.get(source.name, "") if context.cell_of and source is not NOWHERE else None


def _other_cell(context: Context, cell: str, host: Host) -> str | None:
    return None if context.cell_of.get(host.name, "") == cell else "is in another cell"


def _storage(context: Context, source: Host) -> Hashable:
    return (context.storage_of.get(source.name),) if context.storage_of and source is not NOWHERE else None


def _other_storage(context: Context, need: tuple[str | None], host: Host) -> str | None:
    return None if context.storage_of.get(host.name) == need[0] else "is in another storage domain"


def _off_segment(context: Context, segments: tuple[str, ...], host: Host) -> str | None:
    missing = set(segments).difference(aggregate.name for aggregate in context.aggregates_of[host.name])
    return f"is not in '{min(missing)}', so the server's subnet does not reach it" if missing else None


# A restart has rules of its own for disabled hosts and for zones; see `failures`.
HOST_STATE_FILTERS = (
    Filter("target_disabled", always, _disabled, at_restart=False),
    Filter("target_down", always, lambda context, _, host: None if host.up else "is down"),
    Filter("target_drained", always, lambda context, _, h: "is being drained" if h.name in context.drained else None),
    Filter(
        "target_out_of_scope",
        always,
        lambda context, _, host: None if host.name in context.in_scope else "is out of scope",
        at_restart=False,
    ),
    Filter("zone", _zones, _other_zone, _zone, keeps_need=True, at_restart=False),
    Filter("cell", from_source, _other_cell, _cell),
    Filter(
        "storage_domain", lambda _, s, domain: domain if domain and s.has_host_disk else None, _other_storage, _storage
    ),
    Filter("network_segment", lambda context, server, source: server.segments or None, _off_segment),
)
