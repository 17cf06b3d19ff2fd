"""One call's work on a plan: find what is done, check, move a batch, and check again."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .._checking.replay import Replay
from .._checking.verdict import gaps, other_cloud
from .._checking.violations import figures, violations
from .._model.errors import EvenkeelError, InputError
from .._model.plan import Figures, Move, Plan
from .._model.policy import Policy
from .._model.result import MoveResult, Problem, Result
from .._policy.facts import Facts, Refusal
from . import checks
from .clock import Clock
from .compute import Migration
from .control import check_control
from .cycle import Cycle
from .ledger import Ledger
from .limits import Limits
from .resume import failed_attempts, moves_in_flight, moves_made
from .surroundings import Surroundings
from .triage import moves_to_skip
from .watch import Watch


@dataclass(frozen=True)
class Applied:
    result: Result
    changed: bool = False
    steps: tuple[int, ...] = ()  # the moves that this call completed, or in check mode would make
    remaining: int = 0  # the moves that a next batch should take
    next_batch: tuple[int, ...] = ()


def apply_plan(
    plan: Plan, limits: Limits, world: Surroundings, *, earlier: Sequence[MoveResult] = (), check_only: bool = False
) -> Applied:
    """`earlier` holds the outcomes of this run's last batch. Raises only before anything has moved."""
    facts = Facts(world.compute.snapshot(), plan.policy or Policy())
    check_control(facts.snapshot, limits)
    plan = replace(plan, moves=tuple(_named(move, facts) for move in plan.moves))
    return _Call(plan, facts, limits, world, check_only).run(earlier)


