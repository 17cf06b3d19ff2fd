"""What a report is about: a snapshot, with a plan and a result that are known to belong to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from .._checking.plan_check import PlanCheck, check_plan, other_cloud
from .._model.errors import InputError, abridge, counted
from .._model.plan import Figures, HostChange, Move, Plan
from .._model.result import MoveResult, Result
from .._model.snapshot import Server, Snapshot
from .formatting import moment, printable
from .host_map import HostEntry, host_entries

AnyMove = TypeVar("AnyMove", Move, MoveResult)

_EDITED = "The plan was edited, or made from another snapshot. Its gain and costs may no longer hold."


@dataclass(frozen=True)
class Subject:
    snapshot: Snapshot
    plan: Plan | None
    result: Result | None
    check: PlanCheck  # of the plan, or else of no moves

    @cached_property
    def hosts(self) -> list[HostEntry]:
        return host_entries(self.snapshot)

    @property
    def before(self) -> Figures:
        """A result's own comes first, since it compares the same hosts as what was achieved."""
        return (self.result and self.result.before) or (self.plan and self.plan.before) or self.check.before

    @property
    def stages(self) -> dict[str, Figures]:
        """The cloud's figures at each stage that has any."""
        plan, result = self.plan, self.result
        found = {
            "before": self.before,
            "predicted": plan.after if plan else result and result.predicted,
            "achieved": result and result.after,
        }
        return {stage: figures for stage, figures in found.items() if figures}

    @property
    def warnings(self) -> list[str]:
        of_plan = (*self.check.warnings, *self.plan.warnings) if self.plan else ()
        return list(dict.fromkeys((*(self.result.warnings if self.result else ()), *of_plan)))

    @cached_property
    def moves(self) -> list[tuple[Move, MoveResult | None]]:
        """Each move with what became of it. A result can stand in for its plan."""
        if self.result is None:
            return [(move, None) for move in self.plan.moves] if self.plan else []
        planned = self.plan.moves if self.plan else _named(self.snapshot, list(map(_as_move, self.result.moves)))
        return list(zip(planned, self.result.moves, strict=True))


def subject_of(snapshot: Snapshot, plan: Plan | None = None, result: Result | None = None) -> Subject:
    """Refuses documents that do not belong together, and takes names, sizes and figures from the snapshot."""
    for name, document in (("plan", plan), ("result", result)):
        if document and (why := _misfit(snapshot, document)):
            cure = "Give the snapshot from which the plan was made."
            raise InputError(printable(f"The {name} does not belong to the snapshot: {why}. {cure}"))
    if plan and result and (why := difference(plan, result)):
        raise InputError(f"The result does not belong to the plan: {why}. Give the plan that was applied.")
    if result:
        result = replace(result, moves=_named(snapshot, result.moves))
    if plan is None:
        return Subject(snapshot, None, result, check_plan(snapshot, Plan(moves=())))
    plan = replace(plan, moves=_named(snapshot, plan.moves))
    check = check_plan(snapshot, plan)
    return Subject(snapshot, _as_replayed(snapshot, plan, check), result, check)


def provenance(snapshot: Snapshot) -> Iterator[str]:
    """Which cloud this is, when it was read, and what is missing from it."""
    if cloud := snapshot.cloud:
        yield f"Cloud: {cloud.name or cloud.id}{f', region {cloud.region}' if cloud.region else ''}."
    if snapshot.taken_at:
        yield f"Facts read at {moment(snapshot.taken_at)}."
    if hosts := [name for each in snapshot.left_out for name in each.hosts]:
        yield f"Left out, with {counted(sum(each.servers for each in snapshot.left_out), 'server')}: {abridge(hosts)}."


def _as_replayed(snapshot: Snapshot, plan: Plan, check: PlanCheck) -> Plan:
    """A plan from which someone has taken a move still claims all that it was to achieve."""
    edited = not check.problems and (_differ(plan.before, check.before) or _differ(plan.after, check.after))
    targets = {move.server_id: move.target for move in plan.moves}
    occupied = {targets.get(server.id, server.host) for server in snapshot.servers}
    return replace(
        plan,
        before=check.before,
        after=check.after,
        hosts=_host_changes(snapshot, plan.moves),
        emptied_hosts=tuple(host for host in plan.emptied_hosts if host not in occupied),
        expected_seconds=None if edited else plan.expected_seconds,
        warnings=(_EDITED, *plan.warnings) if edited else plan.warnings,
    )


def _differ(stated: Figures | None, found: Figures) -> bool:
    if stated is None:
        return False
    drifts = stated.vcpu_deviation - found.vcpu_deviation, stated.memory_deviation_gib - found.memory_deviation_gib
    counts = [(each.violations, each.hosts_in_use) for each in (stated, found)]
    if stated.soft_anti_affinity is None:  # an earlier release took other means, and other limits of spread rules
        return stated.hosts_in_use != found.hosts_in_use
    return counts[0] != counts[1] or max(map(abs, drifts)) > 0.002


def _misfit(snapshot: Snapshot, document: Plan | Result) -> str | None:
    if foreign := next(other_cloud(snapshot, Plan(moves=(), cloud=document.cloud)), None):
        return foreign.reason
    hosts = {host.name for host in snapshot.hosts}
    host_of = {server.id: server.host for server in snapshot.servers}
    for step, (server_id, source, target) in enumerate(_routes(document), 1):
        if server_id not in host_of:
            return f"move {step} names the server {server_id}, which is not in the snapshot"
        if target not in hosts:
            return f"move {step} names the host {target}, which is not in the snapshot"
        if host_of[server_id] != source:
            return f"move {step} takes the server {server_id} from {source}, but it is on {host_of[server_id]}"
        host_of[server_id] = target
    return None


def difference(plan: Plan, result: Result) -> str | None:
    if len(plan.moves) != len(result.moves):
        return f"the plan has {len(plan.moves)} moves and the result {len(result.moves)}"
    pairs = enumerate(zip(_routes(plan), _routes(result), strict=True), 1)
    return next((f"they differ at move {step}" for step, (planned, made) in pairs if planned != made), None)


def _routes(document: Plan | Result) -> list[tuple[str, str, str]]:
    return [(move.server_id, move.source, move.target) for move in document.moves]


def _as_move(made: MoveResult) -> Move:
    return Move(server_id=made.server_id, source=made.source, target=made.target, kind=made.kind)


def _by_id(snapshot: Snapshot) -> dict[str, Server]:
    return {server.id: server for server in snapshot.servers}


def _named(snapshot: Snapshot, moves: Sequence[AnyMove]) -> tuple[AnyMove, ...]:
    """The id decides which server moves, so the approver must see that server's name, whatever the move says."""
    servers = _by_id(snapshot)
    pairs = ((move, servers[move.server_id]) for move in moves)
    return tuple(replace(move, server_name=server.name, **snapshot.size_and_owner(server)) for move, server in pairs)


def _host_changes(snapshot: Snapshot, moves: Sequence[Move]) -> tuple[HostChange, ...]:
    targets = {move.server_id: move.target for move in moves}
    touched = {name for move in moves for name in (move.source, move.target)}
    return tuple(
        HostChange(
            name=now.host.name,
            vcpu_capacity=now.host.vcpu_capacity,
            memory_capacity_mb=now.host.memory_capacity_mb,
            before=now.allocated,
            after=later.allocated,
        )
        for now, later in zip(host_entries(snapshot), host_entries(snapshot, targets), strict=True)
        if now.host.name in touched
    )
