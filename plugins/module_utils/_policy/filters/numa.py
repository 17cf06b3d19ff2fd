"""The filters for hosts whose NUMA nodes or huge pages are not known, though Placement counts their CPUs and memory."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import Context
from ..numa.guests import guest_of, has_huge_pages, has_topology, shares_at_start
from ..requests import request_of
from ..scope import hosts_matching
from .definition import Filter
from .spec_operators import any_satisfies


def huge_page_hosts(context: Context) -> frozenset[str]:
    """Those that hold a guest with huge pages, or that a flavor with huge pages is steered to.

    Not those whose nodes are known, since there the memory outside huge pages is counted.
    """
    if (named := context.policy.huge_page_hosts) is not None:
        return frozenset(hosts_matching("huge_page_hosts", named, context.hosts))
    found = {server.host for server in context.snapshot.servers if has_huge_pages(context, server)}
    for flavor in context.snapshot.flavors:
        if "huge_pages" in (request := request_of(flavor, {})).hidden:
            traits = {trait for trait in request.required_traits if trait.startswith("CUSTOM_")}
            steered = {
                name
                for name, metadata in context.metadata_of.items()
                if all(any_satisfies(metadata.get(key, set()), wanted) for key, wanted in request.aggregate_specs)
                and traits <= context.traits_of[name]
            }
            found |= steered if traits or request.aggregate_specs else set()
    return frozenset(name for name in found if not context.hosts[name].numa_nodes)


def _is_ordinary(context: Context, server: Server, source: None) -> Hashable:
    return () if context.shared(huge_page_hosts) and not has_huge_pages(context, server) else None


def _kept_for_huge_pages(context: Context, need: object, host: Host) -> str | None:
    return "keeps its memory in huge pages (huge_page_hosts)" if host.name in context.shared(huge_page_hosts) else None


def _needs_known_nodes(context: Context, server: Server, source: None) -> Hashable:
    """While no host's nodes are known, a new server is placed by the hosts' totals."""
    known = context.shared(shares_at_start)
    if not has_topology(context, server) or not (server.numa_nodes or known):
        return None
    may_try = ("huge_pages" if has_huge_pages(context, server) else "numa") in context.policy.move_unchecked
    return () if guest_of(context, server) and not may_try else None


def _unknown_nodes(context: Context, need: object, host: Host) -> str | None:
    if host.name in context.shared(shares_at_start):
        return None
    return "holds a NUMA guest whose nodes are not known" if host.numa_nodes else "has NUMA nodes that were not read"


NUMA_FILTERS = (
    Filter("numa_unknown", _needs_known_nodes, _unknown_nodes),
    Filter("huge_page_host", _is_ordinary, _kept_for_huge_pages, last_resort=True),
)
