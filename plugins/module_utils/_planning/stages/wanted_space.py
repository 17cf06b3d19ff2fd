"""Room for the servers that make_space describes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._checking.replay import Replay
from ..._checking.room import Room, amounts_of
from ..._model.new_servers import Space
from ..._model.plan import Slots
from ..._policy.context import Context
from ..._policy.new_servers import nova_refusals, unplaced_server
from ..._policy.numa.guests import Guest, guest_of, shares_at_start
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
        return Slots(wanted=self.count, before=self._slots_in(start), after=self._slots_in(end))

    def slots_on(self, cloud: Replay, host: str) -> int:
        return Room(cloud, self._context).fit(self.server, host).servers if host in self.hosts else 0

    def _slots_in(self, cloud: Replay) -> int:
        return sum(self.slots_on(cloud, host) for host in self.hosts)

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
            slots = min(self.count, self._slots_in(cloud))
            made.append((slots, found.amended(Walk(start.problem, found.route.steps).route(), start.problem)))
            if slots == self.count:
                break
        return max(made, key=lambda each: each[0])[1]

    def _size(self, compiled: Compiled) -> Ints:
        """By row of the problem's demand."""
        amounts = amounts_of(self._context, self.server)
        return np.array([amounts.get(name, 0) for name in compiled.resources], dtype=np.int64)