class _Call:
    def __init__(self, plan: Plan, facts: Facts, limits: Limits, world: Surroundings, check_only: bool) -> None:
        self.plan, self.facts, self.limits, self.world = plan, facts, limits, world
        self.moves = dict(enumerate(plan.moves, 1))
        self.ledger = Ledger(plan, facts.snapshot.cloud, world.clock, world.save)
        self.ledger.check_only = check_only

    def run(self, earlier: Sequence[MoveResult]) -> Applied:
        ledger = self.ledger
        ledger.warnings += (*gaps(self.plan), *_misnamed(self.plan, self.facts))
        ledger.problems += other_cloud(self.facts.snapshot, self.plan)
        if ledger.problems:  # another cloud's plan: its moves mean nothing here
            return self._refuse()
        self._carry_over(earlier)
        if stopped_by := self._adopt():
            return self._conclude(stopped_by, (), changed=False)
        self._check_before()
        if ledger.problems:
            return self._refuse()
        batch = self._batch()
        cycle = self._cycle(batch)
        if ledger.check_only:
            return self._preview(cycle, batch)
        cycle.run()
        return self._conclude(cycle.stopped_by, batch, cycle.requested)

    def _batch(self) -> list[int]:
        return self.ledger.steps("not_started")[: self.limits.batch_size or None]

    def _cycle(self, steps: Collection[int]) -> Cycle:
        return Cycle(self.facts, self.moves, steps, self.limits, self.world, self.ledger)

    def _carry_over(self, earlier: Sequence[MoveResult]) -> None:
        """What an earlier batch settled is not tried again, and its failures count against the budget."""
        ours = [(move.server_id, move.target) for move in self.plan.moves]
        if earlier and [(move.server_id, move.target) for move in earlier] != ours:
            raise InputError(
                "earlier_moves: these are not this plan's moves. Pass the last batch's 'moves' as they are."
            )
        for step, move in enumerate(earlier, 1):
            if move.outcome in ("completed", "failed", "skipped"):
                self.ledger.moves[step] = move

    def _adopt(self) -> Refusal | None:
        """Watch to their end the plan's moves that a killed run left in flight, and then look at the cloud anew."""
        compute, cycle = self.world.compute, self._cycle(())
        flying = moves_in_flight(self.moves, self.ledger.steps("not_started"), self.facts, compute)
        for step, (state, older) in flying.items():
            cycle.adopt(step, Watch(self.world, self.limits, self.moves[step], state, older, adopted=True))
        if not flying or self.ledger.check_only:
            return None
        self.ledger.save()
        cycle.run()
        try:
            self.facts = Facts(compute.snapshot(), self.facts.policy)
        except EvenkeelError as error:
            self.ledger.problems.append(Problem(code="cloud_unreachable", reason=str(error).rstrip(".")))
            return Refusal("problem", "the cloud could not be read")
        return cycle.stopped_by

    def _check_before(self) -> None:
        ledger, plan, compute = self.ledger, self.plan, self.world.compute
        flying = ledger.steps("unknown")  # only in check mode, which judges the rest as if these had ended well
        facts = self.facts = _once_landed(self.facts, [self.moves[step] for step in flying])
        cloud = Replay(facts)
        found = moves_made(plan, cloud.host_of, compute)
        _record_made(
            {step: record for step, record in found.items() if ledger.moves[step].outcome == "not_started"}, ledger
        )
        made = {*found, *flying, *ledger.steps("completed")}
        given_up = set(ledger.steps("failed", "skipped")) - made
        was_checked = bool(plan.cloud and plan.created_at and plan.before)
        skips = moves_to_skip(facts, self.moves, made, given_up, was_checked)
        ledger.problems += checks.before_run(facts, plan, made, {*given_up, *skips})
        if not ledger.problems:
            for step, (code, reason) in skips.items():
                ledger.record(step, "skipped", code, reason)
        undone = (self.moves[step] for step in sorted(found, reverse=True))
        ledger.before = _figures_without(cloud, undone)

    def _refuse(self) -> Applied:
        ledger = self.ledger
        waiting = ledger.steps("not_started")
        ledger.leave(waiting, "pre_check_failed", "the plan did not pass the checks on fresh facts")
        if waiting and ledger.steps("completed"):  # an earlier batch or run began the plan
            ledger.problems += checks.after_run(Replay(self.facts), self.plan, ledger.moves)
        return Applied(ledger.save(ended=True))

    def _preview(self, cycle: Cycle, batch: list[int]) -> Applied:
        ledger = self.ledger
        waiting = ledger.steps("not_started")
        cycle.preview()
        if cycle.stopped_by:
            self._stop(waiting, cycle.stopped_by)
            return Applied(ledger.save(ended=True))
        ledger.leave(waiting, "check_mode", "it passed the checks, and would be made")
        for step, record in failed_attempts(self.plan, waiting, self.world.compute).items():
            reason = f"Nova's record of an earlier attempt says {record.status}, and it would be tried again"
            ledger.record(step, "not_started", "failed_earlier", reason, migration_id=record.id)
        cloud = Replay(self.facts)
        ledger.after = _figures(cloud)
        if not ledger.steps("unknown"):
            for step in waiting:
                cloud.apply(self.moves[step])
            foreseen = {s: replace(m, outcome="completed") if s in waiting else m for s, m in ledger.moves.items()}
            ledger.problems += checks.after_run(cloud, self.plan, foreseen)
        return Applied(ledger.save(ended=True), bool(waiting), tuple(waiting), next_batch=tuple(batch))

    def _stop(self, waiting: Iterable[int], why: Refusal) -> None:
        self.ledger.stopped_by = why.code
        self.ledger.leave(waiting, "run_stopped", f"the run stopped: {why.reason}")

    def _conclude(self, stopped_by: Refusal | None, batch: Collection[int], changed: bool) -> Applied:
        ledger = self.ledger
        if stopped_by and stopped_by.code == "cancelled":
            # Whoever cancelled is not waiting for a look at the whole cloud.
            self._stop(ledger.steps("not_started"), stopped_by)
            return Applied(ledger.save(ended=True), changed)
        after = self._check_batch(batch) if changed else Replay(self.facts)
        if ledger.problems and not stopped_by:
            stopped_by = Refusal("problem", ledger.problems[0].reason)
        if stopped_by and ledger.steps("not_started"):
            self._stop(ledger.steps("not_started"), stopped_by)
        waiting = [] if stopped_by else ledger.steps("not_started")
        ledger.leave(waiting, "later_batch", "it is left for a later batch")
        if after:
            ledger.after = _figures(after)
            if not waiting:
                ledger.problems += checks.after_run(after, self.plan, ledger.moves)
        completed = tuple(step for step in ledger.steps("completed") if step in batch)
        return Applied(
            ledger.save(ended=True), changed, completed, len(waiting), tuple(self._batch() if waiting else ())
        )

    def _check_batch(self, batch: Collection[int]) -> Replay | None:
        ledger = self.ledger
        try:
            ledger.problems += checks.allocations_left(self.world.compute, ledger.moves, batch)
            after = Replay(Facts(self.world.compute.snapshot(), self.facts.policy))
        except EvenkeelError as error:
            reason = f"the cloud could not be checked after the moves: {str(error).rstrip('.')}"
            ledger.problems.append(Problem(code="post_check_unavailable", reason=reason))
            return None
        latest = {move.server_id: move for step in batch if (move := ledger.moves[step]).started_at}
        moved = {server_id: move for server_id, move in latest.items() if move.outcome == "completed"}
        ledger.problems += checks.after_batch(self.facts, after, moved)
        ledger.warnings += (
            f"{move.server_name} was deleted or shelved after its move."
            for server_id, move in moved.items()
            if server_id not in after.host_of
        )
        return after


def _once_landed(facts: Facts, flying: Sequence[Move]) -> Facts:
    if not flying:
        return facts
    hosts, servers = dict(facts.hosts), dict(facts.servers)
    for move in flying:
        server, host = servers[move.server_id], hosts[move.target]
        servers[server.id] = replace(server, host=move.target, status="ACTIVE", task_state=None)
        hosts[host.name] = replace(
            host,
            unlisted_vcpus=max(0, host.unlisted_vcpus - server.vcpus),
            unlisted_memory_mb=max(0, host.unlisted_memory_mb - server.memory_mb),
        )
    return Facts(replace(facts.snapshot, hosts=tuple(hosts.values()), servers=tuple(servers.values())), facts.policy)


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


def _record_made(made: Mapping[int, Migration | None], ledger: Ledger) -> None:
    for step, record in made.items():
        if record:
            ledger.record(
                step, "completed", migration_id=record.id, started_at=record.created_at, ended_at=record.updated_at
            )
        else:
            reason = "the server is already past this move, but Nova has no completed live migration for it"
            ledger.record(step, "skipped", "already_moved", reason)


def _figures_without(cloud: Replay, latest_first: Iterable[Move]) -> Figures:
    """Take back the moves of earlier batches, so that `before` means before the whole plan."""
    for move in latest_first:
        cloud.apply(replace(move, source=move.target, target=move.source))
    return _figures(cloud)


def _figures(cloud: Replay) -> Figures:
    return figures(cloud, violations(cloud))
