"""Nova's filters and prefilters on aggregate metadata."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import Context
from .definition import Filter, from_source
from .spec_operators import any_satisfies

_TENANT_KEY = "filter_tenant_id"


def _spec_need(context: Context, server: Server, source: None) -> Hashable:
    return (
        context.policy.nova.may_use("AggregateInstanceExtraSpecsFilter") and context.request(server).aggregate_specs
    ) or None


def _lacks_spec(context: Context, specs: tuple[tuple[str, str], ...], host: Host) -> str | None:
    for key, requirement in specs:
        if not any_satisfies(context.metadata_of[host.name].get(key, set()), requirement):
            return f"is in no aggregate that meets the flavor's extra spec {key}={requirement}"
    return None


def _isolation_need(context: Context, server: Server, source: None) -> Hashable:
    applies = context.uses_aggregate_key(_TENANT_KEY) and context.policy.nova.may_use("AggregateMultiTenancyIsolation")
    return server.project_id or "" if applies else None


def _kept_for_others(context: Context, project: str, host: Host) -> str | None:
    owners = {
        each for key, ids in context.metadata_of[host.name].items() if key.startswith(_TENANT_KEY) for each in ids
    }
    return "is kept for other projects (filter_tenant_id)" if owners and project not in owners else None


def _confinements(context: Context) -> dict[str | None, frozenset[str]]:
    """Each project's aggregates. Unlike the filter, the prefilter does not split a value at commas."""
    found: dict[str | None, set[str]] = defaultdict(set)
    for aggregate in context.snapshot.aggregates:
        for key, project in aggregate.metadata.items():
            if key.startswith(_TENANT_KEY):
                found[project].add(aggregate.name)
    return {project: frozenset(names) for project, names in found.items()}


def _confinement_need(context: Context, server: Server, source: None) -> Hashable:
    nova, confinements = context.policy.nova, context.shared(_confinements)
    if nova.limit_tenants_to_placement_aggregate is False:
        return None
    otherwise = frozenset[str]() if nova.placement_aggregate_required_for_tenants else None
    return confinements.get(server.project_id, otherwise) if confinements else otherwise


def _outside_confinement(context: Context, own: frozenset[str], host: Host) -> str | None:
    inside = any(each.name in own for each in context.aggregates_of[host.name])
    return None if inside else "is outside the aggregates to which the project is confined (filter_tenant_id)"


def _trait_need(context: Context, server: Server, source: None) -> Hashable:
    applies = (
        context.uses_aggregate_key("trait:") and context.policy.nova.enable_isolated_aggregate_filtering is not False
    )
    return context.request(server).required_traits if applies else None


def _isolated(context: Context, required: frozenset[str], host: Host) -> str | None:
    for aggregate in context.aggregates_of[host.name]:
        for key, value in aggregate.metadata.items():
            if key.startswith("trait:") and value == "required" and key.removeprefix("trait:") not in required:
                return f"is in the aggregate {aggregate.name}, which takes only servers that require {key}"
    return None


def _image_need(context: Context, server: Server, source: None) -> Hashable:
    if not context.policy.nova.may_use("AggregateImagePropertiesIsolation"):
        return None
    properties = context.request(server).image_properties
    return tuple(sorted((k, v) for k, v in properties.items() if v and k in context.aggregate_keys)) or None


def _other_images(context: Context, properties: tuple[tuple[str, str], ...], host: Host) -> str | None:
    for key, value in properties:
        if value not in context.metadata_of[host.name].get(key, {value}):
            return f"is in an aggregate for images whose {key} is not {value}"
    return None


def _flavor_need(context: Context, server: Server, source: None) -> Hashable:
    applies = "instance_type" in context.aggregate_keys and context.policy.nova.may_use("AggregateTypeAffinityFilter")
    return context.request(server).flavor_name or "" if applies else None


def _other_flavors(context: Context, name: str, host: Host) -> str | None:
    allowed = context.metadata_of[host.name].get("instance_type", {name})
    return None if name in allowed else f"is in an aggregate whose instance_type leaves out the flavor {name}"


def _leases(context: Context, source: Host) -> Hashable:
    return context.blazar.leases_of(source.name) if context.blazar.hosts else None


def _reserved(context: Context, leases: frozenset[str], host: Host) -> str | None:
    """A server in a lease is pinned, so its own lease matters only when its host fails."""
    if leases:
        return None if leases & context.blazar.leases_of(host.name) else "is outside the server's Blazar lease"
    if context.blazar.leases_of(host.name):
        return "is leased through Blazar"
    return "is in Blazar's free pool" if host.name in context.blazar.free else None


AGGREGATE_FILTERS = (
    Filter("blazar", from_source, _reserved, _leases),
    Filter("isolated_aggregate", _trait_need, _isolated),
    Filter("tenant_aggregate", _confinement_need, _outside_confinement),
    Filter("tenant_isolation", _isolation_need, _kept_for_others),
    Filter("aggregate_specs", _spec_need, _lacks_spec),
    Filter("image_isolation", _image_need, _other_images),
    Filter("flavor_type", _flavor_need, _other_flavors),
)
