"""The hard rules that a placement breaks, and its figures."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from .._model.plan import Figures
from .._model.rules import Rule
from .._model.snapshot import Server
from .._policy.context import Context
from .replay import Replay


@dataclass(frozen=True, slots=True)
class Violation:
    """Equal violations are the same breach, so sets of them can be compared across time."""

    kind: str
    host: str
    server_ids: tuple[str, ...]
    about: str  # the rule, group or resource
    reason: str = field(compare=False)
    count: int = field(default=1, compare=False)


def violations(cloud: Replay) -> list[Violation]:
    """Those that touch a host in scope."""
    scope = cloud.context.in_scope
    found = [each for host in cloud.servers_on if host in scope for each in host_violations(cloud, host)]
    found += crowded_domains(cloud, cloud.context.rulebook.hard_spreads_of)
    return found + [v for v in split_partners(cloud) if any(cloud.host_of[each] in scope for each in v.server_ids)]


def host_violations(cloud: Replay, host: str) -> Iterator[Violation]:
    for resource, excess in cloud.overloads(host):
        yield Violation("capacity", host, (), resource, f"{host} is {excess} {resource} over its limit")
    for server in cloud.servers_on[host].values():
        if host in cloud.context.drained:
            yield Violation("drain", host, (server.id,), "", f"{server.name} is on {host}, which is to be emptied")
        for place in cloud.context.rulebook.hard_host_rules_of.get(server.id, ()):
            if host in (ruled := cloud.context.rulebook.host_rules[place]).shunned:
                reason = f"{server.name} is on {host}, against the rule '{ruled.rule.label}'"
                yield Violation("host_rule", host, (server.id,), ruled.rule.label, reason)
        for group in cloud.full_groups(server, host):
            reason = f"{server.name} shares {host} with too many of the anti-affinity group {group.name}"
            yield Violation("anti_affinity", host, (server.id,), group.id, reason)
        for other, rule in cloud.foes(server, host):
            if server.id < other.id:
                reason = f"{server.name} and {other.name} share {host}, against the rule '{rule.label}'"
                yield Violation("never_with", host, (server.id, other.id), rule.label, reason)


def crowded_domains(cloud: Replay, server_ids: Iterable[str]) -> Iterator[Violation]:
    """These name no host, since the breach is the same on any host of the domain."""
    for server_id in server_ids:
        if (host := cloud.host_of.get(server_id, "")) in cloud.context.in_scope:
            server = cloud.context.servers[server_id]
            for rule, _, domain_of, limit in cloud.full_domains(server, host):
                reason = (
                    f"{server.name} is one of more than {limit} in {domain_of[host]}, against the rule '{rule.label}'"
                )
                yield Violation("spread", "", (server_id,), f"{rule.label} in {domain_of[host]}", reason)


def partner_sets(cloud: Replay, servers: Iterable[Server] = ()) -> Iterator[tuple[list[Server], list[Server], Rule]]:
    """Two lists of servers, or one list twice, each of which always_with ties to all of the other."""
    members: dict[int, list[Server]] = defaultdict(list)
    for server in servers or cloud.context.snapshot.servers:
        members[cloud.profile_of[server.id]].append(server)
    for one, other, rule in cloud.context.relations.bonded_profiles():
        yield members[one], members[other], rule


def split_partners(cloud: Replay) -> Iterator[Violation]:
    """One violation for each set of partners, counting its split pairs, since those can run to millions."""
    where = cloud.host_of
    for left, right, rule in partner_sets(cloud):
        right_on = Counter(where[server.id] for server in right)
        if apart := sum(len(right) - right_on[where[server.id]] for server in left):
            apart //= 2 if left is right else 1
            one = next(server for server in left if right_on[where[server.id]] < len(right))
            other = next(server for server in right if where[server.id] != where[one.id])
            reason = (
                f"{one.name} is on {where[one.id]} and {other.name} on {where[other.id]}, "
                f"against the rule '{rule.label}'" + (f", as are {apart - 1} more pairs" if apart > 1 else "")
            )
            everyone = tuple(dict.fromkeys(server.id for server in (one, other, *left, *right)))
            yield Violation("always_with", "", everyone, rule.label, reason, apart)


def newly_split(before: dict[str, str], cloud: Replay) -> Iterator[tuple[Server, Server, Rule]]:
    """Partners that shared a host in the placement `before` and do not now: one example for each server."""
    for left, right, rule in partner_sets(cloud):
        scattered: dict[str, dict[str, Server]] = defaultdict(dict)
        for server in right:
            if server.id in before:
                scattered[before[server.id]][cloud.host_of[server.id]] = server
        for server in left:
            for host, other in scattered.get(before.get(server.id, ""), {}).items():
                if host != cloud.host_of[server.id]:
                    yield server, other, rule
                    break


def hosts_compared(context: Context) -> set[str]:
    """The hosts over which a deviation is taken."""
    return {host.name for host in context.snapshot.hosts if context.takes_servers(host)}


def figures(cloud: Replay, found: list[Violation], compared: Collection[str] | None = None) -> Figures:
    compared = hosts_compared(cloud.context) if compared is None else compared
    by_kind: Counter[str] = Counter()
    for violation in found:
        by_kind[violation.kind] += violation.count
    loads = [(host, cloud.balanced_load(host.name)) for host in cloud.context.snapshot.hosts if host.name in compared]
    return Figures(
        violations=by_kind.total(),
        violations_by_kind=dict(sorted(by_kind.items())),
        vcpu_deviation=round(_deviation([(load.vcpus, host.vcpu_capacity) for host, load in loads]), 3),
        memory_deviation_gib=round(
            _deviation([(load.memory_mb, host.memory_capacity_mb) for host, load in loads]) / 1024, 3
        ),
        hosts_in_use=sum(bool(cloud.servers_on[host]) for host in cloud.context.in_scope),
    )


def _deviation(used_and_capacity: list[tuple[int, int]]) -> float:
    """The standard deviation of each host's used share, times the mean capacity."""
    real = [(used, capacity) for used, capacity in used_and_capacity if capacity]
    if not real:
        return 0.0
    return statistics.pstdev(used / capacity for used, capacity in real) * statistics.fmean(c for _, c in real)
