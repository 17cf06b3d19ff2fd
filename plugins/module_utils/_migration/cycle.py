"""The scheduling cycle: refresh, obey the operator, start what may start, watch what has started.

Moves in flight are looked at every `poll_interval`. A whole cycle runs every `max_poll_interval`, or as soon as a
move ends.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

from .._model.errors import CloudError, InputError
from .._model.plan import Move
from .._model.result import FailedCheck, MoveResult
from .._policy.context import Context, Refusal
from .checks.late_arrivals import LateArrivals
from .checks.safety import before_move
from .checks.triage import needs
from .compute import RequestDeferred, RequestRefused, ServerState
from .environment import Environment
from .ledger import Ledger
from .narration import Narrator
from .scheduling.control import read_command
from .scheduling.dispatch import Dispatcher
from .scheduling.estimates import Estimates
from .scheduling.gate import Gate, halt_after
from .settings.limits import Limits
from .watching.cold import ColdWatch
from .watching.probe import answering_address
from .watching.watch import SETTLE_SECONDS, Ending, Start, Watch

_CANCELLED = Refusal("cancelled", "it was cancelled")


class Cycle:
    """Moves in flight are always watched to their end, unless the run is cancelled."""

    def __init__(
        self,
        context: Context,
        plan: Mapping[int, Move],
        steps: Collection[int],
        batch: Collection[int],
        limits: Limits,
        env: Environment,
        ledger: Ledger,
        only_steps: Collection[int] | None,
    ) -> None:
        """It starts only the `batch`, but looks ahead over all the `steps` that are left."""
        self.requested = False
        self.stopped_by: Refusal | None = None
        self._plan, self._limits, self._env, self._ledger = plan, limits, env, ledger
        self._only_steps, self._config_of = only_steps, context.config_of
        self._compute, self._clock = env.compute, env.clock
        estimates = Estimates(self._compute.history() if steps else (), context.servers)
        made = ledger.steps("completed")
        self._dispatcher = Dispatcher(context, plan, steps, made, limits, estimates, self._clock.seconds())
        self._gate = Gate(limits, self._clock, self._dispatcher, batch, proven=bool(made))
        finished = len(ledger.steps("completed", "failed", "skipped"))
        self._narrator = Narrator(self._clock, env.progress, len(plan), finished)
        self._late_arrivals = LateArrivals(self._compute, context)
        self._watches: dict[int, Watch] = {}
        self._put_back: set[int] = set()
        self._closed_hosts: Mapping[str, str] = {}
        self._blind_since: float | None = None
        self._last_activity = self._clock.seconds()

    def adopt(self, step: int, watch: Watch) -> None:
        self._watches[step] = watch
        self._ledger.record(step, "unknown", "in_flight", "its end had not been seen", adopted=True)

    def preview(self) -> None:
        """Note what the first cycle would find, and start nothing."""
        self._note_priorities(self._dispatcher.waiting)
        self._gate.obey(read_command(self._compute, self._limits))
        self.stopped_by = self._gate.why_no_start() if self._gate.has_work and not self._gate.left_to_finish() else None

    def left_to_finish(self) -> set[int]:
        return set() if self.stopped_by == _CANCELLED else self._gate.left_to_finish()

    def run(self) -> None:
        next_cycle = -math.inf
        while not self._is_cancelled():
            if self._clock.seconds() >= next_cycle:
                self._cycle()
                now = self._clock.seconds()
                next_cycle = now + self._limits.max_poll_interval
                next_cycle = min(next_cycle, self._gate.next_start) if self._gate.next_start > now else next_cycle
            if not self._watches and self._has_ended():
                break
            self._clock.sleep(min(self._limits.poll_interval, max(self._narrator.due_in, 0.1)))
            for step, watch in list(self._watches.items()):
                doubted = watch.in_doubt
                if ending := watch.poll():
                    self._collect(step, ending)
                if ending or doubted > watch.in_doubt:
                    next_cycle = -math.inf
                self._heartbeat()
            self._heartbeat()
        self._note_priorities(self._dispatcher.waiting)
        self._ledger.statistics = self._narrator.statistics(self._dispatcher.seconds_left(self._clock.seconds()))

    def _is_cancelled(self) -> bool:
        if self._env.cancelled():
            self.stopped_by = _CANCELLED
        return self.stopped_by is not None

    def _has_ended(self) -> bool:
        self._halt_on_problems()
        if not self._gate.has_work:
            self.stopped_by = self._gate.halt
            return True
        waited = self._clock.seconds() - max(self._last_activity, self._gate.next_start)
        self.stopped_by = self._gate.why_no_start()
        if not self.stopped_by and waited >= self._limits.max_wait:
            cause = self._gate.pause or "other migrations held the slots"
            self.stopped_by = Refusal("max_wait", f"nothing could start for {waited:.0f} s: {cause}")
        return self.stopped_by is not None

    def _halt_on_problems(self) -> None:
        for problem in self._ledger.problems[:1]:
            self._gate.halt_for("problem", problem.reason)

    def _cycle(self) -> None:
        """Decides nothing unless every read of this cycle succeeds."""
        for watch in self._watches.values():
            watch.look_for_a_stall()
            self._heartbeat()
        self._halt_on_problems()
        if not self._gate.has_work or self._gate.halt:
            return
        try:
            while self._refresh() and (step := self._next_step()) is not None:
                self._start(step, self._plan[step])
                self._heartbeat()
            self._blind_since = None
        except InputError as error:  # a new server's name has defeated a pattern; moves in flight are still watched
            self._ledger.problems.append(FailedCheck(code="pre_check_unavailable", reason=str(error).rstrip(".")))
        except CloudError as error:
            self._blind_since = self._clock.seconds() if self._blind_since is None else self._blind_since
            if self._clock.seconds() - self._blind_since >= SETTLE_SECONDS:
                reason = f"the cloud could not be read for {SETTLE_SECONDS} s: {str(error).rstrip('.')}"
                self._ledger.problems.append(FailedCheck(code="cloud_unreachable", reason=reason))
        self._ledger.statistics = self._narrator.statistics(self._dispatcher.seconds_left(self._clock.seconds()))

    def _refresh(self) -> bool:
        """Returns whether a move could start. It runs before each start, so that another run's are seen in time."""
        if not self._gate.has_work:
            return False
        paused = self._gate.pause
        self._gate.obey(read_command(self._compute, self._limits))
        if paused != self._gate.pause:
            self._narrator.say(f"paused: {self._gate.pause}" if self._gate.pause else "resumed")
        if len(self._watches) >= self._limits.max_parallel or any(watch.in_doubt for watch in self._watches.values()):
            return False
        self._closed_hosts = self._compute.closed_hosts()
        ours = {watch.move.server_id for watch in self._watches.values()}
        self._dispatcher.observe_others(self._compute.migrations_in_flight(ours), self._clock.seconds())
        return True

    def _is_open(self) -> bool:
        self._halt_on_problems()
        return not self._is_cancelled() and self._gate.is_open(len(self._watches))

    def _next_step(self) -> int | None:
        return self._dispatcher.next_step(self._clock.seconds(), self._gate.may_start) if self._is_open() else None

    def _start(self, step: int, move: Move) -> None:
        limits = self._limits
        # Nova calls Neutron and Cinder with our token after the copy, so it must last as long as it can.
        token_seconds = self._compute.renew_token()
        older = {each.id for each in self._compute.migrations(move.server_id)}
        state = self._compute.server(move.server_id)
        if state is None:
            return self._lose(step, Ending("skipped", "server_missing", "the server has been deleted"))
        snapshots = self._late_arrivals.snapshots
        if refusal := before_move(self._late_arrivals, self._dispatcher.cloud, self._closed_hosts, move, state):
            return self._lose(step, Ending("skipped", refusal.code, refusal.reason))
        if self._late_arrivals.snapshots > snapshots and step not in self._put_back:
            # A snapshot can take minutes, so all else is read again. Only once, or the move might never start.
            return self._put_back.add(step)
        address = answering_address(state, limits, self._env.port_answers) if limits.probe_port else None
        unstarted = self._ledger.moves[step]
        self._note_priorities([step])
        # Saved before the request, so that the file of a killed run never calls a started move not started.
        self._ledger.record(step, "unknown", "in_flight", "its end had not been seen", started_at=self._clock.now())
        self._ledger.save()
        # Asked again, since the checks took time.
        if not (self._is_open() and self._gate.fits_window(step)):
            return self._take_back(step, unstarted)
        try:
            watch = ColdWatch if move.kind == "cold" else Watch
            start = Start(state, older, self._compute.now())
            self._request(step, watch(self._env, limits, move, start, address, source=self._config_of(move.source)))
        except CloudError:  # nothing reached Nova
            self._take_back(step, unstarted)
            raise
        return self._warn_of_short_token(step, token_seconds)

    def _warn_of_short_token(self, step: int, token_seconds: float | None) -> None:
        if token_seconds is not None and token_seconds < (expected := self._dispatcher.seconds(step)):
            warning = (
                f"Move {step} should take {expected:.0f} s, and a token lasts {token_seconds:.0f} s. Unless nova.conf "
                "sets [service_user] send_service_user_token, Nova cannot finish a move after the token has expired."
            )
            self._ledger.warnings.append(warning)
            self._narrator.say(warning)

    def _take_back(self, step: int, unstarted: MoveResult) -> None:
        self._ledger.moves[step] = unstarted
        self._ledger.save()

    def _request(self, step: int, watch: Watch) -> None:
        try:
            if self._only_steps is not None and step not in self._only_steps:
                raise RequestRefused("it was not requested, because it joined the batch after the batch was announced")
            if watch.move.kind == "cold":
                self._compute.request_cold_migration(watch.move.server_id, watch.move.target)
            else:
                self._compute.request_migration(watch.move.server_id, watch.move.target)
        except RequestDeferred:
            raise
        except RequestRefused as error:
            return self._lose(step, Ending("failed", "request_refused", str(error).rstrip(".")))
        except CloudError as error:
            watch.request_error = str(error).rstrip(".")
        self._dispatcher.start(step, self._clock.seconds())
        self._gate.note_start()
        self._watches[step], self.requested = watch, True
        return None

    def _collect(self, step: int, ending: Ending) -> None:
        watch = self._watches.pop(step)
        self._last_activity = self._clock.seconds()
        server: ServerState | None = watch.server
        seen: dict[str, Any] = {
            "migration_id": watch.record and watch.record.id,
            "host": server and server.host,
            "server_status": server and server.status,
            "ended_at": None if ending.outcome == "unknown" else self._clock.now(),
            "probe": watch.probe,
            "forced": watch.forced,
        }
        self._ledger.problems += watch.problems(step, ending)
        if ending.outcome != "completed":
            return self._lose(step, ending, **seen)
        if not watch.adopted:
            if watch.move.kind == "live":
                self._dispatcher.estimates.learn(watch.before.memory_mb, watch.before.disk_gb, watch.took)
            if watch.source_released:
                self._dispatcher.finish(step, self._clock.seconds())
        self._gate.proven = True
        self._narrator.count(watch.before.memory_mb, watch.took)
        self._ledger.record(step, "completed", **seen)
        if watch.forced:
            self._ledger.warnings.append(
                f"{watch.move.server_name} was forced to complete its move, so its guest was frozen for a time, "
                "or ran slowly in post-copy. Check its clock and its services."
            )
        if watch.guest_unseen:
            self._ledger.warnings.append(
                f"{watch.move.server_name} has moved, but Nova gave no diagnostics, so its guest was not seen to run."
            )
        self._ledger.save()
        return self._narrator.outcome(self._ledger.moves[step], watch.took)

    def _lose(self, step: int, ending: Ending, **seen: Any) -> None:
        self._ledger.record(step, **ending._asdict(), **seen)
        lost: dict[int, int] = {}
        self._gate.halt = self._gate.halt or halt_after(self._ledger.moves, self._limits)
        if not self._gate.halt and not self._ledger.moves[step].adopted:
            lost = self._dispatcher.give_up(step)
        else:
            self._dispatcher.withdraw(step)
        for other, cause in lost.items():
            why = needs(cause)
            self._ledger.record(other, "skipped", why.code, why.reason)
        self._ledger.save()
        for each in (step, *lost):
            self._narrator.outcome(self._ledger.moves[each])

    def _note_priorities(self, steps: Collection[int]) -> None:
        for step, terms in self._dispatcher.breakdowns(steps, self._clock.seconds()).items():
            seconds = round(self._dispatcher.seconds(step))
            self._ledger.note(
                step, priority=round(sum(terms.values()), 2), priority_terms=terms, estimated_seconds=seconds
            )

    def _heartbeat(self) -> None:
        """Called between reads too, since a slow API can make one cycle long."""
        if self._narrator.due_in > 0:
            return
        gate, left = self._gate, self._dispatcher.seconds_left(self._clock.seconds())
        held_by = "stopping" if gate.halt or gate.stop else "paused" if gate.pause else None
        held_by = "the cloud does not answer" if self._blind_since is not None else held_by
        self._narrator.heartbeat(self._watches.values(), len(self._dispatcher.waiting), left, held_by)
