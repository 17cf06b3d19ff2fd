"""What must hold before the first move, just before each one, and after the last."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from ..._checking.plan_check import placement_without, run_moves
from ..._checking.replay import Replay
from ..._checking.violations import Violation, newly_split, violations
from ..._model.errors import abridge
from ..._model.plan import Move, Plan
from ..._model.result import FailedCheck, MoveResult
from ..._model.snapshot import Server
from ..._policy.context import Context, Refusal
from ..._policy.pins import pins
from ..compute import Compute, ServerState
from .late_arrivals import LateArrivals


def before_run(context: Context, plan: Plan, made: Collection[int], left_out: Collection[int]) -> Iterator[FailedCheck]:
    """Replay all that is left of the plan, whatever share of it this batch takes."""
    for server_id in dict.fromkeys(plan.moves[step - 1].server_id for step in made):
        if (server := context.servers.get(server_id)) and (server.status == "ERROR" or _has_lost_its_guest(server)):
            state = "is ERROR" if server.status == "ERROR" else f"its guest is {server.power_state}"
            reason = f"{server.name} has moved to {server.host}, but {state}"
            yield FailedCheck(code="server_state", reason=reason, server_id=server_id)
    for problem in run_moves(Replay(context), plan.moves, made, left_out):
        # A pair that a skipped move leaves apart is named when the run ends.
        if not (left_out and problem.code == "always_with" and made):
            yield problem


def lost_guests(context: Context, compute: Compute, made_earlier: Iterable[Move]) -> Iterator[FailedCheck]:
    """Nova notices a guest's death only some minutes later, so the hypervisor is asked."""
    for server in (context.servers[each] for each in dict.fromkeys(move.server_id for move in made_earlier)):
        should_run = server.status == "ACTIVE" and not server.task_state and server.power_state is None
        if should_run and compute.guest_runs(server.id) is False:
            reason = f"{server.name} has moved to {server.host}, but its guest is not running"
            yield FailedCheck(code="server_state", reason=reason, server_id=server.id)


def _has_lost_its_guest(server: Server) -> bool:
    return server.status in ("ACTIVE", "PAUSED") and not server.task_state and server.power_state is not None


def before_move(
    late_arrivals: LateArrivals, expected: Replay, closed_hosts: Mapping[str, str], move: Move, state: ServerState
) -> Refusal | None:
    """Why the server must be left alone after all. Nova itself would move a locked one, and knows no rule of ours."""
    context = expected.context
    if state.host != move.source:
        return Refusal("not_on_source", f"it is on {state.host or 'no host'}, not on {move.source}")
    checked = context.servers[move.server_id]
    if _resized(checked, state):
        return Refusal("server_resized", "it has been resized since the plan was checked")
    server = replace(checked, host=move.source, status=state.status, task_state=state.task_state, locked=state.locked)
    server = replace(server, power_state=None if state.power_state in ("running", "paused") else state.power_state)
    if held := pins(context, server):
        return held[0]
    if (move.kind == "cold") != (state.status == "SHUTOFF"):  # Nova would reboot a running guest to move it cold
        return Refusal("server_state", f"it is {state.status} now, and the plan moves it {move.kind}")
    if closed_hosts.get(move.source) == "down":
        return Refusal("source_down", f"its host {move.source} is down")
    if how := closed_hosts.get(move.target):
        return Refusal(f"target_{how}", f"{move.target} is {how}")
    return next(iter(late_arrivals.objections(expected, move)), None)


def _resized(checked: Server, state: ServerState) -> bool:
    if checked.flavor:  # also tells flavors of one size apart, whose extra specs may not suit the target
        return state.flavor != checked.flavor
    return (state.vcpus, state.memory_mb) != (checked.vcpus, checked.memory_mb)


def after_batch(before: Context, after: Replay, moved: Mapping[str, MoveResult]) -> Iterator[FailedCheck]:
    """`moved` holds each server's last completed move. What tenants did elsewhere meanwhile is not our failure."""
    for server_id, move in moved.items():
        if (server := after.context.servers.get(server_id)) is None:
            continue
        if server.host != move.target:
            reason = f"{server.name} was moved to {move.target}, but is now on {server.host}"
            yield FailedCheck(code="placement_changed", reason=reason, server_id=server_id)
        if server.status != move.server_status:
            reason = f"{server.name} was {move.server_status}, but is now {server.status}"
            yield FailedCheck(code="state_changed", reason=reason, server_id=server_id)
        elif _has_lost_its_guest(server):
            reason = f"{server.name} is {server.status} on {server.host}, but its guest is now {server.power_state}"
            yield FailedCheck(code="power_state_changed", reason=reason, server_id=server_id)
    known = {part for each in violations(Replay(before)) for part in _parts(each)}
    targets = {move.target for move in moved.values()}
    for violation in violations(after):
        ours = moved.keys() & violation.server_ids if violation.server_ids else violation.host in targets
        # Partners are judged when the run ends, since their moves may fall in different batches.
        if ours and violation.kind != "always_with" and not _parts(violation) <= known:
            yield FailedCheck(code="rule_broken", reason=violation.reason)


