"""The loop that starts moves and collects their outcomes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._model.errors import CloudError, abridge
from .._model.plan import Move
from .._model.result import Problem
from .._policy.facts import Facts
from .checks import before_move
from .clock import Clock
from .compute import Compute, RequestRefused
from .dispatch import Dispatcher
from .ledger import Ledger
from .limits import Limits
from .watch import Ending, Watch

HEARTBEAT_SECONDS = 30


class Cycle:
    """Anything but a completed move stops new starts. Moves in flight are always watched to their end."""

    def __init__(
        self,
        *,
        facts: Facts,
        moves: Mapping[int, Move],
        compute: Compute,
        limits: Limits,
        clock: Clock,
        ledger: Ledger,
        progress: Callable[[str], None],
    ) -> None:
        self.requested = False
        self._facts, self._compute, self._limits, self._clock = facts, compute, limits, clock
        self._ledger, self._progress = ledger, progress
        self._dispatcher = Dispatcher(facts, moves, limits)
        self._watches: dict[int, Watch] = {}
        self._setback: str | None = None
        self._last_line = clock.seconds()

    @property
    def stopped_by(self) -> str | None:
        return self._setback or next((problem.reason for problem in self._ledger.problems), None)

    def run(self) -> None:
        self._start_moves()
        while self._watches:
            self._clock.sleep(self._limits.poll_interval)
            for step, watch in list(self._watches.items()):
                if ending := watch.poll():
                    self._collect(step, ending)
            self._start_moves()
            self._heartbeat()

    def _start_moves(self) -> None:
        while not self.stopped_by and not any(watch.in_doubt for watch in self._watches.values()):
            if (step := self._dispatcher.next_step()) is None:
                return
            try:
                self._start(step, self._dispatcher.waiting[step])
            except CloudError as error:
                reason = f"move {step} could not be checked: {str(error).rstrip('.')}"
                self._ledger.problems.append(Problem(code="cloud_unreachable", reason=reason, step=step))

    def _start(self, step: int, move: Move) -> None:
        older = {each.id for each in self._compute.migrations(move.server_id)}
        state = self._compute.server(move.server_id)
        if state is None:
            self._conclude(step, Ending("skipped", "server_missing", "the server has been deleted"))
            return
        if refusal := before_move(self._compute, self._facts, move, state):
            self._conclude(step, Ending("skipped", *refusal))
            return
        # Saved before the request, so that the file of a killed run never calls a started move not started.
        unstarted = self._ledger.moves[step]
        self._ledger.record(step, "unknown", "in_flight", "its end had not been seen", started_at=self._clock.now())
        self._ledger.save()
        if self.stopped_by:
            self._ledger.moves[step] = unstarted
            return
        self._dispatcher.start(step)
        watch = Watch(self._compute, self._clock, move, state, older, self._limits.timeout_for(state.memory_mb))
        try:
            self._compute.request_migration(move.server_id, move.target)
        except RequestRefused as error:
            self._conclude(step, Ending("failed", "request_refused", str(error).rstrip(".")))
            return
        except CloudError as error:
            watch.request_error = str(error).rstrip(".")
        self._watches[step], self.requested = watch, True

    def _collect(self, step: int, ending: Ending) -> None:
        watch = self._watches.pop(step)
        move, server = watch.move, watch.server
        if ending.outcome == "completed" and watch.source_released:
            self._dispatcher.finish(step)
        elif ending.outcome == "completed":
            reason = f"{move.server_name} has moved, but Placement still charges {move.source} for it"
            problem = Problem(code="allocation_left", reason=reason, step=step, server_id=move.server_id)
            self._ledger.problems.append(problem)
        self._conclude(
            step,
            ending,
            f" in {watch.elapsed:.0f} s",
            migration_id=watch.record and watch.record.id,
            host=server and server.host,
            server_status=server and server.status,
            ended_at=None if ending.outcome == "unknown" else self._clock.now(),
        )

    def _conclude(self, step: int, ending: Ending, took: str = "", **seen: Any) -> None:
        self._ledger.record(step, ending.outcome, ending.code, ending.reason, **seen)
        self._ledger.save()
        if ending.outcome != "completed":
            self._setback = self._setback or f"move {step} did not complete"
        move = self._ledger.moves[step]
        detail = f": {ending.reason}" if ending.reason else took
        # The outcome comes first, so that no server's name can make a line begin like another.
        self._say(
            f"[{step}/{len(self._ledger.moves)}] {ending.outcome}  {move.source} -> {move.target}  "
            f"{move.server_name}{detail}"
        )

    def _heartbeat(self) -> None:
        if self._watches and self._clock.seconds() - self._last_line >= HEARTBEAT_SECONDS:
            flying = (f"{watch.move.server_name} ({watch.elapsed:.0f} s)" for watch in self._watches.values())
            self._say(f"in flight: {abridge(flying)}")

    def _say(self, line: str) -> None:
        self._last_line = self._clock.seconds()
        self._progress(line)
