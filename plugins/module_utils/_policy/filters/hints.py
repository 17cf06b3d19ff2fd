"""The filter on Nova's same_host hint."""

from __future__ import annotations

from collections.abc import Hashable

from ..._model.snapshot import Host, Server
from ..context import Context
from .definition import Filter


def _companions(context: Context, server: Server, source: None) -> Hashable:
    """The servers that a same_host hint names are pinned, so their hosts are known."""
    if not server.scheduler_hints.get("same_host") or not context.policy.nova.may_use("SameHostFilter"):
        return None
    return frozenset(other.host for other in context.hinted(server, "same_host"))


def _alone(context: Context, hosts: frozenset[str], host: Host) -> str | None:
    return None if host.name in hosts else "holds no server that its same_host hint names"


HINT_FILTERS = (Filter("same_host", _companions, _alone, at_restart=False),)
