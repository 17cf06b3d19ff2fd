"""Keeps ordinary guests off hosts whose memory is in huge pages. Placement counts it, but they cannot use it."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import Context
from ..requests import request_of
from ..scope import hosts_matching
from .definition import Filter
from .spec_operators import any_satisfies


def huge_page_hosts(context: Context) -> frozenset[str]:
    """Those that hold a guest with huge pages, or that a flavor with huge pages is steered to."""
    if (named := context.policy.huge_page_hosts) is not None:
        return frozenset(hosts_matching("huge_page_hosts", named, context.hosts))
    found = {server.host for server in context.snapshot.servers if _has_huge_pages(context, server)}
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
    return frozenset(found)


def _has_huge_pages(context: Context, server: Server) -> bool:
    return "huge_pages" in server.hazards or "huge_pages" in context.request(server).hidden


def _is_ordinary(context: Context, server: Server, source: None) -> Hashable:
    return () if context.shared(huge_page_hosts) and not _has_huge_pages(context, server) else None


def _kept_for_huge_pages(context: Context, need: object, host: Host) -> str | None:
    return "keeps its memory in huge pages (huge_page_hosts)" if host.name in context.shared(huge_page_hosts) else None


HUGE_PAGE_FILTERS = (Filter("huge_page_host", _is_ordinary, _kept_for_huge_pages, last_resort=True),)
