"""The cloud before and after, replayed here so that the page need not take a plan's word for anything."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ..._checking.failover import all_violations
from ..._checking.replay import Replay
from ..._checking.verdict import gaps, other_cloud, run_moves
from ..._checking.violations import Violation, figures
from ..._model.errors import InputError
from ..._model.plan import Figures, Move, Plan
from ..._model.policy import Policy
from ..._model.result import Problem, Result
from ..._model.snapshot import Snapshot
from ..._policy.facts import Facts


@dataclass(frozen=True, slots=True)
class Stage:
    cloud: Replay
    violations: list[Violation]
    figures: Figures


class Review:
    """`after` follows the result if there is one, or else the plan. With neither, it is `before`."""

    def __init__(self, snapshot: Snapshot, plan: Plan | None, result: Result | None) -> None:
        self.snapshot, self.plan, self.result = snapshot, plan, result
        self.problems: list[Problem] = []  # of the plan, on this snapshot
        try:
            start = Replay(Facts(snapshot, (plan and plan.policy) or Policy()))
        except InputError as error:
            start = Replay(Facts(snapshot, Policy()))
            self.problems.append(Problem(code="policy", reason=f"the plan's policy does not fit the snapshot: {error}"))
        self.facts = start.facts
        self.before = self.planned = self.after = _stage(start)
        if plan:
            self.problems += [*other_cloud(snapshot, plan), *run_moves(end := Replay(self.facts), plan.moves)]
            self.planned = self.after = _stage(end, plan.emptied_hosts)
        if result:
            self.after = _stage(_after_run(self.facts, result), result.emptied_hosts)
        self.result_is_of_plan = bool(plan and result and _route(plan) == _route(result))
        self.warnings = list(dict.fromkeys(self._warnings()))

    def name_of(self, server_id: str, given: str | None) -> str:
        """The id decides what moves, so the snapshot's name for it comes first."""
        server = self.facts.servers.get(server_id)
        return (server and server.name) or given or server_id

    def _warnings(self) -> Iterator[str]:
        plan, result, cloud = self.plan, self.result, self.snapshot.cloud
        if result:
            if result.cloud and cloud and result.cloud.id != cloud.id:
                yield "The result is from another cloud or region than the snapshot."
            if plan and not self.result_is_of_plan:
                yield "The result lists other moves than the plan, so they may not belong together."
            if self.problems:
                yield "The plan fails its checks on this snapshot, so the hosts may not be drawn as the run found them."
            yield from result.warnings
        if plan:
            yield from gaps(plan)
            stated = (plan.before, self.before), (plan.after, self.planned)
            if not self.problems and any(theirs and _differ(theirs, ours.figures) for theirs, ours in stated):
                yield "The plan was edited, or made from another snapshot. Its gain and costs may no longer hold."
            yield from plan.warnings


def _stage(cloud: Replay, off: Collection[str] = ()) -> Stage:
    found = all_violations(cloud, frozenset(off))
    return Stage(cloud, found, figures(cloud, found))


def _after_run(facts: Facts, result: Result) -> Replay:
    """Each server is where the run last saw it."""
    cloud = Replay(facts)
    for move in result.moves:
        if seen := move.host or (move.target if move.outcome == "completed" else None):
            cloud.apply(Move(server_id=move.server_id, source=move.source, target=seen))
    return cloud


def _route(document: Plan | Result) -> list[tuple[str, str]]:
    return [(move.server_id, move.target) for move in document.moves]


def _differ(one: Figures, other: Figures) -> bool:
    drift = abs(one.vcpu_deviation - other.vcpu_deviation), abs(one.memory_deviation_gib - other.memory_deviation_gib)
    return one.violations != other.violations or max(drift) > 0.002
