"""Says why each move is made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..._model.plan import Move
from ..._model.snapshot import Server
from ..._policy.balancers import balancer_of
from ..._policy.spreads import spread_limits
from .gains import Gains

Purposes = Callable[[Move], Iterator[tuple[str, str]]]


class MoveReasons:
    """Makes the moves on a cloud, naming for each the most pressing thing that it does."""

    def __init__(self, gains: Gains, moves: Sequence[Move], for_the_goal: Purposes) -> None:
        self.gains, self.cloud, self.moves, self.for_the_goal = gains, gains.cloud, moves, for_the_goal
        self.last_step = {move.server_id: step for step, move in enumerate(moves)}
        self.arrivals: dict[str, list[tuple[int, Move]]] = defaultdict(list)
        for step, move in enumerate(moves):
            self.arrivals[move.target].append((step, move))
        self.parked: set[str] = set()
        context, self._workloads_of = self.cloud.context, defaultdict(list)
        for group, limits in zip(context.rulebook.spreads, context.shared(spread_limits), strict=True):
            for member in group.members if group.workloads else ():
                self._workloads_of[member].append((group, limits))

    def explained(self) -> Iterator[Move]:
        for step, move in enumerate(self.moves):
            code, reason = next(self._reasons(step, move, self.cloud.context.servers[move.server_id]))
            yield replace(move, code=code, reason=reason, after=self.gains.apply(move))

    def _reasons(self, step: int, move: Move, server: Server) -> Iterator[tuple[str, str]]:
        cloud, source = self.cloud, move.source
        if self.last_step[server.id] > step:
            self.parked.add(server.id)
            yield "park", f"waits on {move.target} so that another server can enter {source}"
        if server.id in self.parked:
            yield "unpark", "goes on to its place after making way"
        if source in cloud.context.drained:
            yield "drain", f"empties {source}"
        for other, rule in cloud.foes(server, source):
            yield "never_with", f"leaves {other.name}, by the rule '{rule.label}'"
        for group in cloud.full_groups(server, source):
            yield "anti_affinity", f"spreads the anti-affinity group {group.name}"
        for place in cloud.context.rulebook.broken_on(server.id, source):
            yield "host_rule", f"leaves {source}, by the rule '{cloud.context.rulebook.host_rules[place].rule.label}'"
        for spread in cloud.needing_domains(server, move.target):
            if spread.domain_of[move.target] != spread.domain_of.get(source):
                yield "spread", f"goes to {spread.domain_of[move.target]}, by the rule '{spread.rule.label}'"
        for spread, _ in cloud.full_domains(server, source):
            if spread.cluster:
                yield "kubernetes", spread.loss(source, cloud.on_host(spread, source))
            elif spread.domain_of[source] != spread.domain_of.get(move.target):
                yield "spread", f"leaves {spread.domain_of[source]}, by the rule '{spread.rule.label}'"
        for other, rule in cloud.partners(server, move.target):
            yield "always_with", f"joins {other.name}, by the rule '{rule.label}'"
        for when, arrival in self.arrivals[move.target]:
            partner = cloud.profile_of[arrival.server_id]
            bond = cloud.context.relations.between(cloud.profile_of[server.id], partner, "always_with")
            if bond and when > step and cloud.host_of[arrival.server_id] != source:
                yield "always_with", f"goes where {arrival.server_name} will join it, by the rule '{bond.label}'"
        if any(cloud.overloads(source)):
            yield "capacity", f"relieves {source}, which is over its limit"
        yield from self.for_the_goal(move)
        for group in cloud.context.groups_of.get(server.id, ()):
            here, there = (len(cloud.peers(server, group, host)) for host in (source, move.target))
            if group.policy == "soft-anti-affinity" and here > there:
                yield "soft_anti_affinity", f"spreads the soft anti-affinity group {group.name}"
            peers = (each.server_id for _, each in self.arrivals[move.target] if each.source == source)
            if group.policy == "soft-affinity" and any(each != server.id and each in group.members for each in peers):
                yield "soft_affinity", f"stays with others of the soft affinity group {group.name}"
        for spread, limits in self._workloads_of.get(server.id, ()):
            if (count := cloud.on_host(spread, source)) > limits[source].most:
                yield "kubernetes", spread.loss(source, count)
        later = [each for when, each in self.arrivals[source] if when > step]
        for arrival in later:
            if any(other is server for other, _ in cloud.foes(cloud.context.servers[arrival.server_id], source)):
                yield "make_room", f"makes way on {source} for {arrival.server_name}"
        lowered = self.gains.most_lowered(move) if balancer_of(cloud.context).follows_costs else None
        if lowered and lowered.move_code:
            yield lowered.move_code, f"lowers the cost '{lowered.name}'"
        if later and (not lowered or self._vcpu_share(source) <= self._vcpu_share(move.target)):
            yield "make_room", f"makes room on {source} for {later[0].server_name}"
        yield "balance", f"evens out allocation: {self._shares(source)}, {self._shares(move.target)}"

    def _vcpu_share(self, host: str) -> float:
        return self.cloud.load(host).vcpus / max(1, self.cloud.context.hosts[host].vcpu_capacity)

    def _shares(self, host: str) -> str:
        memory = self.cloud.load(host).memory_mb / max(1, self.cloud.context.hosts[host].memory_capacity_mb)
        return f"{host} has {self._vcpu_share(host):.0%} of vCPUs and {memory:.0%} of memory in use"
