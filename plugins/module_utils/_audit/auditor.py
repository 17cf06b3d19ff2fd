"""Snapshot and policy in, ranked findings out."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from .._checking.replay import Replay
from .._model.audit import SEVERITIES, Audit, Finding
from .._model.errors import InputError, abridge
from .._model.policy import Policy
from .._model.rules import Domains
from .._model.snapshot import Snapshot
from .._planning.goals.registry import goal_of
from .._policy.context import Context
from .._policy.failures import ZONE, failover_of
from .._policy.kubernetes import unheeded
from .._policy.plugins import with_verdicts
from .._policy.rules.rulebook import domains_of
from .._search.model.effort import Timer
from .capacity import MAX_FLAVORS, capacity, flavor_names, full_zones
from .commands import Commands
from .evenness import uneven_pools
from .health import host_findings, server_findings
from .losses import Losses
from .rules import rack_findings, rule_findings

LISTED_OF_A_KIND = 20
QUICK_PLAN_MOVES = 100
_USUAL_RACKS = Domains(key="rack")


def audit(snapshot: Snapshot, policy: Policy, timer: Timer | None = None, commands: Commands | None = None) -> Audit:
    timer, commands = timer or Timer(), commands or Commands()
    context = with_verdicts(Context(snapshot, _for_today(policy), planning=True))
    cloud, racks = context.shared(Replay), _racks(context)
    timer.report("checking the hosts, the servers and the rules")
    found = [*host_findings(cloud), *server_findings(context), *rule_findings(cloud, commands)]
    found += rack_findings(context, racks) if racks else ()
    timer.report("trying the loss of each host")
    found += Losses(cloud, commands).findings(racks)
    timer.report("counting the free room")
    rows = tuple(capacity(cloud))
    found += full_zones(rows, commands)
    if not goal_of(replace(context, policy=policy)).empties_hosts:  # that makes a cloud uneven on purpose
        found += uneven_pools(cloud, timer, commands)
    return Audit(
        created_at=snapshot.taken_at,
        cloud=snapshot.cloud,
        findings=tuple(_ranked(found)),
        capacity=rows,
        unchecked=tuple(_unchecked(context, racks)),
    )


def _for_today(policy: Policy) -> Policy:
    """The operator's rules and limits, without any job that the policy was written for."""
    jobs: dict[str, Any] = {"drain": (), "drain_nothing_else": False, "move_only": None, "make_space": None}
    jobs |= {"goal": "balance", "maintenance": None}
    if policy.balancer == "none":  # its costs would ask for no move
        jobs |= {"costs": None, "balancer": None, "part_soft_groups": None}
    moves = QUICK_PLAN_MOVES if policy.max_moves is None else min(policy.max_moves, QUICK_PLAN_MOVES)
    return replace(policy, max_moves=moves, min_hours_between_runs=0, algorithm="memetic", **jobs)


def _racks(context: Context) -> Domains | None:
    """Those that the policy names, or else the usual key, if the aggregates use it without contradiction."""
    named = (failover_of(context).domains, *(rule.domains for rule in context.policy.rules))
    if racks := next((each for each in named if each and each != ZONE), None):
        return Domains(key=racks.key, aggregates=racks.aggregates)
    with contextlib.suppress(InputError):
        domains_of(context.snapshot, _USUAL_RACKS, "")
        return _USUAL_RACKS
    return None


def _unchecked(context: Context, racks: Domains | None) -> Iterator[str]:
    snapshot = context.snapshot
    if not racks:
        yield "Racks: no aggregate key 'rack' puts each host in one rack. Name yours under failover.domain."
    if not snapshot.history_hours and not any(server.last_migration for server in snapshot.servers):
        yield "Failed moves: the snapshot has no history of migrations."
    if (flavors := len(flavor_names(context))) > MAX_FLAVORS:
        yield f"Capacity: only the {MAX_FLAVORS} most used of {flavors} flavors were counted."
    yield from unheeded(context)
    for each in snapshot.left_out:
        yield f"{abridge(each.hosts)}: {each.reason}"


def _ranked(findings: Iterable[Finding]) -> Iterator[Finding]:
    """By severity, then in the order of the checks, and then the one with most servers first."""
    kinds = defaultdict(list)
    for each in findings:
        kinds[each.severity, each.code].append(each)
    for kind in sorted(kinds, key=lambda each: SEVERITIES.index(each[0])):
        found = sorted(kinds[kind], key=lambda each: -len(each.server_ids))
        yield from found[:LISTED_OF_A_KIND]
        if rest := found[LISTED_OF_A_KIND:]:
            yield replace(
                rest[0],
                reason=f"There are {len(rest)} more findings of this kind. For example: {rest[0].reason}",
                hosts=tuple(sorted({host for each in rest for host in each.hosts})),
                server_ids=tuple(dict.fromkeys(server for each in rest for server in each.server_ids)),
                count=len(rest),
            )
