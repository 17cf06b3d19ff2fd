"""Whether the servers of any one host could restart elsewhere in their zone. Each proposed restart is replayed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain

from .._model.errors import abridge
from .._model.snapshot import Server
from .._policy.context import Context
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
    for host in sorted(name for name in context.in_scope if context.hosts[name].up):
        if servers := stranded(cloud, host, search.restart(host, off).placed, off):
            reason = f"if {host} failed, no room was found in its zone for {abridge(s.name for s in servers)}"
            found.append(Violation("failover", host, tuple(server.id for server in servers), "", reason))
    return found


def stranded(cloud: Replay, failed: str, proposed: Iterable[tuple[Server, str]], off: Collection[str]) -> list[Server]:
    """The servers of the failed host that have no proposed host, or one that would not take them."""
    hosts, started = cloud.context.hosts, {}
    for server, host in proposed:
        usable = host not in off and server.id not in cloud.servers_on[host] and hosts[host].zone == hosts[failed].zone
        if usable and _would_start(cloud, server, host):
            cloud.charge(server, host, own_only=True, anew=True)
            started[server.id] = server, host
    for server, host in started.values():
        cloud.release(server, host, own_only=True)
    return largest_first([server for server in cloud.servers_on[failed].values() if server.id not in started])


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
