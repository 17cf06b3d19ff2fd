"""Whether the servers of any one host or domain could restart elsewhere. Each proposed restart is replayed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain

from .._model.errors import abridge
from .._model.snapshot import Server
from .._policy.context import Context
from .._policy.failures import Failure, is_refuge, restart_zone
from .._policy.filters.masks import FilterMasks
from .._policy.filters.needs import Needs
from .._policy.restarts import RestartSearch, largest_first
from .replay import Replay
from .violations import Violation, violations


def all_violations(cloud: Replay, off: Collection[str] = ()) -> list[Violation]:
    """With the lack of failover head-room, which no single move can be blamed for, if the policy asks for it."""
    found, context = violations(cloud), cloud.context
    if not context.policy.failover:
        return found
    search, off = RestartSearch(context, cloud.servers_on, cloud.numa_shares), frozenset(off)
    for failed in search.failures:
        if servers := stranded(cloud, failed, search.restart(failed, off).placed, off):
            where = "" if failed.crosses_zones else " in its zone"
            reason = f"if {failed.name} failed, no room was found{where} for {abridge(s.name for s in servers)}"
            found.append(Violation("failover", failed.host, tuple(s.id for s in servers), failed.name, reason))
    return found


def stranded(
    cloud: Replay, failed: Failure, proposed: Iterable[tuple[Server, str]], off: Collection[str]
) -> list[Server]:
    """The servers of the failed hosts that have no proposed host, or one that would not take them."""
    context, started = cloud.context, {}
    for server, name in proposed:
        host, source = context.hosts[name], cloud.source_of(server)
        in_zone = restart_zone(server, source) in (None, (host.zone,)) and (
            failed.crosses_zones or host.zone == source.zone
        )
        usable = name not in off and name not in failed.hosts and in_zone and is_refuge(context, host)
        if usable and server.id not in cloud.servers_on[name] and _would_start(cloud, server, name):
            cloud.charge(server, name, own_only=True, anew=True)
            started[server.id] = server, name
    for server, name in started.values():
        cloud.release(server, name, own_only=True)
    return largest_first([s for name in failed.hosts for s in cloud.servers_on[name].values() if s.id not in started])


def _would_start(cloud: Replay, server: Server, host: str) -> bool:
    context = cloud.context
    needs = context.shared(FilterMasks).needs(server, cloud.source_of(server))
    refusals = chain(cloud.shortages(server, host), cloud.clashes(server, host))
    return context.shared(_filters_pass)(needs, host) and not any(each.at_restart for each in refusals)


def _filters_pass(context: Context) -> Callable[[Needs, str], bool]:
    """Asks the filters themselves, once for each kind of server and each host."""

    @cache
    def passes(needs: Needs, host: str) -> bool:
        return not any(
            each.at_restart and each.refuses(context, need, context.hosts[host]) for each, need in needs.pairs
        )

    return passes
