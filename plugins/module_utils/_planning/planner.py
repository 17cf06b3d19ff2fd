"""Snapshot and policy in, checked plan out."""

from __future__ import annotations

from collections.abc import Iterator

from .._checking.replay import Replay
from .._checking.verdict import run_moves
from .._checking.violations import figures, violations
from .._model.errors import EvenkeelError
from .._model.plan import HostChange, Move, Plan, SearchRecord
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.filters import Facts
from .._search.descent import descend
from .._search.effort import Timer
from .._search.solver import solve
from .._search.walk import Route, Step, Walk
from .compiler import Compiled, compile_problem
from .explain import MoveReasons, unresolved


def make_plan(snapshot: Snapshot, policy: Policy, seed: int = 1, timer: Timer | None = None) -> Plan:
    facts = Facts(snapshot, policy)
    compiled = compile_problem(facts)
    route, stopped_by = solve(compiled.problem, seed, timer or Timer())
    moves = list(_moves(compiled, route.steps if _is_worth_making(compiled, route) else []))
    if problems := run_moves(Replay(facts), moves):
        raise EvenkeelError(f"The search gave an unsafe plan, which is a bug: {problems[0].reason}. Try another seed.")

    cloud = Replay(facts)
    before = figures(cloud, violations(cloud))
    touched = sorted({host for move in moves for host in (move.source, move.target)})
    loads = {host: cloud.load(host) for host in touched}
    moves = list(MoveReasons(cloud, moves).explained())
    left = violations(cloud)
    return Plan(
        created_at=snapshot.taken_at,
        cloud=snapshot.cloud,
        policy=policy,
        before=before,
        after=figures(cloud, left),
        moves=tuple(moves),
        unresolved=tuple(unresolved(cloud, each, len(moves) == policy.max_moves) for each in left),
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
        search=SearchRecord(seed=seed, stopped_by=stopped_by),
    )


def _is_worth_making(compiled: Compiled, route: Route) -> bool:
    """Where no rule is mended and no single move pays, a chain of moves must earn `min_gain` twice over.

    Every plan ends where no single move pays. Without this margin, the next night's search could find a chain
    that this one narrowly missed, and servers would never settle.
    """
    if route.score.hard < 0 or not route.steps or not compiled.threshold:
        return True
    walk = Walk(compiled.problem)
    moves = sum(len(compiled.blocks[step.block]) for step in route.steps)
    if walk.score.cost - route.score.cost >= compiled.threshold * moves:
        return True
    descend(walk, lambda: bool(walk.steps))
    return bool(walk.steps)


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
