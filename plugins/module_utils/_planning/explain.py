"""Says why each move is made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._checking.replay import Replay
from .._model.plan import Move
from .._model.snapshot import Server
from .gains import Gains


class MoveReasons:
    """Makes the moves on a cloud, naming for each the most pressing thing that it does."""

    def __init__(self, cloud: Replay, moves: Sequence[Move]) -> None:
        self.cloud, self.moves = cloud, moves
        self.last_step = {move.server_id: step for step, move in enumerate(moves)}
        self.arrivals: dict[str, list[tuple[int, Move]]] = defaultdict(list)
        for step, move in enumerate(moves):
            self.arrivals[move.target].append((step, move))
        self.parked: set[str] = set()

    def explained(self, violations_at_start: int) -> Iterator[Move]:
        gains = Gains(self.cloud, violations_at_start)
        for step, move in enumerate(self.moves):
            code, reason = next(self._reasons(step, move, self.cloud.facts.servers[move.server_id]))
            yield replace(move, code=code, reason=reason, after=gains.apply(move))

    def _reasons(self, step: int, move: Move, server: Server) -> Iterator[tuple[str, str]]:
        cloud, source = self.cloud, move.source
        if self.last_step[server.id] > step:
            self.parked.add(server.id)
            yield "park", f"waits on {move.target} so that another server can enter {source}"
        if server.id in self.parked:
            yield "unpark", "goes on to its place after making way"
        if source in cloud.facts.drained:
            yield "drain", f"empties {source}"
        for other, rule in cloud.foes(server, source):
            yield "never_with", f"leaves {other.name}, by the rule '{rule.label}'"
        for group in cloud.full_groups(server, source):
            yield "anti_affinity", f"spreads the anti-affinity group {group.name}"
        for other, rule in cloud.partners(server, move.target):
            yield "always_with", f"joins {other.name}, by the rule '{rule.label}'"
        for when, arrival in self.arrivals[move.target]:
            partner = cloud.profile_of[arrival.server_id]
            bond = cloud.facts.relations.between(cloud.profile_of[server.id], partner, "always_with")
            if bond and when > step and cloud.host_of[arrival.server_id] != source:
                yield "always_with", f"goes where {arrival.server_name} will join it, by the rule '{bond.label}'"
        if any(cloud.overloads(source)):
            yield "capacity", f"relieves {source}, which is over its limit"
        later = [each for when, each in self.arrivals[source] if when > step]
        for arrival in later:
            if any(other is server for other, _ in cloud.foes(cloud.facts.servers[arrival.server_id], source)):
                yield "make_room", f"makes way on {source} for {arrival.server_name}"
        if later and not (cloud.facts.policy.factor("vcpu_balance") or cloud.facts.policy.factor("memory_balance")):
            yield "make_room", f"makes room on {source} for {later[0].server_name}"
        if later and self._vcpu_share(source) <= self._vcpu_share(move.target):
            yield "make_room", f"makes room on {source} for {later[0].server_name}"
        yield "balance", f"evens out allocation: {self._shares(source)}, {self._shares(move.target)}"

    def _vcpu_share(self, host: str) -> float:
        return self.cloud.load(host).vcpus / max(1, self.cloud.facts.hosts[host].vcpu_capacity)

    def _shares(self, host: str) -> str:
        memory = self.cloud.load(host).memory_mb / max(1, self.cloud.facts.hosts[host].memory_capacity_mb)
        return f"{host} has {self._vcpu_share(host):.0%} of vCPUs and {memory:.0%} of memory in use"
