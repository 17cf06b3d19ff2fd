"""Which waiting move may start now, given the throttles and the moves in flight."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from .._checking.replay import Replay
from .._model.plan import Move
from .._policy.facts import Facts
from .limits import Limits


class Dispatcher:
    """A move may overtake earlier ones, but none of its own server and none to its own target.

    So servers arrive on each host in the plan's order. An overtaken move then finds nothing on its target that the
    plan did not expect, and is safe once the moves before it have ended.
    """

    def __init__(self, facts: Facts, moves: Mapping[int, Move], limits: Limits) -> None:
        self.waiting = dict(sorted(moves.items()))
        self._in_flight: dict[int, Move] = {}
        self._cloud, self._limits = Replay(facts), limits

    def next_step(self) -> int | None:
        flying = self._in_flight.values()
        if len(flying) >= self._limits.max_parallel:
            return None
        leaving, arriving = Counter(move.source for move in flying), Counter(move.target for move in flying)
        busy_groups = {group for move in flying for group in self._groups(move)}
        servers_ahead = {move.server_id for move in flying}
        targets_ahead: set[str] = set()
        for step, move in self.waiting.items():
            if (
                move.server_id not in servers_ahead
                and move.target not in targets_ahead
                and leaving[move.source] < self._limits.max_per_source
                and arriving[move.target] < self._limits.max_per_target
                and busy_groups.isdisjoint(self._groups(move))
                and not self._cloud.objections(move)
            ):
                return step
            servers_ahead.add(move.server_id)
            targets_ahead.add(move.target)
        return None

    def start(self, step: int) -> None:
        self._in_flight[step] = move = self.waiting.pop(step)
        self._cloud.start(move)

    def finish(self, step: int) -> None:
        """Only for a move that completed. Any other keeps its slots and its room on both hosts."""
        self._cloud.finish(self._in_flight.pop(step))

    def _groups(self, move: Move) -> list[str]:
        return [group.id for group in self._cloud.facts.groups_of.get(move.server_id, ())]
