"""Snapshot and policy in, checked plan out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .._checking.failover import all_violations
from .._checking.plan_check import run_moves
from .._checking.replay import Replay
from .._checking.violations import Violation, exposed_groups, figures, soft_breaches
from .._model.errors import EvenkeelError
from .._model.hypervisors import Hypervisors, hypervisors_of
from .._model.plan import Generation, HostChange, LeftInPlace, LowerBounds, Marks, Move, Plan, RuleMatches, SearchRecord
from .._model.policy import Policy
from .._model.snapshot import Snapshot
from .._policy.context import Context, Refusal
from .._policy.kubernetes import clusters_for
from .._policy.pins import pinned_servers
from .._policy.plugins import verdicts_for, with_verdicts
from .._policy.unchecked import unchecked
from .._search.model.bounds import Bounds
from .._search.model.effort import Effort
from .._search.model.problem import VIOLATION, Score
from .._search.solver import Solver, solve
from .explain.empty_plan import why_empty
from .explain.gains import Gains
from .explain.move_reasons import MoveReasons
from .explain.refusals import Refusals
from .explain.targets import target_warnings
from .explain.unresolved import UnresolvedViolations
from .explain.warnings import load_coverage, policy_warnings
from .goals.goal import GoalOutcome
from .goals.registry import goal_of
from .searching import Searcher
from .stages.cooldown import resting_servers
from .stages.spares import empty_hosts

_OUT_OF_TIME = "The search reached its time_limit. The plan is safe, but may be short of the best and may not repeat."


def make_plan(
    snapshot: Snapshot, policy: Policy, seed: int = 1, effort: Effort | None = None, solver: Solver = solve
) -> Plan:
    effort = effort or Effort()
    effort.timer.report("finding the hosts that each server may go to")
    plan = plan_in(context := with_verdicts(Context(snapshot, policy, planning=True)), seed, effort, solver)
    return replace(plan, policy=replace(policy, verdicts=verdicts_for(context, plan.moves)))


def plan_in(context: Context, seed: int, effort: Effort, solver: Solver = solve) -> Plan:
    """For a caller that has other work for the same context."""
    snapshot, timer = context.snapshot, effort.timer
    searcher, resting, goal = Searcher(context, seed, effort, solver), resting_servers(context), goal_of(context)
    timer.keep_back_for_the_end()
    outcome = goal.pursue(searcher, resting)
    found, start, end = outcome.found, context.shared(Replay).copy(), context.shared(Replay).copy()
    stopped_by = "time_limit" if timer.ran_out else _stopped_by(outcome)
    timer.report("putting the moves in order")
    moves = list(searcher.compiled.moves(context, goal.steps(outcome)))
    timer.report("checking the plan")
    if problems := run_moves(end, moves):
        raise EvenkeelError(f"The search gave an unsafe plan, which is a bug: {problems[0].reason}. Try another seed.")

    empty = empty_hosts(end, outcome.may_empty)
    before, left = figures(start, all_violations(start)), all_violations(end, empty.off)
    timer.report("explaining the plan")
    slots = goal.space.slots(start, end) if goal.space else None
    hosts = tuple(_host_changes(start, end, moves))
    gains = Gains(start, before.violations - before.violations_by_kind.get("failover", 0))
    moves = list(MoveReasons(gains, moves, lambda move: goal.purposes(move, outcome, end)).explained())
    unresolved, lower_bounds = UnresolvedViolations(Refusals(end), moves), _lower_bounds(searcher)
    warnings = (*policy_warnings(context, goal, moves), *target_warnings(end, moves))
    marks = Marks(over_used=tuple(sorted(goal.marking.over_used)), under_used=tuple(sorted(goal.marking.under_used)))
    plan = Plan(
        created_at=snapshot.taken_at,
        cloud=snapshot.cloud,
        policy=context.policy,
        before=before,
        after=figures(end, left),
        lower_bounds=lower_bounds,
        costs=gains.costs(),
        balancer=marks if goal.balancer.mark else None,
        slots=slots,
        emptied_hosts=empty.off,
        spare_hosts=empty.spare,
        load_coverage=load_coverage(context),
        moves=tuple(moves),
        left_in_place=tuple(_left_in_place(context, resting, moves)),
        unchecked=tuple(unchecked(context, moves)),
        warnings=(*warnings, *[_OUT_OF_TIME] * (stopped_by == "time_limit")),
        hosts=hosts,
        hypervisors=hypervisors_for(context, moves),
        kubernetes=clusters_for(context),
        rule_matches=tuple(
            RuleMatches(rule=rule.label, servers=len(servers), others=len(others))
            for rule, servers, others in context.rulebook.selections
        ),
        search=SearchRecord(
            seed=seed, stopped_by=stopped_by, generations=found.generations, convergence=_convergence(found.history)
        ),
    )
    shortfalls = goal.shortfalls(plan, end, unresolved.obstacle(resting))
    plan = replace(plan, unresolved=(*unresolved.entries([*left, *_soft_groups_left(end, moves)]), *shortfalls))
    plan = goal.finished(plan, outcome)
    return plan if moves else replace(plan, why_empty=why_empty(plan, goal, searcher.compiled, unresolved, resting))


def hypervisors_for(context: Context, moves: Sequence[Move]) -> Hypervisors | None:
    """For the checks around a run. That of failover looks at every host."""
    if not (moves and context.snapshot.cloud):
        return None
    hosts = (
        context.hosts if context.policy.failover else {host for move in moves for host in (move.source, move.target)}
    )
    return hypervisors_of(context.snapshot, {move.server_id for move in moves}, hosts)


def _stopped_by(outcome: GoalOutcome) -> str:
    """One search among several may meet its own bound, which proves nothing of the plan."""
    return "stall" if outcome.found.stopped_by == "bound" and not outcome.proven else outcome.found.stopped_by


def _soft_groups_left(end: Replay, moves: Sequence[Move]) -> Iterator[Violation]:
    """Those that the plan was to part, or has a hand in."""
    moved = {move.server_id for move in moves}
    is_soft = end.context.policy.kubernetes_workloads == "soft"
    found = (*soft_breaches(end), *(e for e in exposed_groups(end) if is_soft and e.kind == "kubernetes_workload"))
    return (each for each in found if end.context.policy.part_soft_groups or moved & {*each.server_ids})


def _convergence(history: Sequence[Score]) -> tuple[Generation, ...]:
    """Only the generations that brought something."""
    return tuple(
        Generation(number=number, rules_mended=round(-score.hard / VIOLATION), cost=round(score.cost, 3))
        for number, score in enumerate(history)
        if not number or score < history[number - 1]
    )


def _lower_bounds(searcher: Searcher) -> LowerBounds:
    bounds = Bounds(searcher.compiled.problem)
    rounded = {name: round(value, 3) for name, value in bounds.deviations.items()}
    return LowerBounds(
        repair_moves=bounds.repair_moves,
        vcpu_deviation=rounded.get("vcpu_balance"),
        memory_deviation_gib=rounded.get("memory_balance"),
    )


def _host_changes(start: Replay, end: Replay, moves: Sequence[Move]) -> Iterator[HostChange]:
    for name in sorted({host for move in moves for host in (move.source, move.target)}):
        yield HostChange(
            name=name,
            vcpu_capacity=start.context.hosts[name].vcpu_capacity,
            memory_capacity_mb=start.context.hosts[name].memory_capacity_mb,
            before=start.load(name),
            after=end.load(name),
        )


def _left_in_place(context: Context, resting: Mapping[str, Refusal], moves: list[Move]) -> Iterator[LeftInPlace]:
    moved = {move.server_id for move in moves}
    cooling = {each: why for each, why in resting.items() if why.code == "cooldown" and each not in moved}
    held = cooling | context.shared(pinned_servers)
    for server in context.snapshot.servers:
        if server.host in context.in_scope and (found := held.get(server.id)):
            yield LeftInPlace(server_id=server.id, server_name=server.name, code=found.code, reason=found.reason)
