"""The cloud before and after, replayed so that the page can draw each server where it is."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ..._checking.failover import all_violations
from ..._checking.replay import Replay
from ..._checking.violations import Violation, figures
from ..._model.plan import Figures, Move
from ..._model.policy import Policy
from ..._model.result import Result
from ..._policy.context import Context
from ..subject import Subject

_DOUBTFUL_DRAWING = "The plan fails its checks on this snapshot, so the hosts may not be drawn as the run found them."


@dataclass(frozen=True, slots=True)
class Stage:
    cloud: Replay
    violations: list[Violation]
    figures: Figures


class Review:
    """`after` follows the result if there is one, or else the plan. With neither, it is `before`."""

    def __init__(self, subject: Subject) -> None:
        plan, result = subject.plan, subject.result
        self.snapshot, self.plan, self.result = subject.snapshot, plan, result
        self.problems, self.warnings = subject.check.problems, subject.warnings
        self.context = Context(subject.snapshot, (plan and plan.policy) or Policy())
        self.before = self.after = self._stage()
        if result:
            self.after = self._stage(_as_last_seen(result), result.emptied_hosts)
            if self.problems:
                self.warnings = [_DOUBTFUL_DRAWING, *self.warnings]
        elif plan:
            self.after = self._stage(plan.moves, plan.emptied_hosts)

    def _stage(self, moves: Iterable[Move] = (), off: Collection[str] = ()) -> Stage:
        cloud = Replay(self.context)
        for move in moves:
            cloud.apply(move)
        found = all_violations(cloud, frozenset(off))
        return Stage(cloud, found, figures(cloud, found))


def _as_last_seen(result: Result) -> Iterator[Move]:
    for move in result.moves:
        if seen := move.host or (move.target if move.outcome == "completed" else None):
            yield Move(server_id=move.server_id, source=move.source, target=seen)
