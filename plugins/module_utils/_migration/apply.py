"""One call's work on a plan: find what is done, check, move a batch, and check again."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from .._checking.plan_check import gaps, other_cloud
from .._checking.replay import Replay
from .._model.errors import EvenkeelError, InputError, abridge
from .._model.plan import Figures, Plan, refuse_waves
from .._model.policy import Policy
from .._model.result import FailedCheck, MoveResult, Result
from .._policy.context import Context, Refusal
from .._policy.pools import pools_of
from .checks import safety
from .checks.age import too_old
from .checks.emptied import really_empty
from .checks.plan_state import check_before, figures_of, misnamed, named, once_landed, record_made
from .checks.resume import (
    cold_moves_in_flight,
    cold_record_is_late,
    failed_attempts,
    is_between_states,
    moves_in_flight,
    moves_made,
)
from .clock import Clock
from .cycle import Cycle
from .environment import Environment
from .heartbeat import with_heartbeat
from .ledger import Ledger
from .scheduling.control import check_control
from .scheduling.gate import halt_after
from .settings.limits import Limits
from .watching.cold import ColdWatch
from .watching.watch import Watch

_GRACE_SECONDS = (5, 5, 10)  # for the last steps of a migration that a killed run left


@dataclass(frozen=True)
class Applied:
    result: Result
    changed: bool = False
    steps: tuple[int, ...] = ()  # the moves that this call completed, or in check mode would make
    remaining: int = 0  # the moves that a next batch should take
    next_batch: tuple[int, ...] = ()


def apply_plan(
    plan: Plan,
    limits: Limits,
    env: Environment,
    *,
    earlier: Sequence[MoveResult] = (),
    check_only: bool = False,
    only_steps: Collection[int] | None = None,
) -> Applied:
    """`earlier` holds the outcomes of this run's last batch. Raises only before anything has moved.

    With `only_steps`, any other move fails without reaching Nova: the operator's tasks have not prepared its server.
    """
    refuse_waves(plan)
    with with_heartbeat(env.progress) as progress:
        began_on = {move.server_id: move.source for move in reversed(plan.moves)}
        context = Context(env.compute.snapshot(), plan.policy or Policy(), began_on=began_on, clusters=plan.kubernetes)
        check_control(context.snapshot, limits)
        plan = replace(plan, moves=tuple(named(move, context) for move in plan.moves))
        return _Call(plan, context, limits, replace(env, progress=progress), check_only, only_steps).run(earlier)


class _Call:
    def __init__(
        self,
        plan: Plan,
        context: Context,
        limits: Limits,
        env: Environment,
        check_only: bool,
        only_steps: Collection[int] | None,
    ) -> None:
        self.plan, self.context, self.limits, self.env = plan, context, limits, env
        self.moves = dict(enumerate(plan.moves, 1))
        self.ledger = Ledger(plan, context.snapshot.cloud, env.clock, env.save)
        self.ledger.check_only, self.only_steps = check_only, only_steps
        for step, move in self.moves.items():
            if server := context.servers.get(move.server_id):
                self.ledger.note(step, **context.snapshot.size_and_owner(server))
        self.offered: Collection[int] = self.moves.keys()  # the steps from which this call takes its batch
        self.dropped: set[int] = set()  # those that a voluntary stop has ruled out

    def run(self, earlier: Sequence[MoveResult]) -> Applied:
        ledger = self.ledger
        ledger.warnings += (*gaps(self.plan), *misnamed(self.plan, self.context))
        ledger.problems += other_cloud(self.context.snapshot, self.plan)
        if ledger.problems:  # another cloud's plan: its moves mean nothing here
            return self._refuse()
        self._carry_over(earlier)
        if stopped_by := halt_after(ledger.moves, self.limits) or self._adopt():
            return self._conclude(stopped_by, (), changed=False)
        self.context = once_landed(self.context, [self.moves[step] for step in ledger.steps("unknown")])
        check_before(self.plan, self.context, self.env.compute, ledger, self.dropped)
        if not earlier:  # or this run has passed the check already
            ledger.problems += too_old(self.plan, self.limits.max_plan_age, self.env.compute, ledger)
        if ledger.problems:
            ledger.note_servers(self.context.snapshot)
            return self._refuse()
        batch = [step for step in self._batch() if step in self.offered]
        cycle = self._cycle(self._waiting(), batch)
        if ledger.check_only:
            return self._preview(cycle, batch)
        cycle.run()
        stopped_by = cycle.stopped_by
        if stopped_by and (unfinished := cycle.left_to_finish()):
            # They go as further batches, since the operator's tasks must run around them too.
            self.dropped |= set(self._waiting()) - unfinished
            ledger.leave_stopped(self.dropped, stopped_by)
            stopped_by = None
        return self._conclude(stopped_by, batch, cycle.requested)

    def _waiting(self) -> list[int]:
        return [step for step in self.ledger.steps("not_started") if step not in self.dropped]

    def _batch(self) -> list[int]:
        return self._waiting()[: self.limits.batch_size or None]

    def _cycle(self, steps: Collection[int] = (), batch: Collection[int] = ()) -> Cycle:
        return Cycle(self.context, self.moves, steps, batch, self.limits, self.env, self.ledger, self.only_steps)

    def _carry_over(self, earlier: Sequence[MoveResult]) -> None:
        """What an earlier batch settled is not tried again, and its failures count against the budget."""
        ours = [(move.server_id, move.target) for move in self.plan.moves]
        if earlier and [(move.server_id, move.target) for move in earlier] != ours:
            raise InputError(
                "earlier_moves: these are not this plan's moves. Pass the last batch's 'moves' as they are."
            )
        for step, move in enumerate(earlier, 1):
            if move.code == "run_stopped":
                self.dropped.add(step)
            if step in self.dropped or (move.outcome != "not_started" and move.code != "in_flight"):
                self.ledger.moves[step] = move
        if any(move.code == "later_batch" for move in earlier):
            # A skip must not pull in a server for which the operator's tasks have not run.
            self.offered = set(self._batch())

    def _adopt(self) -> Refusal | None:
        """Watch to their end the plan's moves that a killed run left in flight, and then look at the cloud anew."""
        compute, ledger = self.env.compute, self.ledger
        self._let_settle()
        host_of = {server.id: server.host for server in self.context.snapshot.servers}
        cold = cold_moves_in_flight(self.moves, self._waiting(), self.context, compute)
        live = any(self.context.servers[each].status == "MIGRATING" for each in host_of.keys() & self._server_ids())
        if not (live or cold):
            return None
        # First, so that the result is true of them however the adoption ends.
        record_made({step: made for step, made in moves_made(self.plan, host_of, compute).items() if made}, ledger)
        flying, cycle = moves_in_flight(self.moves, self._waiting(), self.context, compute) | cold, self._cycle()
        for step, start in flying.items():
            watch, move = ColdWatch if step in cold else Watch, self.moves[step]
            source = self.context.config_of(move.source)
            cycle.adopt(step, watch(self.env, self.limits, move, start, adopted=True, source=source))
        if flying and ledger.check_only:
            return None
        if flying:
            ledger.save()
            cycle.run()
        try:
            if not self.env.cancelled():
                self.context = replace(self.context, snapshot=compute.snapshot())
        except EvenkeelError as error:
            ledger.problems.append(FailedCheck(code="cloud_unreachable", reason=str(error).rstrip(".")))
            return Refusal("problem", "the cloud could not be read")
        return cycle.stopped_by

    def _let_settle(self) -> None:
        for seconds in _GRACE_SECONDS:
            if self.env.cancelled() or not self._is_unsettled():
                return
            self.env.progress("waiting for an earlier migration to settle")
            self.env.clock.sleep(seconds)
            self.context = replace(self.context, snapshot=self.env.compute.snapshot())

    def _is_unsettled(self) -> bool:
        context, compute, waiting = self.context, self.env.compute, (self.moves[step] for step in self._waiting())
        return is_between_states(self._server_ids(), context, compute) or cold_record_is_late(waiting, context, compute)

    def _server_ids(self) -> set[str]:
        return {self.moves[step].server_id for step in self._waiting()}

    def _refuse(self) -> Applied:
        ledger = self.ledger
        waiting = ledger.steps("not_started")
        ledger.leave(waiting, "pre_check_failed", "the plan did not pass the checks on fresh facts")
        if waiting and ledger.steps("completed"):  # an earlier batch or run began the plan
            ledger.problems += safety.after_run(Replay(self.context), self.plan, ledger.moves)
        return Applied(ledger.save(ended=True))

    def _preview(self, cycle: Cycle, batch: list[int]) -> Applied:
        ledger = self.ledger
        waiting = ledger.steps("not_started")
        cycle.preview()
        if cycle.stopped_by:
            self._stop(waiting, cycle.stopped_by)
            return Applied(ledger.save(ended=True))
        ledger.leave(waiting, "check_mode", "it passed the checks, and would be made")
        for step, record in failed_attempts(self.plan, waiting, self.env.compute).items():
            reason = f"Nova's record of an earlier attempt says {record.status}, and it would be tried again"
            ledger.record(step, "not_started", "failed_earlier", reason, migration_id=record.id)
        cloud = Replay(self.context)
        ledger.after = figures_of(cloud)
        if not ledger.steps("unknown"):
            for step in waiting:
                cloud.apply(self.moves[step])
            foreseen = {s: replace(m, outcome="completed") if s in waiting else m for s, m in ledger.moves.items()}
            ledger.problems += safety.after_run(cloud, self.plan, foreseen)
        return Applied(ledger.save(ended=True), bool(waiting), tuple(waiting), next_batch=tuple(batch))

    def _stop(self, waiting: Iterable[int], why: Refusal) -> None:
        self.ledger.stopped_by = why.code
        self.ledger.leave_stopped(waiting, why)

    def _conclude(self, stopped_by: Refusal | None, batch: Collection[int], changed: bool) -> Applied:
        ledger = self.ledger
        if stopped_by and stopped_by.code == "cancelled":
            # Whoever cancelled is not waiting for a look at the whole cloud.
            self._stop(ledger.steps("not_started"), stopped_by)
            ledger.problems += safety.after_cancel(self.context, self.plan, ledger.moves)
            ledger.note_servers(self.context.snapshot, [*batch, *self._adopted()])
            return Applied(ledger.save(ended=True), changed)
        after = self._check_batch(batch) if changed else Replay(self.context)
        if ledger.problems and not stopped_by:
            stopped_by = Refusal("problem", ledger.problems[0].reason)
        if stopped_by and ledger.steps("not_started"):
            self._stop(ledger.steps("not_started"), stopped_by)
        waiting = [] if stopped_by else self._waiting()
        if self.dropped and not waiting:
            ledger.stopped_by = ledger.stopped_by or ledger.moves[min(self.dropped)].stopped_by
        ledger.leave(waiting, "later_batch", "it is left for a later batch")
        if after:
            ledger.after = self._figures_after(after)
            if not waiting:
                ledger.problems += safety.after_run(after, self.plan, ledger.moves)
                self._note_emptied(after.context if changed else None)
        if after and not waiting:
            ledger.note_servers(after.context.snapshot)
        elif not waiting:
            ledger.note_servers(self.context.snapshot, batch)
        completed = tuple(step for step in ledger.steps("completed") if step in batch)
        return Applied(
            ledger.save(ended=True), changed, completed, len(waiting), tuple(self._batch() if waiting else ())
        )

    def _adopted(self) -> list[int]:
        return [step for step, move in self.ledger.moves.items() if move.adopted]

    def _figures_after(self, after: Replay) -> Figures:
        """On the hosts of `before`. Without an empty host that Nova has just disabled, the rest would look even."""
        was, now = ({h.name for h in c.snapshot.hosts if c.takes_servers(h)} for c in (self.context, after.context))
        if changed := sorted(was ^ now):
            self.ledger.warnings.append(
                f"These hosts left or joined service during the run: {abridge(changed)}. "
                "The deviations before and after compare the hosts that were in service before."
            )
        return figures_of(after, self.plan.emptied_hosts, self.context.shared(pools_of))

    def _note_emptied(self, fresh: Context | None) -> None:
        ledger, compute, planned = self.ledger, self.env.compute, self.plan.emptied_hosts
        if not planned or ledger.check_only:
            return
        try:
            ledger.emptied_hosts = really_empty(planned, fresh.snapshot if fresh else compute.snapshot(), compute)
        except EvenkeelError as error:
            reason = f"the hosts to empty could not be checked: {str(error).rstrip('.')}"
            ledger.problems.append(FailedCheck(code="post_check_unavailable", reason=reason))
            return
        if in_use := [name for name in planned if name not in ledger.emptied_hosts]:
            ledger.warnings.append(
                f"Do not switch off {abridge(in_use)}. The plan was to empty them, but they were not seen to be empty."
            )

    def _check_batch(self, batch: Collection[int]) -> Replay | None:
        ledger = self.ledger
        latest = {move.server_id: move for step in batch if (move := ledger.moves[step]).started_at}
        moved = {server_id: move for server_id, move in latest.items() if move.outcome == "completed"}
        try:
            ledger.problems += safety.allocations_left(self.env.compute, ledger.moves, batch)
            after = Replay(replace(self.context, snapshot=self.env.compute.snapshot()))
            ledger.problems += safety.after_batch(self.context, after, moved)
        except EvenkeelError as error:
            reason = f"the cloud could not be checked after the moves: {str(error).rstrip('.')}"
            ledger.problems.append(FailedCheck(code="post_check_unavailable", reason=reason))
            return None
        ledger.problems += safety.late_errors(after.context, latest.values())
        ledger.warnings += (
            f"{move.server_name} was deleted or shelved after its move."
            for server_id, move in moved.items()
            if server_id not in after.host_of
        )
        return after


def never_began(plan: Plan, error: EvenkeelError, clock: Clock, save: Callable[[Result], object]) -> None:
    """Record a run that got no facts, or the result of an earlier one would pass for its own."""
    ledger = Ledger(plan, None, clock, save)
    ledger.problems.append(FailedCheck(code="pre_check_unavailable", reason=str(error).rstrip(".")))
    ledger.leave(ledger.moves, "pre_check_failed", "the plan could not be checked, so this run requested nothing")
    ledger.save(ended=True)
