"""Room for the servers that make_space describes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._checking.numa import claim
from ..._checking.replay import Replay
from ..._model.new_servers import Space
from ..._model.plan import Slots
from ..._policy.context import Context
from ..._policy.new_servers import nova_refusals, unplaced_server
from ..._policy.numa.guests import Guest, guest_of, shares_at_start, small_memory_of
from ..._search.model.problem import Ints, Problem
from ..._search.model.result import SearchResult
from ..._search.model.walk import Walk
from ..._search.packing.node_space import WantedGuest, make_node_space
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
        self._context = replace(context, unplaced=(self.server,))
        self.guest = guest_of(self._context, self.server) if context.shared(shares_at_start) else None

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
        if (small := cloud.free_small_memory_mb(name)) is not None:
            rooms.append((small, small_memory_of(self._context, server)))
        slots = max(0, min(free // amount for free, amount in rooms if amount)) if name in self.hosts else 0
        if self.guest and slots:
            held = dict(cloud.numa_shares.get(name, {}))
            for slot in range(slots):
                if name not in cloud.numa_shares or not (shares := claim(host, held, self.guest)):
                    return slot
                held[f"slot {slot}"] = shares
        return slots

    def reserve(self, searcher: Searcher, problem: Problem) -> SearchResult:
        """Repairs, and then makes the room. The problem that comes back holds it free."""
        rules, compiled = problem.only_rules(), searcher.compiled
        start, hosts = searcher.search(rules).route, compiled.host_mask(self.hosts)
        made = make_space(rules, start, self._size(compiled), hosts, self.count, searcher.seed, searcher.effort)
        return made.amended(made.route, problem.with_limits_of(made.problem))

    def on_nodes(self, searcher: Searcher, guest: Guest, *starts: SearchResult) -> SearchResult:
        """Goes on from the first start that leads to most slots. It must come last, as no problem can reserve nodes."""
        compiled, made = searcher.compiled, []
        for start in {tuple(each.route.steps): each for each in starts}.values():
            hosts = compiled.host_mask(self.hosts) & ~start.problem.drained
            wanted = WantedGuest(guest, self._size(compiled), hosts, self.count)
            rules = start.problem.only_rules().narrowed(
                np.ones(compiled.problem.blocks, dtype=bool), ~start.problem.drained
            )
            found = make_node_space(rules, start.route, wanted, searcher.seed, searcher.effort)
            cloud = searcher.cloud_after(found.route.steps)
            slots = min(self.count, sum(self.slots_on(cloud, host) for host in self.hosts))
            made.append((slots, found.amended(Walk(start.problem, found.route.steps).route(), start.problem)))
            if slots == self.count:
                break
        return max(made, key=lambda each: each[0])[1]

    def _size(self, compiled: Compiled) -> Ints:
        """By row of the problem's demand."""
        server = self.server
        amounts = {"VCPU": server.vcpus, "MEMORY_MB": server.memory_mb, "servers": 1, **server.resources}
        amounts["small_pages"] = small_memory_of(self._context, server)
        return np.array([amounts.get(name, 0) for name in compiled.resources], dtype=np.int64)
