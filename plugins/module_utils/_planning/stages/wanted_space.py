"""Room for the servers that make_space describes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._checking.replay import Replay
from ..._model.new_servers import Space
from ..._model.plan import Slots
from ..._policy.context import NOWHERE, Context
from ..._policy.filters.policy import OPERATOR_FILTERS
from ..._policy.filters.registry import applicable
from ..._policy.new_servers import unplaced_server
from ..._search.model.problem import Ints
from ..compile.compiler import Compiled


class WantedSpace:
    def __init__(self, context: Context, space: Space) -> None:
        self.count = space.count
        self.server = unplaced_server(context.snapshot, space, "make_space", "policy: make_space")
        # It has no name yet, so only Nova's rules can say where it may go.
        asked = replace(context, unplaced=(self.server,))
        needs = [each for each in applicable(asked, self.server, NOWHERE) if each[0] not in OPERATOR_FILTERS]
        self._refusals = {
            name: next(filter(None, (each.refuses(asked, need, context.hosts[name]) for each, need in needs)), None)
            for name in sorted(context.in_scope)
        }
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

    def size(self, compiled: Compiled) -> Ints:
        """By row of the problem's demand."""
        server = self.server
        amounts = {"VCPU": server.vcpus, "MEMORY_MB": server.memory_mb, "servers": 1, **server.resources}
        return np.array([amounts.get(name, 0) for name in compiled.resources], dtype=np.int64)
