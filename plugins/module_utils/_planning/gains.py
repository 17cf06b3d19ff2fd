"""The state of the cloud after each move, kept up to date without a pass over all hosts."""

from __future__ import annotations

from .._checking.replay import Replay
from .._checking.violations import host_violations
from .._model.plan import Move, Progress
from .._policy.costs import SPREADS, Spread
from .._policy.facts import Facts


class _RunningDeviation:
    def __init__(self, facts: Facts, spread: Spread) -> None:
        self.spread = spread
        hosts = [host for host in facts.snapshot.hosts if facts.takes_servers(host) and spread.capacity(host)]
        self.capacity = {host.name: spread.capacity(host) for host in hosts}
        self.mean_capacity = sum(self.capacity.values()) / max(1, len(hosts)) / spread.unit
        self.used = {host.name: spread.unlisted(host) for host in hosts}
        for server in facts.snapshot.servers:
            if server.host in self.used:
                self.used[server.host] += spread.of_server(server)
        self.total = sum(self._share(host) for host in self.used)
        self.squares = sum(self._share(host) ** 2 for host in self.used)

    def _share(self, host: str) -> float:
        return self.used[host] / self.capacity[host]

    def add(self, host: str, amount: int) -> None:
        if host in self.used:
            before = self._share(host)
            self.used[host] += amount
            self.total += self._share(host) - before
            self.squares += self._share(host) ** 2 - before**2

    @property
    def value(self) -> float:
        count = max(1, len(self.used))
        return float(max(self.squares / count - (self.total / count) ** 2, 0.0) ** 0.5 * self.mean_capacity)


class Gains:
    """Makes safe moves on a cloud that starts with `violations`."""

    def __init__(self, cloud: Replay, violations: int) -> None:
        self.cloud, self.violations = cloud, violations
        self.deviations = {name: _RunningDeviation(cloud.facts, spread) for name, spread in SPREADS.items()}
        self.cost_at_start = self._cost()

    def apply(self, move: Move) -> Progress:
        cloud, server = self.cloud, self.cloud.facts.servers[move.server_id]
        self.violations -= self._on(move.source) - sum(1 for _ in cloud.partners(server, move.source))
        cloud.apply(move)
        self.violations += self._on(move.source) - sum(1 for _ in cloud.partners(server, move.target))
        for deviation in self.deviations.values():
            deviation.add(move.source, -deviation.spread.of_server(server))
            deviation.add(move.target, deviation.spread.of_server(server))
        return Progress(
            gain=round(self.cost_at_start - self._cost(), 3) + 0.0,
            violations=self.violations,
            vcpu_deviation=round(self.deviations["vcpu_balance"].value, 3),
            memory_deviation_gib=round(self.deviations["memory_balance"].value, 3),
        )

    def _on(self, host: str) -> int:
        return sum(1 for _ in host_violations(self.cloud, host))

    def _cost(self) -> float:
        return sum(self.cloud.facts.policy.factor(name) * each.value for name, each in self.deviations.items())
