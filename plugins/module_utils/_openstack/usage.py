"""Squaring Placement's usage with Nova's servers, on a cloud that does not hold still."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from .._model.snapshot import Server
from .parallel import read_each
from .providers import Allocations, Providers
from .servers import Listed, ServerList, amounts, asking, corrected

ROUNDS = 3
CHANGING = "changed_during_gathering"  # a task state, since a server that has one is left alone


@dataclass
class Usage:
    servers: dict[str, Server]
    unlisted: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by provider
    arriving: Counter[str] = field(default_factory=Counter)  # servers that hold room on a provider, but run elsewhere
    strangers: dict[str, list[str]] = field(default_factory=dict)  # consumers that are no known server, by provider


def settle(servers: ServerList, providers: Providers, root_of: Mapping[str, str]) -> Usage:
    """Read usage between two looks at the servers, until they agree. `root_of` gives each host's provider."""
    known: dict[str, tuple[object, Allocations]] = {}
    for _ in range(ROUNDS):
        usage = _measure(servers.by_id, providers, root_of, known)
        if not (before := servers.refresh()):
            return usage
    for server_id, old in before.items():
        _take_in(usage, server_id, old, servers.by_id.get(server_id), providers, root_of)
    return usage


def _measure(
    listed: Mapping[str, Listed],
    providers: Providers,
    root_of: Mapping[str, str],
    known: dict[str, tuple[object, Allocations]],
) -> Usage:
    providers.read_usage()
    usage = Usage({key: each.server for key, each in listed.items()})
    residents: dict[str, list[str]] = {root: [] for root in root_of.values()}
    for server in usage.servers.values():
        if server.host in root_of:
            residents[root_of[server.host]].append(server.id)

    # Who holds what is asked only where the sums differ, and again only if something there has changed.
    odd = {}
    for root, ids in residents.items():
        asked, used = _total(usage.servers[key] for key in ids), providers.used(root)
        if any(asked[name] != amount for name, amount in used.items()):
            odd[root] = (used, {key: listed[key] for key in ids})
    stale = [root for root, state in odd.items() if root not in known or known[root][0] != state]
    known |= {root: (odd[root], held) for root, held in read_each(providers.allocations, stale).items()}

    for root in odd:
        held, used, here = known[root][1], providers.used(root), set(residents[root])
        local_disk = "DISK_GB" in used and not any(root in pool.roots for pool in providers.pools)
        for key in here:
            usage.servers[key] = corrected(listed[key], held.get(key, {}), local_disk=local_disk)
        usage.unlisted[root] = used - _total(usage.servers[key] for key in here)
        usage.arriving[root] = len((held.keys() & listed.keys()) - here)
        usage.strangers[root] = sorted(held.keys() - listed.keys())
    _measure_pools(usage, providers, root_of)
    return usage


def _measure_pools(usage: Usage, providers: Providers, root_of: Mapping[str, str]) -> None:
    held_on = read_each(providers.allocations, (pool.id for pool in providers.pools))
    for pool in providers.pools:
        own = {root: providers.used(root) for root in pool.roots.intersection(root_of.values())}
        for consumer, held in held_on[pool.id].items():
            server, listed = usage.servers.get(consumer), Counter[str]()
            if server and (root := root_of.get(server.host)) in own:
                listed.update({name: amount for name, amount in amounts(server).items() if name not in own[root]})
            usage.unlisted[pool.id] += Counter(held) - listed


def _take_in(
    usage: Usage,
    server_id: str,
    old: Listed | None,
    new: Listed | None,
    providers: Providers,
    root_of: Mapping[str, str],
) -> None:
    """A change that came too late to be measured. The server is charged both as it was and as it is."""
    measured = usage.servers.pop(server_id, None)
    if measured and old and new and old.situation == new.situation:  # renamed, locked, tagged and the like
        usage.servers[server_id] = asking(replace(new.server, volume_backed=measured.volume_backed), amounts(measured))
        return
    if new:
        usage.servers[server_id] = replace(new.server, task_state=new.server.task_state or CHANGING)
    if measured and (root := root_of.get(measured.host)):
        still_listed = [new.server] if new and new.server.host == measured.host else []
        left_behind = _total([measured]) - _total(still_listed)
        for provider in (root, *(pool.id for pool in providers.pools if root in pool.roots)):
            usage.unlisted[provider] += left_behind


def _total(servers: Iterable[Server]) -> Counter[str]:
    total: Counter[str] = Counter()
    for server in servers:
        total.update(amounts(server))
    return total
