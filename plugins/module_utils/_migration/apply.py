"""One call's work on a plan: find what is done, check, move a batch, and check again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from .._checking.replay import Replay
from .._checking.verdict import gaps, other_cloud
from .._checking.violations import figures, violations
from .._model.errors import EvenkeelError
from .._model.plan import Figures, Move, Plan
from .._model.policy import Policy
from .._model.result import Problem, Result
from .._policy.facts import Facts
from . import checks
from .clock import Clock
from .compute import Compute, Migration
from .cycle import Cycle
from .ledger import Ledger
from .limits import Limits
from .resume import moves_made


@dataclass(frozen=True)
class Applied:
    result: Result
    changed: bool = False
    steps: tuple[int, ...] = ()  # the moves that this call completed, or in check mode would make
    remaining: int = 0  # the moves that a next batch should take


def apply_plan(
    plan: Plan,
    compute: Compute,
    limits: Limits,
    *,
    clock: Clock,
    progress: Callable[[str], None],
    save: Callable[[Result], object],
    check_only: bool = False,
) -> Applied:
    """Raises only before anything has moved."""
    facts = Facts(compute.snapshot(), plan.policy or Policy())
    plan = replace(plan, moves=tuple(_named(move, facts) for move in plan.moves))
    ledger = Ledger(plan, facts.snapshot.cloud, clock, save)
    _check_before(plan, facts, compute, ledger)
    waiting = ledger.steps("not_started")
    if ledger.problems:
        ledger.leave(waiting, "pre_check_failed", "the plan did not pass the checks on fresh facts")
        if waiting and ledger.steps("completed"):  # an earlier batch or run began the plan
            ledger.problems += checks.after_run(Replay(facts), plan, ledger.moves)
        return Applied(ledger.save(ended=True))
    if check_only and waiting:
        ledger.leave(waiting, "check_mode", "it passed the checks, and would be made")
        return Applied(ledger.save(ended=True), changed=True, steps=tuple(waiting))

    batch = {step: plan.moves[step - 1] for step in waiting[: limits.batch_size or None]}
    cycle = Cycle(
        facts=facts, moves=batch, compute=compute, limits=limits, clock=clock, ledger=ledger, progress=progress
    )
    cycle.run()
    after = _check_batch(facts, batch, compute, ledger) if cycle.requested else Replay(facts)
    waiting = ledger.steps("not_started")
    goes_on = bool(waiting) and not cycle.stopped_by
    if goes_on:
        ledger.leave(waiting, "later_batch", "it is left for a later batch")
    else:
        ledger.leave(waiting, "run_stopped", f"the run stopped: {cycle.stopped_by}")
    if after:
        ledger.after = _figures(after)
        if not goes_on:
            ledger.problems += checks.after_run(after, plan, ledger.moves)
    result = ledger.save(ended=True)
    completed = tuple(step for step in ledger.steps("completed") if step in batch)
    return Applied(result, cycle.requested, completed, len(waiting) if goes_on and result.status != "failed" else 0)


def never_began(plan: Plan, error: EvenkeelError, clock: Clock, save: Callable[[Result], object]) -> None:
    """Record a run that got no facts, or the result of an earlier one would pass for its own."""
    ledger = Ledger(plan, None, clock, save)
    ledger.problems.append(Problem(code="pre_check_unavailable", reason=str(error).rstrip(".")))
    ledger.leave(ledger.moves, "pre_check_failed", "the plan could not be checked, so this run requested nothing")
    ledger.save(ended=True)


def _named(move: Move, facts: Facts) -> Move:
    server = facts.servers.get(move.server_id)
    return replace(move, server_name=move.server_name or (server and server.name) or move.server_id)


def _misnamed(plan: Plan, facts: Facts) -> Iterator[str]:
    """Only a warning, since owners rename servers. But in a plan written by hand, the id may be the wrong one."""
    for step, move in enumerate(plan.moves, 1):
        if (server := facts.servers.get(move.server_id)) and server.name and server.name != move.server_name:
            yield f"Move {step} names {move.server_name}, but the server with its id is called {server.name}."


def _check_before(plan: Plan, facts: Facts, compute: Compute, ledger: Ledger) -> None:
    ledger.warnings += (*gaps(plan), *_misnamed(plan, facts))
    ledger.problems += other_cloud(facts.snapshot, plan)
    if ledger.problems:  # another cloud's plan: its moves mean nothing here
        return
    cloud = Replay(facts)
    made = moves_made(plan, cloud.host_of, compute)
    _record_made(made, ledger)
    ledger.problems += checks.before_run(facts, plan, made)
    ledger.before = _figures_without(cloud, (plan.moves[step - 1] for step in sorted(made, reverse=True)))


def _record_made(made: Mapping[int, Migration | None], ledger: Ledger) -> None:
    for step, record in made.items():
        if record:
            ledger.record(
                step, "completed", migration_id=record.id, started_at=record.created_at, ended_at=record.updated_at
            )
        else:
            reason = "the server is already past this move, but Nova has no completed live migration for it"
            ledger.record(step, "skipped", "already_moved", reason)


def _check_batch(before: Facts, batch: Iterable[int], compute: Compute, ledger: Ledger) -> Replay | None:
    try:
        after = Replay(Facts(compute.snapshot(), before.policy))
    except EvenkeelError as error:
        reason = f"the cloud could not be checked after the moves: {str(error).rstrip('.')}"
        ledger.problems.append(Problem(code="post_check_unavailable", reason=reason))
        return None
    latest = {move.server_id: move for step in batch if (move := ledger.moves[step]).outcome != "not_started"}
    moved = {server_id: move for server_id, move in latest.items() if move.outcome == "completed"}
    ledger.problems += checks.after_batch(before, after, moved)
    ledger.warnings += (
        f"{move.server_name} was deleted or shelved after its move."
        for server_id, move in moved.items()
        if server_id not in after.host_of
    )
    return after


def _figures_without(cloud: Replay, latest_first: Iterable[Move]) -> Figures:
    """Take back the moves of earlier batches, so that `before` means before the whole plan."""
    for move in latest_first:
        cloud.apply(replace(move, source=move.target, target=move.source))
    return _figures(cloud)


def _figures(cloud: Replay) -> Figures:
    return figures(cloud, violations(cloud))
