"""What an operator asks of a single run, turned into rules of the policy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from .._model.errors import InputError, abridge
from .._model.policy import Policy
from .._model.rules import PREFER_WEIGHT, Rule, Scope, Selector
from .._model.snapshot import Server, Snapshot
from .rules.selectors import Selectors


def chosen_servers(snapshot: Snapshot, entries: Iterable[str | Selector], key: str) -> list[Server]:
    """Text is an id or else a whole name. Tenants choose the names, so one that is shared is not guessed at."""
    by_id, found = {server.id: server for server in snapshot.servers}, dict[str, Server]()
    for entry in entries:
        if isinstance(entry, Selector):
            places = Selectors(snapshot, snapshot.servers).matches(entry, key)
            servers = [snapshot.servers[place] for place, _ in places]
        else:
            servers = [by_id[entry]] if entry in by_id else [each for each in snapshot.servers if each.name == entry]
            if len(servers) > 1:
                ids = abridge(f"{each.id} on {each.host}" for each in servers)
                raise InputError(f"{key}: {len(servers)} servers are called {entry!r}: {ids}. Give the id.")
        if not servers:
            hint = "Check its keys" if isinstance(entry, Selector) else "For a pattern, write {name: PATTERN}"
            raise InputError(f"{key}: '{entry}' names no server that is on a host. {hint}.")
        found |= {each.id: each for each in servers}
    return list(found.values())


def moving(policy: Policy, servers: Iterable[Server], targets: Collection[str]) -> Policy:
    """These servers go to the `targets`, or with none just leave their hosts. No other server moves."""
    leaving = [server for server in servers if server.host not in targets]
    rules = tuple(_rules_to_move(leaving, targets, policy.drain))
    ids = tuple(server.id for server in leaving)
    return replace(policy, rules=(*policy.rules, *rules), move_only=ids, drain=(), drain_nothing_else=False)


def _rules_to_move(servers: Sequence[Server], targets: Collection[str], drained: Collection[str]) -> Iterator[Rule]:
    on_host = defaultdict(list)
    for server in servers:
        on_host[server.host].append(server)
    if servers and targets:
        yield Rule(name="move to the named hosts", servers=_selector(servers), require=_scope(targets))
    for host, leaving in () if targets else on_host.items():
        yield Rule(name=f"move off {host}", servers=_selector(leaving), avoid=_scope([host]))
    if servers and drained:
        yield Rule(name="keep off drained hosts", servers=_selector(servers), avoid=_scope(drained))


def sparing(policy: Policy, snapshot: Snapshot, later_hosts: Collection[str]) -> Policy:
    """The drained servers would have to move again from hosts that are drained later."""
    servers = [server for server in snapshot.servers if server.host in policy.drain]
    if not (servers and later_hosts):
        return policy
    rule = Rule(name="move once", servers=_selector(servers), avoid=_scope(later_hosts), weight=PREFER_WEIGHT)
    return replace(policy, rules=(*policy.rules, rule))


def _selector(servers: Iterable[Server]) -> Selector:
    return Selector(id=tuple(server.id for server in servers))


def _scope(hosts: Iterable[str]) -> Scope:
    return Scope(hosts=tuple(map(re.escape, hosts)))
