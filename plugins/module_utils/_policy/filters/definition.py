"""What a filter is."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from ..._model.plan import RefusalKind
from ..._model.snapshot import Host, Server
from ..context import Context, moves_cold

Need = Callable[[Context, Server, Any], Hashable]


@dataclass(frozen=True, eq=False)
class Filter:
    """A hard rule that does not depend on where other servers are.

    `need` gives all that the rule reads of a server, or None if the rule does not apply to it. Its last argument is
    what `of_source` gave for the server's host. `refuses` sees the need and never the server, so servers with equal
    needs are filtered once. It completes "the host ..." with the reason, or gives None.
    """

    code: str
    need: Need
    refuses: Callable[[Context, Any, Host], str | None]
    of_source: Callable[[Context, Host], Hashable] = lambda context, source: None
    kind: RefusalKind = "not_allowed"
    at_restart: bool = True  # whether it still holds when the servers of a failed host must restart elsewhere
    last_resort: bool = False  # a move that a drain or a hard rule needs may pass it, if there is no other way
    optional: bool = False  # off unless the policy names it under `filters`
    measures: str | None = None  # the figure of measured load that it reads
    keeps_need: bool = False  # on any host that passes, a server has the need that it had on its source


def always(context: Context, server: Server, source: None) -> Hashable:
    return ()


def from_source(context: Context, server: Server, source: Hashable) -> Hashable:
    return source


def live_only(need: Need) -> Need:
    """Declares a check that Nova makes for a live migration, and not for a cold one."""
    return lambda context, server, source: None if moves_cold(context, server) else need(context, server, source)


def binds_all(each: Filter) -> bool:
    """Whether no move may pass it."""
    return not each.last_resort
