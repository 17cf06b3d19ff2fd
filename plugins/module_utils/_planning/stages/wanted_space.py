"""Room for the servers that make_space describes."""

from __future__ import annotations

import numpy as np

from ..._checking.replay import Replay
from ..._model.new_servers import Space
from ..._model.plan import Slots
from ..._policy.context import Context
from ..._policy.new_servers import nova_refusals, unplaced_server
from ..._search.model.problem import Ints, Problem
from ..._search.model.result import SearchResult
from ..._search.packing.space import make_space
from ..compile.compiler import Compiled
from ..searching import Searcher


class WantedSpace:
    def __init__(self, context: Context, space: Space) -> None:
        self.count = space.count
        self.server = unplaced_server(context.snapshot, space, "make_space", "policy: make_space")
        refusals = nova_refusals(context, self.server)
        self._refusals = {name: refusals[name] for name in sorted(context.in_scope)}
        self.hosts = {name for name, why in self._refusals.items() if not why}

    def example_refusal(self) -> str:
        return next((f": {name} {why}" for name, why in self._refusals.items() if why), "")

    def slots(self, start: Replay, end: Replay) -> Slots:
        before, after = (sum(self.slots_on(cloud, host) for host in self.hosts) for cloud in (start, end))
        return Slots(wanted=self.count, before=before, after=after)

    def slots_on(self, cloud: Replay, name: str) -> int:
        server, host = self.server, cloud.context.hosts[name]
        rooms = [(cloud.free_vcpus(name), server.vcpus), (cloud.free_memory_mb(name), server.memory_mb)]
        rooms += [(cloud.free(name, resource) or 0, amount) for resource, amount in server.resources.items()]
        if (limit := cloud.context.instance_limit(host)) is not None:
            rooms.append((limit - len(cloud.servers_on[name]) - host.unlisted_servers, 1))
        return max(0, min(free // amount for free, amount in rooms if amount)) if name in self.hosts else 0

    def reserve(self, searcher: Searcher, problem: Problem) -> SearchResult:
        """Repairs, and then makes the room. The problem that comes back holds it free."""
        rules, compiled = problem.only_rules(), searcher.compiled
        start, hosts = searcher.search(rules).route, compiled.host_mask(self.hosts)
        made = make_space(rules, start, self._size(compiled), hosts, self.count, searcher.seed, searcher.effort)
        return made.amended(made.route, problem.with_limits_of(made.problem))

    def _size(self, compiled: Compiled) -> Ints:
        """By row of the problem's demand."""
        server = self.server
        amounts = {"VCPU": server.vcpus, "MEMORY_MB": server.memory_mb, "servers": 1, **server.resources}
        return np.array([amounts.get(name, 0) for name in compiled.resources], dtype=np.int64)
