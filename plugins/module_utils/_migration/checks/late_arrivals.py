"""Servers that have come to a target since the plan was checked, and may take its room or be foes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..._checking.replay import Replay
from ..._model.plan import Move
from ..._policy.context import Context, Refusal
from ..._policy.numa.guests import has_topology
from ..compute import Compute


class LateArrivals:
    """A snapshot costs calls that grow with the cloud, so the latest is used for as long as it can clear a move."""

    def __init__(self, compute: Compute, context: Context) -> None:
        self._compute, self._latest = compute, context
        self.snapshots = 0

    def objections(self, expected: Replay, move: Move) -> list[Refusal]:
        present, foreseen = self._compute.servers_on(move.target), expected.servers_on[move.target].keys()
        if present <= foreseen:
            return expected.objections(move)
        if self._is_clear(move, present | foreseen):
            return []
        self._latest = replace(self._latest, snapshot=self._compute.snapshot())
        self.snapshots += 1
        return Replay(self._latest).objections(move)

    def _is_clear(self, move: Move, occupants: Collection[str]) -> bool:
        known = self._latest.servers
        if move.target not in self._latest.hosts or any(each not in known for each in occupants):
            return False
        cloud = Replay(self._latest)
        for each in set(occupants) - cloud.servers_on[move.target].keys():
            if has_topology(self._latest, known[each]) and has_topology(self._latest, known[move.server_id]):
                return False  # only Nova knows which nodes it got
            cloud.charge(known[each], move.target)
        return not cloud.objections(move)
