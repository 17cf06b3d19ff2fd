"""The cloud before and after, replayed so that a report knows where each server ends."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from .._checking.failover import all_violations
from .._checking.replay import Replay
from .._checking.violations import Violation, figures
from .._model.plan import Figures, Move
from .._model.policy import Policy
from .._model.result import Result
from .._model.snapshot import Server, Snapshot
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
        self.subject, self.plan, self.result = subject, plan, result
        self.snapshot = _with_newcomers(subject.snapshot, result) if result else subject.snapshot
        self.problems, self.warnings = subject.check.problems, subject.warnings
        self.context = Context(
            self.snapshot, (plan and plan.policy) or Policy(), clusters=plan.kubernetes if plan else ()
        )
        if result and self.problems:
            self.warnings = [_DOUBTFUL_DRAWING, *self.warnings]

    @cached_property
    def before(self) -> Stage:
        return self._stage(self.subject.snapshot)

    @cached_property
    def after(self) -> Stage:
        if not self.result:
            return self._stage(self.snapshot, self.plan.moves, self.plan.emptied_hosts) if self.plan else self.before
        seen, snapshot = self._last_seen, self.snapshot
        if len(seen) < len(snapshot.servers):
            snapshot = replace(snapshot, servers=tuple(each for each in snapshot.servers if each.id in seen))
        # Our own moves go first and in their order, which decides the NUMA nodes that each server gets.
        others = (Move(server_id=each, source="", target=seen[each]) for each in self.by_others if each in seen)
        return self._stage(snapshot, chain(_as_last_seen(self.result), others), self.result.emptied_hosts)

    @cached_property
    def _last_seen(self) -> dict[str, str]:
        """The host of each server that is still on one of these hosts."""
        if self.result and self.result.servers is not None:
            return {each.id: each.host for each in self.result.servers if each.host in self.context.hosts}
        return self._by_our_moves

    @cached_property
    def _by_our_moves(self) -> dict[str, str]:
        moved = {move.server_id: move.target for move in _as_last_seen(self.result)} if self.result else {}
        return {server.id: moved.get(server.id, server.host) for server in self.snapshot.servers}

    @cached_property
    def by_others(self) -> dict[str, str]:
        """By server id, what someone else did to it since the snapshot. Each follows the server's name."""
        known, found = {server.id for server in self.subject.snapshot.servers}, {}
        for server_id, expected in self._by_our_moves.items() if self.result else ():
            if (host := self._last_seen.get(server_id)) is None:
                found[server_id] = "was deleted or shelved, or is on a host that this page does not show"
            elif server_id not in known:
                found[server_id] = f"is new, and is on {host}"
            elif host != expected:
                found[server_id] = f"was moved to {host} by someone else"
        return found

    @property
    def figures_after(self) -> Figures:
        """What the run found in the cloud, or else what the moves lead to."""
        return (self.result.after or self.after.figures) if self.result else self.subject.check.after

    def status(self, server: Server) -> str:
        """As last seen."""
        return self._statuses.get(server.id, server.status)

    @property
    def in_error(self) -> list[Server]:
        """As last seen, so without those that were deleted since."""
        return [each for each in self.snapshot.servers if self.status(each) == "ERROR" and each.id in self._last_seen]

    @cached_property
    def _statuses(self) -> dict[str, str]:
        moves = self.result.moves if self.result else ()
        at_the_end = {each.id: each.status for each in (self.result and self.result.servers) or ()}
        return {move.server_id: move.server_status for move in moves if move.server_status} | at_the_end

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

    def _stage(self, snapshot: Snapshot, moves: Iterable[Move] = (), off: Collection[str] = ()) -> Stage:
        cloud = Replay(self.context if snapshot is self.snapshot else replace(self.context, snapshot=snapshot))
        for move in moves:
            cloud.apply(move)
        found = all_violations(cloud, frozenset(off))
        return Stage(cloud, found, figures(cloud, found))


def _with_newcomers(snapshot: Snapshot, result: Result) -> Snapshot:
    """With the servers that were created since. A later round may have moved one, which may be gone again."""
    known, hosts = {server.id for server in snapshot.servers}, {host.name for host in snapshot.hosts}
    moved = (
        (each.server_id, each.server_name, each.source, each.vcpus, each.memory_mb, each.project_id)
        for each in reversed(result.moves)
    )
    seen = ((e.id, e.name, e.host, e.vcpus, e.memory_mb, e.project_id) for e in result.servers or ())
    new = {
        key: Server(id=key, name=name, host=host, vcpus=vcpus or 0, memory_mb=memory_mb or 0, project_id=project)
        for key, name, host, vcpus, memory_mb, project in chain(seen, moved)
        if key not in known and host in hosts
    }
    return replace(snapshot, servers=(*snapshot.servers, *new.values())) if new else snapshot


def _as_last_seen(result: Result) -> Iterator[Move]:
    for move in result.moves:
        if seen := move.host or (move.target if move.outcome == "completed" else None):
            yield Move(server_id=move.server_id, source=move.source, target=seen)
