"""The hard rules that a placement breaks, and its figures."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .._model.errors import abridge
from .._model.plan import Figures
from .._model.rules import Rule
from .._model.snapshot import Server
from .._policy.pools import pools_of
from .._policy.spreads import spread_limits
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
    found += sparse_domains(cloud, range(len(cloud.context.rulebook.spreads)))
    return found + [v for v in split_partners(cloud) if any(cloud.host_of[each] in scope for each in v.server_ids)]


def host_violations(cloud: Replay, host: str) -> Iterator[Violation]:
    for resource, excess in cloud.overloads(host):
        yield Violation("capacity", host, (), resource, f"{host} is {excess} {resource} over its limit")
    context, is_drained = cloud.context, host in cloud.context.drained
    for server in cloud.servers_on[host].values():
        if is_drained:
            yield Violation("drain", host, (server.id,), "", f"{server.name} is on {host}, which is to be emptied")
        if not (context.policy.rules or server.id in context.groups_of):
            continue
        for place in context.rulebook.broken_on(server.id, host):
            label = context.rulebook.host_rules[place].rule.label
            yield Violation(
                "host_rule", host, (server.id,), label, f"{server.name} is on {host}, against the rule '{label}'"
            )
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
            for group, limit in cloud.full_domains(server, host):
                label, domain = group.rule.label, group.domain_of[host]
                if group.cluster:
                    reason = f"{server.name} is on {host}, and {group.loss(host, cloud.on_host(group, host))}"
                    yield Violation("kubernetes", "", (server_id,), f"{label} on {host}", reason)
                else:
                    reason = f"{server.name} is one of more than {limit} in {domain}, against the rule '{label}'"
                    yield Violation("spread", "", (server_id,), f"{label} in {domain}", reason)


def sparse_domains(cloud: Replay, places: Iterable[int]) -> Iterator[Violation]:
    """Of these spread groups, the domains that have less than an even share. Each names the members that could come."""
    for place in places:
        rule, members, domain_of, *_ = cloud.context.rulebook.spreads[place]
        if rule.weight or not (rule.domains and rule.domains.even):
            continue
        for domain, limit in sorted(cloud.context.shared(spread_limits)[place].items()):
            if (lacking := limit.least - cloud.in_domain(place, domain)) > 0:
                away = (
                    each for each in members if each in cloud.host_of and domain_of.get(cloud.host_of[each]) != domain
                )
                reason = f"{domain} has fewer than {limit.least} of the servers of the rule '{rule.label}'"
                yield Violation("spread", "", tuple(away), f"{rule.label} in {domain}", reason, lacking)


def soft_breaches(cloud: Replay) -> Iterator[Violation]:
    """Members of a soft anti-affinity group that share a host in scope. Nova allows it, so they break no rule."""
    for group in cloud.context.snapshot.server_groups:
        on: dict[str | None, list[str]] = defaultdict(list)
        for member in sorted(set(group.members)) if group.policy == "soft-anti-affinity" else ():
            on[cloud.host_of.get(member)].append(member)
        for host, members in on.items():
            if len(members) > 1 and host in cloud.context.in_scope:
                names = abridge(sorted(cloud.context.servers[each].name for each in members))
                reason = f"{names} share {host}, against the soft anti-affinity group {group.name}"
                yield Violation("soft_anti_affinity", str(host), tuple(members), group.id, reason, len(members) - 1)


def exposed_groups(cloud: Replay) -> Iterator[Violation]:
    """The control planes and workloads of which a host in scope has more than their limit, be that hard or soft."""
    for group, limits in zip(cloud.context.rulebook.spreads, cloud.context.shared(spread_limits), strict=True):
        on = defaultdict(list)
        for member in group.members if group.cluster else ():
            on[cloud.host_of[member]].append(member)
        for host, members in on.items():
            count = sum(map(group.members.__getitem__, members))
            if count > limits[host].most and host in cloud.context.in_scope:
                kind = "kubernetes_workload" if group.workloads else "kubernetes_control_plane"
                yield Violation(kind, host, tuple(members), group.rule.label, group.loss(host, count))


def partner_sets(cloud: Replay, servers: Iterable[Server] = ()) -> Iterator[tuple[list[Server], list[Server], Rule]]:
    """Two lists of servers, or one list twice, each of which always_with ties to all of the other."""
    members: dict[int, list[Server]] = defaultdict(list)
    for server in (servers or cloud.context.snapshot.servers) if cloud.context.relations.rules else ():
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


def figures(cloud: Replay, found: list[Violation], pools: Mapping[str, int] | None = None) -> Figures:
    pools = cloud.context.shared(pools_of) if pools is None else pools
    by_kind: Counter[str] = Counter()
    for violation in found:
        by_kind[violation.kind] += violation.count
    loads = [(pools[h.name], h, cloud.balanced_load(h.name)) for h in cloud.context.snapshot.hosts if h.name in pools]
    memory = _deviation([(pool, load.memory_mb, host.memory_capacity_mb) for pool, host, load in loads])
    used = [(cloud.context.hosts[name], cloud.load(name)) for name in cloud.context.in_scope]
    return Figures(
        violations=by_kind.total(),
        violations_by_kind=dict(sorted(by_kind.items())),
        vcpu_deviation=round(_deviation([(pool, load.vcpus, host.vcpu_capacity) for pool, host, load in loads]), 3),
        memory_deviation_gib=round(memory / 1024, 3),
        hosts_in_use=sum(bool(cloud.servers_on[host]) for host in cloud.context.in_scope),
        soft_anti_affinity=sum(each.count for each in soft_breaches(cloud)),
        fullest_vcpus=_fullest((load.vcpus, host.vcpu_capacity) for host, load in used),
        fullest_memory=_fullest((load.memory_mb, host.memory_capacity_mb) for host, load in used),
    )


def _fullest(used_and_capacity: Iterable[tuple[int, int]]) -> float:
    return round(max((used / capacity for used, capacity in used_and_capacity if capacity), default=0.0), 4)


def _deviation(pool_used_and_capacity: list[tuple[int, int, int]]) -> float:
    """The standard deviation of each host's used share from the mean of its pool, times the mean capacity."""
    shares, capacities = defaultdict(list), []
    for pool, used, capacity in pool_used_and_capacity:
        if capacity:
            shares[pool].append(used / capacity)
            capacities.append(capacity)
    if not capacities:
        return 0.0
    squares = sum(statistics.pvariance(each) * len(each) for each in shares.values())
    return math.sqrt(squares / len(capacities)) * statistics.fmean(capacities)
