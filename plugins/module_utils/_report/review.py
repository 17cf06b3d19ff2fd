"""The cloud before and after, replayed so that a report knows where each server ends."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from .._checking.failover import all_violations
from .._checking.replay import Replay
from .._checking.violations import Violation, figures
from .._model.plan import Figures, Move
from .._model.policy import Policy
from .._model.result import Result
from .._model.snapshot import Server
from .._policy.context import Context
from .._policy.remedies import Stay, Stays
from .subject import Subject

_DOUBTFUL_DRAWING = "The plan fails its checks on this snapshot, so the hosts may not be drawn as the run found them."


@dataclass(frozen=True, slots=True)
class Stage:
    cloud: Replay
    violations: list[Violation]
    figures: Figures


class Review:
    """`after` follows the result if there is one, or else the plan. With neither, it is `before`.

    A replay of a large cloud takes seconds, so each is made only when it is asked for.
    """

    def __init__(self, subject: Subject) -> None:
        plan, result = subject.plan, subject.result
        self.subject, self.snapshot, self.plan, self.result = subject, subject.snapshot, plan, result
        self.problems, self.warnings = subject.check.problems, subject.warnings
        self.context = Context(
            subject.snapshot, (plan and plan.policy) or Policy(), clusters=plan.kubernetes if plan else ()
        )
        if result and self.problems:
            self.warnings = [_DOUBTFUL_DRAWING, *self.warnings]

    @cached_property
    def before(self) -> Stage:
        return self._stage()

    @cached_property
    def after(self) -> Stage:
        if self.result:
            return self._stage(_as_last_seen(self.result), self.result.emptied_hosts)
        return self._stage(self.plan.moves, self.plan.emptied_hosts) if self.plan else self.before

    @property
    def figures_after(self) -> Figures:
        """What the run found in the cloud, or else what the moves lead to."""
        return (self.result.after or self.after.figures) if self.result else self.subject.check.after

    def status(self, server: Server) -> str:
        """As last seen."""
        return self._statuses.get(server.id, server.status)

    @cached_property
    def _statuses(self) -> dict[str, str]:
        moves = self.result.moves if self.result else ()
        return {move.server_id: move.server_status for move in moves if move.server_status}

    @cached_property
    def not_drained(self) -> list[tuple[str, Server, Stay]]:
        """Each server that ends on a host that is to be emptied, with that host."""
        if not (self.context.drained and self.figures_after.violations_by_kind.get("drain")):
            return []  # someone else may have taken away a server whose move was skipped
        stays, hosts = Stays(self.plan), sorted(self.context.drained)
        return [
            (host, server, stays.of(server.id, host, self.status(server), server.locked))
            for host in hosts
            for server in self.after.cloud.servers_on[host].values()
        ]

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
