"""Findings on broken rules, and on groups whose members fail together."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from .._checking.replay import Replay
from .._checking.violations import Violation, exposed_groups, soft_breaches, violations
from .._model.audit import Finding
from .._model.errors import abridge
from .._model.rules import Domains
from .._policy.context import Context
from .._policy.kubernetes import unmet_budgets
from .._policy.rules.rulebook import domains_of
from .commands import Commands


def rule_findings(cloud: Replay, commands: Commands) -> Iterator[Finding]:
    alike: dict[tuple[str, str, str], list[Violation]] = defaultdict(list)
    hard = (each for each in violations(cloud) if each.kind != "kubernetes")  # `exposed_groups` has those
    for each in (*hard, *soft_breaches(cloud), *exposed_groups(cloud)):
        alike[each.kind, each.host, "" if each.kind == "capacity" else each.about].append(each)
    for (kind, host, _), found in alike.items():
        server_ids = tuple(dict.fromkeys(each for violation in found for each in violation.server_ids))
        yield Finding(
            code="over_limit" if kind == "capacity" else kind,
            severity="critical" if kind in ("anti_affinity", "kubernetes_control_plane") else "warning",
            reason=f"{abridge((each.reason for each in found), 2, '; ')}.",
            remedy="Make a plan with your policy, and apply it. If no move can fix this, the plan says why.",
            command=commands.plan(),
            hosts=(host,) if host else tuple(sorted({cloud.host_of[each] for each in server_ids})),
            server_ids=server_ids,
        )
    yield from _split_affinity(cloud)
    for reason in unmet_budgets(cloud.context):
        remedy = "The cluster's owner can spread the replicas over more nodes, or loosen the budget."
        yield Finding(code="kubernetes_budget", severity="note", reason=reason, remedy=remedy)


def _split_affinity(cloud: Replay) -> Iterator[Finding]:
    for group in (each for each in cloud.context.snapshot.server_groups if each.policy == "affinity"):
        members = tuple(each for each in group.members if each in cloud.host_of)
        hosts = sorted({cloud.host_of[each] for each in members})
        if hosts[1:] and cloud.context.in_scope.intersection(hosts):
            yield Finding(
                code="affinity",
                severity="warning",
                reason=f"The members of the affinity group {group.name} are on {abridge(hosts)}, and not on one host.",
                remedy="Nova cannot move them. Their owner must shelve them all, and unshelve them one by one.",
                hosts=tuple(hosts),
                server_ids=members,
            )


def rack_findings(context: Context, racks: Domains) -> Iterator[Finding]:
    """Only where a rack has more of a group than the racks of its zone make necessary."""
    rack_of, kind = domains_of(context.snapshot, racks, "policy: failover.domain"), racks.key or "aggregate"
    racks_in = Counter(zone for zone, _ in {(context.hosts[host].zone, rack) for host, rack in rack_of.items()})
    for group in (each for each in context.snapshot.server_groups if each.policy.endswith("anti-affinity")):
        members = [server for each in dict.fromkeys(group.members) if (server := context.servers.get(each))]
        in_zone = Counter(context.hosts[server.host].zone for server in members)
        by_rack = defaultdict(list)
        for server in (each for each in members if each.host in rack_of):
            by_rack[rack_of[server.host]].append(server)
        for rack, present in by_rack.items():
            zone, hosts = context.hosts[present[0].host].zone, sorted({server.host for server in present})
            # Members on one host have a finding of their own.
            if hosts[1:] and len(present) > -(-in_zone[zone] // racks_in[zone]) and context.in_scope & {*hosts}:
                yield Finding(
                    code="shared_rack",
                    severity="warning" if len(present) == len(members) else "note",
                    reason=f"{len(present)} of the {len(members)} members of the {group.policy} group {group.name} "
                    f"are in the {kind} {rack}: {abridge(sorted(server.name for server in present))}.",
                    remedy=f"Add a rule to your policy that selects the group, and spreads it by {kind}.",
                    hosts=tuple(hosts),
                    server_ids=tuple(server.id for server in present),
                )
