"""Snapshot and policy in, checked plan out."""

from __future__ import annotations

from collections.abc import Iterator

from .._checking.replay import Replay
from .._checking.verdict import run_moves
from .._checking.violations import figures, violations
from .._model.errors import EvenkeelError
from .._model.plan import HostChange, LowerBounds, Move, Plan, SearchRecord
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.budgets import budgets_of
from .._policy.filters import Facts
from .._search.bounds import Bounds
from .._search.effort import Effort
from .._search.priority import best_first
from .._search.walk import Step
from .compiler import Compiled, compile_problem
from .explain import MoveReasons, unresolved
from .searching import search


def make_plan(snapshot: Snapshot, policy: Policy, seed: int = 1, effort: Effort | None = None) -> Plan:
    facts, effort = Facts(snapshot, policy), effort or Effort()
    compiled = compile_problem(facts)
    bounds = Bounds(compiled.problem)
    route, stopped_by, generations = search(facts, compiled, bounds, seed, effort)
    stopped_by = "time_limit" if effort.timer.ran_out else stopped_by
    moves = list(_moves(compiled, best_first(compiled.problem, route.steps)))
    if problems := run_moves(Replay(facts), moves):
        raise EvenkeelError(f"The search gave an unsafe plan, which is a bug: {problems[0].reason}. Try another seed.")

    cloud = Replay(facts)
    before = figures(cloud, violations(cloud))
    touched = sorted({host for move in moves for host in (move.source, move.target)})
    loads = {host: cloud.load(host) for host in touched}
    moves = list(MoveReasons(cloud, moves).explained(before.violations))
    left = violations(cloud)
    budgets_left = [
        each._replace(limit=each.limit - sum(each.of_server(facts.servers[move.server_id]) for move in moves))
        for each in budgets_of(policy)
    ]
    return Plan(
        created_at=snapshot.taken_at,
        cloud=snapshot.cloud,
        policy=policy,
        before=before,
        after=figures(cloud, left),
        lower_bounds=_lower_bounds(bounds),
        moves=tuple(moves),
        unresolved=tuple(unresolved(cloud, each, budgets_left) for each in left),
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


def _moves(compiled: Compiled, steps: list[Step]) -> Iterator[Move]:
    for block, source, target in steps:
        for server in compiled.blocks[block]:
            yield Move(
                server_id=server.id,
                server_name=server.name,
                source=compiled.hosts[source].name,
                target=compiled.hosts[target].name,
                vcpus=server.vcpus,
                memory_mb=server.memory_mb,
            )


def _warnings(facts: Facts, stopped_by: str) -> Iterator[str]:
    for rule, matches in zip(facts.policy.rules, facts.relations.matches, strict=True):
        if not (matches.servers and matches.others):
            pattern = rule.others if matches.servers else rule.servers
            yield f"The rule '{rule.label}' does nothing: '{pattern}' matches the whole name of no server."
    if stopped_by == "time_limit":
        yield "The search reached its time_limit. The plan is safe, but may be short of the best and may not repeat."
