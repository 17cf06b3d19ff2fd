"""What Placement asks of a host, other than room: traits, inventories and the size of one allocation."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import product
from typing import NamedTuple

from ..._model.scheduling import Units
from ..._model.snapshot import Host, Server
from ..context import Context
from ..requests import DeviceGroup
from .definition import Filter

DISABLED_TRAIT = "COMPUTE_STATUS_DISABLED"
_THREADS_TRAIT = "HW_CPU_HYPERTHREADING"
_ANY_AMOUNT = Units()


class _Traits(NamedTuple):
    required: frozenset[str]
    forbidden: frozenset[str]
    amounts: tuple[tuple[str, int], ...]  # those of the same request group that a child provider may give


def _amounts(server: Server) -> tuple[tuple[str, int], ...]:
    amounts = ("VCPU", server.vcpus), ("MEMORY_MB", server.memory_mb), *server.resources.items()
    return tuple([each for each in amounts if each[1]])


def _total_and_units(context: Context, host: Host, resource: str) -> tuple[int, Units]:
    if pool := context.pool_of.get((host.name, resource)):
        return pool.inventory.total, pool.units
    own = host.resources.get(resource)
    total = host.vcpus if resource == "VCPU" else host.memory_mb if resource == "MEMORY_MB" else own.total if own else 0
    return total, host.units.get(resource, _ANY_AMOUNT)


def _too_small(context: Context, amounts: tuple[tuple[str, int], ...], host: Host) -> str | None:
    for resource, amount in amounts:
        total, units = _total_and_units(context, host, resource)
        if not total:
            return f"has no {resource}"
        if amount > (largest := total if units.max_unit is None else min(total, units.max_unit)):
            return f"gives one server at most {largest} {resource}, not {amount}"
        if amount < units.min_unit or amount % units.step_size:
            return f"gives {resource} from {units.min_unit} in steps of {units.step_size}, so not {amount}"
    return None


def unfit_for_source(context: Context, server: Server) -> str | None:
    """Nova hands the source's allocation to the migration, and Placement checks its size anew."""
    source = context.hosts[server.host]
    if not (source.units or source.provider_id):
        return None  # written by hand, where a total says nothing of max_unit
    amounts = _amounts(server)
    return _too_small(context, tuple(each for each in amounts if _total_and_units(context, source, each[0])[0]), source)


def _pools_of(context: Context, source: Host) -> Hashable:
    shared = {pool.resource_class for pool in context.snapshot.shared_pools}
    return tuple((resource, _pool_name(context, source, resource)) for resource in sorted(shared))


def _pools(context: Context, server: Server, at_source: tuple[tuple[str, str | None], ...]) -> Hashable:
    if not at_source:
        return None
    pools = dict(at_source)
    return tuple([(name, pools[name]) for name, amount in server.resources.items() if amount and name in pools]) or None


def _pool_name(context: Context, host: Host, resource: str) -> str | None:
    return pool.name if (pool := context.pool_of.get((host.name, resource))) else None


def _other_pool(context: Context, pools: tuple[tuple[str, str | None], ...], host: Host) -> str | None:
    for resource, at_source in pools:
        # For a named host Nova asks Placement with in_tree, which leaves sharing providers out.
        if name := _pool_name(context, host, resource):
            return f"takes {resource} from the sharing provider {name}, which Nova cannot use on a named host"
        if at_source:
            return f"does not take {resource} from {at_source}, as the source does"
    return None


def _driver_traits(context: Context, source: Host) -> Hashable:
    """Those that a prefilter can ask for."""
    prefixes = "COMPUTE_", "OWNER_", "HW_ARCH_"
    return frozenset(trait for trait in source.traits if trait.startswith(prefixes) and trait != DISABLED_TRAIT)


def _traits(context: Context, server: Server, at_source: frozenset[str]) -> Hashable:
    """A prefilter that is not declared is taken to be on if the source would pass it."""
    request, nova = context.request(server), context.policy.nova
    image_type = {request.image_type_trait} if request.image_type_trait and not server.volume_backed else set()
    required = set(request.required_traits | request.prefilter_traits)
    for traits, declared in (
        (image_type, nova.query_placement_for_image_type_support),
        (request.device_traits, nova.image_metadata_prefilter),
        (request.recent_traits, None),
    ):
        required |= traits if declared else traits & at_source if declared is None else set()
    forbidden = request.forbidden_traits
    if _pins_vcpus(context, server):  # Nova's second query leaves the thread policy to NUMATopologyFilter
        required, forbidden = required - {_THREADS_TRAIT}, forbidden - {_THREADS_TRAIT}
    amounts = tuple(each for each in server.resources.items() if each[0] in request.unsuffixed_classes)
    return _Traits(frozenset(required), forbidden, amounts) if required or forbidden else None


def _wrong_traits(context: Context, need: _Traits, host: Host) -> str | None:
    """The root and the children that give the server something must have the traits between them."""
    present = context.traits_of[host.name]
    missing, choices = need.required - present, []
    for name, amount in need.amounts if missing or need.forbidden else ():
        if givers := [each for each in host.children if name in each.capacity]:
            usable = {
                each.traits for each in givers if each.has_room(name, amount) and not need.forbidden & {*each.traits}
            }
            if not usable:
                return f"has no device with {amount} {name} free that the flavor's traits allow"
            choices.append(sorted(usable))
    if lacking := min((missing.difference(*chosen) for chosen in product(*choices)), key=len):
        return f"lacks the trait {min(lacking)}" + ", or has no free device with it" * bool(choices)
    return f"has the forbidden trait {min(need.forbidden & present)}" if need.forbidden & present else None


def _device_groups(context: Context, server: Server, source: None) -> Hashable:
    return tuple(each for each in context.request(server).device_groups if each.required or each.forbidden) or None


def _no_device(context: Context, groups: tuple[DeviceGroup, ...], host: Host) -> str | None:
    """A host that lists no child with the class is left to Nova."""
    for group in groups:
        givers = [each for each in host.children if any(name in each.capacity for name, _ in group.amounts)]
        roomy = (each for each in givers if all(each.has_room(name, amount) for name, amount in group.amounts))
        if givers and not any(group.required <= {*e.traits} and not group.forbidden & {*e.traits} for e in roomy):
            wanted = f"with the trait {min(group.required)}" if group.required else "that the flavor's traits allow"
            return f"has no free {group.amounts[0][0]} on a device {wanted}"
    return None


def _pins_vcpus(context: Context, server: Server) -> bool:
    """A host with no cpu_dedicated_set gives pinned CPUs out of its VCPU."""
    return context.request(server).pins_cpus and not server.resources.get("PCPU")


def _too_few_pcpus(context: Context, vcpus: int, host: Host) -> str | None:
    if not (inventory := host.resources.get("PCPU")):
        return None
    free = max(0, inventory.capacity - inventory.unlisted - context.pcpus_held[host.name])
    return f"would give its {vcpus} pinned CPUs as PCPU, and has {free} free" if free < vcpus else None


PLACEMENT_FILTERS = (
    Filter("host_too_small", lambda context, server, source: _amounts(server), _too_small, kind="does_not_fit"),
    Filter("shared_pool", _pools, _other_pool, _pools_of, at_restart=False),
    Filter("traits", _traits, _wrong_traits, _driver_traits),
    Filter("device_traits", _device_groups, _no_device),
    Filter("pinned_cpus", lambda context, s, source: s.vcpus if _pins_vcpus(context, s) else None, _too_few_pcpus),
)