def _parts(violation: Violation) -> set[Violation]:
    """A breach is not new because its server is parked on another such host, or because it names fewer servers."""
    if violation.kind in ("host_rule", "spread"):
        return {replace(violation, host="", server_ids=(each,)) for each in violation.server_ids}
    return {violation}


def late_errors(after: Context, moves: Iterable[MoveResult]) -> Iterator[FailedCheck]:
    """Servers that seemed unharmed when their moves failed."""
    for move in moves:
        server = after.servers.get(move.server_id)
        if server and move.outcome == "failed" and move.server_status != server.status == "ERROR":
            reason = f"{server.name} was {move.server_status} when its move had failed, but is now ERROR"
            yield FailedCheck(code="server_state", reason=reason, server_id=server.id)


def after_run(cloud: Replay, plan: Plan, outcomes: Mapping[int, MoveResult]) -> Iterator[FailedCheck]:
    """What a run that will go no further has left half done."""
    moved: set[str] = set()
    for step, move in outcomes.items():
        if move.outcome == "completed":
            moved.add(move.server_id)
        elif move.server_id in moved and cloud.host_of.get(move.server_id) == move.source:
            reason = f"{move.server_name} is left parked on {move.source}, on its way to {move.target}"
            yield FailedCheck(code="left_parked", reason=reason, step=step, server_id=move.server_id)
    # Every step is taken back, since one that failed can still have moved its server.
    for server, partner, rule in newly_split(placement_without(cloud, plan.moves, outcomes), cloud):
        reason = f"{server.name} is left apart from {partner.name}, against the rule '{rule.label}'"
        yield FailedCheck(code="pair_split", reason=reason, server_id=server.id)
    yield from _not_moved(cloud, plan)
    for host in cloud.context.policy.drain:
        if names := [server.name for server in cloud.servers_on[host].values()]:
            yield FailedCheck(
                code="drain_unfinished", reason=f"{host} is to be emptied, but still holds {abridge(names)}"
            )


def _not_moved(cloud: Replay, plan: Plan) -> Iterator[FailedCheck]:
    context, why = cloud.context, {each.server_id: each.reason.rstrip(".") for each in plan.unresolved}
    for server_id in context.policy.move_only or ():
        if (host := cloud.host_of.get(server_id)) is None:
            yield FailedCheck(code="move_unfinished", reason=f"{server_id} is on no host now", server_id=server_id)
        elif context.rulebook.broken_on(server_id, host):
            server = context.servers[server_id]
            held = "".join(f": {each.reason}" for each in pins(context, server)[:1])
            reason = why.get(server_id) or f"{server.name} was to move, but is still on {host}{held}"
            yield FailedCheck(code="move_unfinished", reason=reason, server_id=server_id)


def after_cancel(context: Context, plan: Plan, outcomes: Mapping[int, MoveResult]) -> Iterator[FailedCheck]:
    """The same from the call's own `context`, as if the moves in flight will end well."""
    cloud, foreseen = Replay(context), dict(outcomes)
    for step, move in outcomes.items():
        if move.outcome == "completed" or move.code == "in_flight":
            foreseen[step] = replace(move, outcome="completed")
            if cloud.host_of.get(move.server_id) == move.source:
                cloud.apply(plan.moves[step - 1])
    return after_run(cloud, plan, foreseen)


def allocations_left(
    compute: Compute, outcomes: Mapping[int, MoveResult], steps: Collection[int]
) -> Iterator[FailedCheck]:
    """Room that failed moves still hold, and that Nova will not give back by itself."""
    for step in steps:
        move = outcomes[step]
        if move.outcome == "failed" and move.migration_id and compute.holds_allocation(move.migration_id):
            reason = (
                f"Placement still charges {move.source} for the migration {move.migration_id} of {move.server_name}"
            )
            yield FailedCheck(code="allocation_left", reason=reason, step=step, server_id=move.server_id)
