"""Every filter that closes hosts to a server, with those on a host's state and position."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from .._model.snapshot import Host, Server
from .aggregate_filters import AGGREGATE_FILTERS
from .facts import NOWHERE, Facts, Filter
from .hypervisor_filters import HYPERVISOR_FILTERS
from .operator_filters import OPERATOR_FILTERS
from .placement_filters import DISABLED_TRAIT, PLACEMENT_FILTERS

# These say that a server does not fit a host. Every other refusal says that it is not allowed there.
NO_FIT = frozenset(("host_too_small", "no_room_vcpus", "no_room_memory", "no_room_resource", "instance_count"))


def _always(facts: Facts, server: Server, source: Host) -> Hashable:
    return ()


def _disabled(facts: Facts, need: object, host: Host) -> str | None:
    # The trait can outlast the service's state, and Placement goes by the trait.
    return "is disabled" if not host.enabled or DISABLED_TRAIT in facts.traits_of[host.name] else None


def _zones(facts: Facts, server: Server, source: Host) -> Hashable:
    """The zones that a target must be in. A server found outside its pinned zone needs two, and so has no target."""
    may_cross = source is NOWHERE or (facts.policy.cross_zones and (server.unpinned or server.pinned_zone))
    return frozenset({*(() if may_cross else [source.zone]), *filter(None, [server.pinned_zone])}) or None


def _other_zone(facts: Facts, zones: frozenset[str | None], host: Host) -> str | None:
    if len(zones) > 1:
        return "is no target, as the server is outside its pinned zone (cross_zones would let it return)"
    return None if zones == {host.zone} else "is in another zone"


def _cell(facts: Facts, server: Server, source: Host) -> Hashable:
    return facts.cell_of.get(source.name, "") if facts.cell_of and source is not NOWHERE else None


def _storage(facts: Facts, server: Server, source: Host) -> Hashable:
    bound = facts.storage_of and server.has_host_disk and source is not NOWHERE
    return (facts.storage_of.get(source.name),) if bound else None


def _other_storage(facts: Facts, need: tuple[str | None], host: Host) -> str | None:
    return None if facts.storage_of.get(host.name) == need[0] else "is in another storage domain"


def _off_segment(facts: Facts, segments: tuple[str, ...], host: Host) -> str | None:
    missing = set(segments).difference(aggregate.name for aggregate in facts.aggregates_of[host.name])
    return f"is not in '{min(missing)}', so the server's subnet does not reach it" if missing else None


def _companions(facts: Facts, server: Server, source: Host) -> Hashable:
    """The servers that a same_host hint names are pinned, so their hosts are known."""
    if not server.scheduler_hints.get("same_host") or not facts.policy.nova.may_use("SameHostFilter"):
        return None
    return frozenset(other.host for other in facts.hinted(server, "same_host"))


def _alone(facts: Facts, hosts: frozenset[str], host: Host) -> str | None:
    return None if host.name in hosts else "holds no server that its same_host hint names"


FILTERS = (
    Filter("target_disabled", _always, _disabled),
    Filter("target_down", _always, lambda facts, _, host: None if host.up else "is down"),
    Filter("target_drained", _always, lambda facts, _, h: "is being drained" if h.name in facts.drained else None),
    Filter("target_out_of_scope", _always, lambda facts, _, h: None if h.name in facts.in_scope else "is out of scope"),
    Filter("zone", _zones, _other_zone),
    Filter(
        "cell", _cell, lambda facts, cell, h: None if facts.cell_of.get(h.name, "") == cell else "is in another cell"
    ),
    Filter("storage_domain", _storage, _other_storage),
    Filter("network_segment", lambda facts, server, source: server.segments or None, _off_segment),
    *PLACEMENT_FILTERS,
    *HYPERVISOR_FILTERS,
    *AGGREGATE_FILTERS,
    Filter("same_host", _companions, _alone),
    *OPERATOR_FILTERS,
)


def applicable(facts: Facts, server: Server, source: Host) -> Iterator[tuple[Filter, Any]]:
    return ((each, need) for each in FILTERS if (need := each.need(facts, server, source)) is not None)


def footing(facts: Facts, host: Host) -> Hashable:
    """All that filters read of a source, but its zone. From hosts on one footing, a server can go to the same ones."""
    implied = frozenset(trait for trait in host.traits if trait.startswith(("COMPUTE_", "OWNER_", "HW_ARCH_")))
    pools = frozenset(
        pool.name for pool in facts.snapshot.shared_pools if facts.pool_of.get((host.name, pool.resource_class)) is pool
    )
    versions = host.hypervisor_type, host.hypervisor_version, host.cpu_model
    return versions, facts.cell_of.get(host.name), facts.storage_of.get(host.name), implied - {DISABLED_TRAIT}, pools


def likeness(facts: Facts, server: Server) -> Hashable:
    """All that filters read of a server."""
    size = server.vcpus, server.memory_mb, tuple(server.resources.items())
    origin = server.flavor, server.image, server.volume_backed, server.has_host_disk, server.project_id, server.segments
    ruled = tuple(each.need(facts, server, NOWHERE) for each in OPERATOR_FILTERS)
    return size, origin, ruled, server.pinned_zone, server.unpinned, (server.scheduler_hints and server.id) or None
