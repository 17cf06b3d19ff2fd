"""The state of the cloud after each move, kept up to date without a pass over all hosts."""

from __future__ import annotations

from ..._checking.replay import Replay
from ..._checking.violations import crowded_domains, host_violations, sparse_domains
from ..._model.plan import Cost, Move, Progress
from ..._model.snapshot import Server
from ..._policy.costs.definition import MoveCost
from ..._policy.costs.weighting import costs_of
from ..cost_sheet import CostSheet, RunningCost


class Gains:
    """Makes safe moves on a cloud that starts with `violations`."""

    def __init__(self, cloud: Replay, violations: int) -> None:
        self.cloud, self.violations, self.sheet = cloud, violations, CostSheet(cloud.context)
        self._at_start = [each.value for each in self.sheet.costs]
        self._cost_at_start = sum(self.sheet.weighted())
        self._moved: list[Server] = []

    def apply(self, move: Move) -> Progress:
        cloud, server = self.cloud, self.cloud.context.servers[move.server_id]
        self.violations -= self._near(server, move.source) - sum(1 for _ in cloud.partners(server, move.source))
        cloud.apply(move)
        self.violations += self._near(server, move.source) - sum(1 for _ in cloud.partners(server, move.target))
        self.sheet.move(server, move.source, move.target)
        self._moved.append(server)
        return Progress(
            gain=_rounded(self._cost_at_start - sum(self.sheet.weighted())),
            violations=self.violations,
            vcpu_deviation=_rounded(self.sheet.deviations["vcpu_balance"].value),
            memory_deviation_gib=_rounded(self.sheet.deviations["memory_balance"].value),
        )

    def most_lowered(self, move: Move) -> RunningCost | None:
        """The cost that gains most by a move that is yet to be made."""
        server, before = self.cloud.context.servers[move.server_id], self.sheet.weighted()
        self.sheet.move(server, move.source, move.target)
        falls = [old - new for old, new in zip(before, self.sheet.weighted(), strict=True)]
        self.sheet.move(server, move.target, move.source)
        return self.sheet.costs[falls.index(max(falls))] if max(falls, default=0) > 1e-9 else None

    def costs(self) -> tuple[Cost, ...]:
        """Before the first move, and now."""
        rows = [(c.name, c.factor, before, c.value) for c, before in zip(self.sheet.costs, self._at_start, strict=True)]
        prices = costs_of(self.cloud.context, MoveCost)
        rows += [(each.name, each.factor, 0, sum(map(each.shape.price, self._moved))) for each in prices]
        return tuple(Cost(name=n, factor=f, before=_rounded(old), after=_rounded(new)) for n, f, old, new in rows)

    def _near(self, server: Server, host: str) -> int:
        """The violations on a host, and in the groups that the server is spread with."""
        rulebook = self.cloud.context.rulebook
        groups = (rulebook.spreads[place] for place in rulebook.hard_spreads_of.get(server.id, ()))
        peers = {member for group in groups for member in group.members}
        sparse = sparse_domains(self.cloud, rulebook.hard_spreads_of.get(server.id, ()))
        return sum(
            each.count for each in (*host_violations(self.cloud, host), *crowded_domains(self.cloud, peers), *sparse)
        )


def _rounded(value: float) -> float:
    return round(value, 3) + 0.0
