"""Snapshot and policy in, checked plan out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .._checking.replay import Replay
from .._checking.verdict import run_moves
from .._checking.violations import figures, violations
from .._model.errors import EvenkeelError
from .._model.plan import HostChange, LeftInPlace, LowerBounds, Move, Plan, SearchRecord
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.facts import Facts, Refusal
from .._policy.hypervisor_filters import is_one_way
from .._policy.pins import moves_cold, pins
from .._policy.selection import idle_exclusions
from .._policy.unchecked import unchecked
from .._search.bounds import Bounds
from .._search.effort import Effort
from .._search.priority import best_first
from .._search.walk import Step, Walk
from .compiler import Compiled, compile_problem
from .cooldown import at_rest, resting_servers
from .empty_plan import why_empty
from .explain import MoveReasons
from .refusals import Refusals
from .searching import search
from .unresolved import Leftovers


def make_plan(snapshot: Snapshot, policy: Policy, seed: int = 1, effort: Effort | None = None) -> Plan:
    facts, effort = Facts(snapshot, policy), effort or Effort()
    compiled = compile_problem(facts)
    bounds = Bounds(compiled.problem)
    resting = resting_servers(facts)
    compiled, repair = at_rest(compiled, resting, seed, effort)
    route, stopped_by, generations = search(facts, compiled, bounds, seed, effort)
    if repair:
        route = min(route, Walk(compiled.problem, repair).route(), key=lambda each: each.score.hard)
    stopped_by = "time_limit" if effort.timer.ran_out else stopped_by
    moves = list(_moves(facts, compiled, best_first(compiled.problem, route.steps)))
    if problems := run_moves(Replay(facts), moves):
        raise EvenkeelError(f"The search gave an unsafe plan, which is a bug: {problems[0].reason}. Try another seed.")

    cloud = Replay(facts)
    before = figures(cloud, violations(cloud))
    touched = sorted({host for move in moves for host in (move.source, move.target)})
    loads = {host: cloud.load(host) for host in touched}
    moves = list(MoveReasons(cloud, moves).explained(before.violations))
    left = violations(cloud)
    refusals, lower_bounds = Refusals(cloud), _lower_bounds(bounds)
    return Plan(
        created_at=snapshot.taken_at,
        cloud=snapshot.cloud,
        policy=policy,
        before=before,
        after=figures(cloud, left),
        lower_bounds=lower_bounds,
        moves=tuple(moves),
        unresolved=tuple(Leftovers(refusals, moves).entries(left)),
        why_empty=None if moves else why_empty(refusals, resting, before, lower_bounds),
        left_in_place=tuple(_left_in_place(facts, resting, moves)),
        unchecked=tuple(unchecked(facts, moves)),
        warnings=tuple(_warnings(facts, stopped_by)),
        hosts=tuple(
            HostChange(
                name=name,
                vcpu_capacity=facts.hosts[name].vcpu_capacity,
                memory_capacity_mb=facts.hosts[name].memory_capacity_mb,
                before=loads[name],
                after=cloud.load(name),
            )
            for name in touched
        ),
        rule_matches=facts.relations.matches,
        search=SearchRecord(seed=seed, stopped_by=stopped_by, generations=generations),
    )


def _lower_bounds(bounds: Bounds) -> LowerBounds:
    rounded = {name: round(value, 3) for name, value in bounds.deviations.items()}
    return LowerBounds(
        repair_moves=bounds.repair_moves,
        vcpu_deviation=rounded.get("vcpu_balance"),
        memory_deviation_gib=rounded.get("memory_balance"),
    )


def _moves(facts: Facts, compiled: Compiled, steps: list[Step]) -> Iterator[Move]:
    for block, source, target in steps:
        for server in compiled.blocks[block]:
            yield Move(
                server_id=server.id,
                server_name=server.name,
                source=compiled.hosts[source].name,
                target=compiled.hosts[target].name,
                kind="cold" if moves_cold(facts, server) else "live",
                vcpus=server.vcpus,
                memory_mb=server.memory_mb,
                one_way=is_one_way(facts, compiled.hosts[source], compiled.hosts[target]),
            )


def _left_in_place(facts: Facts, resting: Mapping[str, Refusal], moves: list[Move]) -> Iterator[LeftInPlace]:
    moved = {move.server_id for move in moves}
    cooling = {each: [why] for each, why in resting.items() if why.code == "cooldown" and each not in moved}
    for server in facts.snapshot.servers:
        if server.host in facts.in_scope and (found := pins(facts, server) or cooling.get(server.id)):
            yield LeftInPlace(server_id=server.id, server_name=server.name, code=found[0].code, reason=found[0].reason)


def _warnings(facts: Facts, stopped_by: str) -> Iterator[str]:
    for rule, matches in zip(facts.policy.rules, facts.relations.matches, strict=True):
        if not (matches.servers and matches.others):
            pattern = rule.others if matches.servers else rule.servers
            yield f"The rule '{rule.label}' does nothing: '{pattern}' matches the whole name of no server."
    yield from idle_exclusions(facts.snapshot, facts.policy.exclude)
    if stopped_by == "time_limit":
        yield "The search reached its time_limit. The plan is safe, but may be short of the best and may not repeat."
