"""Which waiting move starts next: by priority, with a reservation for the first that cannot, and backfill."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from ..._checking.replay import Replay
from ..._model.plan import Move
from ..._policy.context import Context
from ..._policy.numa.guests import has_topology
from ..compute import Migration
from ..settings.limits import Limits
from .dependencies import Dependencies, bundles_of, closure
from .estimates import Estimates, size_of
from .priority import Priority, Traits
from .throttles import Flight, Reservation, Slot, Throttles, held_by

_REPAIRS = frozenset(
    ("never_with", "always_with", "anti_affinity", "host_rule", "spread", "kubernetes", "capacity", "failover")
)
_OVERDUE_SECONDS = 5.0  # the least that a running migration is expected to take yet


class Dispatcher:
    def __init__(
        self,
        context: Context,
        plan: Mapping[int, Move],
        steps: Iterable[int],
        made: Collection[int],
        limits: Limits,
        estimates: Estimates,
        now: float,
    ) -> None:
        """Of the whole `plan`, it starts `steps`, which are safe in their order."""
        self.waiting = {step: plan[step] for step in sorted(steps)}
        self.cloud, self.estimates = Replay(context), estimates
        self.dependencies = Dependencies(Replay(context), self.waiting)
        self.bundles = bundles_of(self.cloud, plan)
        self.reservation: Reservation | None = None
        self._plan, self._throttles = plan, Throttles(context, limits)
        self._claims = {s: self._throttles.claims(m.server_id, m.source, m.target) for s, m in self.waiting.items()}
        self._begun = set(made)
        self._flights: dict[int, Flight] = {}
        self._foreign: dict[str, Flight] = {}
        self._inbound: dict[str | None, list[str]] = {}  # by host: the servers that others are sending there
        self._unmet = {step: set(needs) for step, needs in self.dependencies.needs.items()}
        self._ready_since = {step: now for step, needs in self._unmet.items() if not needs}
        gains = _gains(plan)
        self._priorities = {step: Priority(limits.priority, self._traits(step, gains[step])) for step in self.waiting}
        # Measured once: only their proportions matter, and those hardly change as estimates improve.
        self._length = {step: self.seconds(step) for step in self.waiting}
        self._backlog: dict[Slot, float] = defaultdict(float)
        self._chain: dict[int, float] = {}
        for step in reversed(self.waiting):
            self._count_backlog(step, 1)
            self._chain[step] = self._length[step] + max(
                map(self._chain.__getitem__, self.dependencies.needed_by[step]), default=0.0
            )

    def seconds(self, step: int) -> float:
        move = self._plan[step]
        server = self.cloud.context.servers[move.server_id]
        return self.estimates.seconds(*size_of(server), cold=move.kind == "cold")

    def seconds_left(self, now: float) -> float:
        """The bottleneck's share of the waiting moves, or the longest one in flight."""
        pace = sum(map(self.seconds, self.waiting)) / (sum(self._length[step] for step in self.waiting) or 1)
        return max([self._longest_queue() * pace, *(flight.ends - now for flight in self._flights.values()), 0.0])

    def ready(self) -> list[int]:
        return list(self._ready_since)

    def unfinished(self) -> set[int]:
        """The waiting moves without which a server would stay parked, or partners apart."""
        begun = {mate for step in self._begun for mate in self.bundles[step] if mate in self.waiting}
        return self.with_all_it_takes(begun)

    def with_all_it_takes(self, steps: Iterable[int]) -> set[int]:
        return closure(steps, self.waiting, self.dependencies.needs, self.dependencies.follows, self.bundles)

    def observe_others(self, migrations: Iterable[Migration], now: float) -> None:
        """Their migrations count against the throttles."""
        known, self._foreign, self._inbound = self._foreign, {}, {}
        for each in migrations:
            self._inbound.setdefault(each.target, []).append(each.server_id)
            server = self.cloud.context.servers.get(each.server_id)
            ends = now + self.estimates.seconds(*(size_of(server) if server else (0, 0)))
            source = each.source or self.cloud.host_of.get(each.server_id)  # before Nova has a record
            claims = self._throttles.claims(each.server_id, source, each.target)
            self._foreign[each.server_id] = Flight(
                claims, known[each.server_id].ends if each.server_id in known else ends
            )

    def next_step(self, now: float, may_start: Callable[[int], bool]) -> int | None:
        # One that is overdue is given as long again, or a reservation behind a stuck one would starve the rest.
        flights = [
            f._replace(ends=now + max(abs(f.ends - now), _OVERDUE_SECONDS))
            for f in (*self._flights.values(), *self._foreign.values())
        ]
        held, self.reservation = held_by(flights), None
        if held["all", "all"] >= self._throttles.limits["all"]:
            return None
        values = self._values(now)
        for step in sorted(self._ready_since, key=lambda each: (-self._priorities[each].total(*values(each)), each)):
            if not may_start(step) or self._waits_for_nodes(step):
                continue
            claims = self._claims[step]
            if not self._throttles.allow(claims, held):
                self.reservation = self.reservation or Reservation(step, claims, flights, self._throttles)
            elif self.reservation and self.reservation.is_delayed_by(Flight(claims, now + self.seconds(step))):
                continue
            elif not self._must_wait(self.waiting[step]):
                return step
        return None

    def _waits_for_nodes(self, step: int) -> bool:
        return any(each in self.waiting or each in self._flights for each in self.dependencies.follows[step])

    def _must_wait(self, move: Move) -> bool:
        """Whether a migration in flight, ours or not, may take the move's room or bring a foe to its target."""
        cloud = self.cloud
        inbound = [each for each in self._inbound.get(move.target, ()) if each not in cloud.servers_on[move.target]]
        if any(each not in cloud.context.servers for each in inbound):
            return True
        on_nodes = [has_topology(cloud.context, cloud.context.servers[each]) for each in (move.server_id, *inbound)]
        if on_nodes[0] and any(on_nodes[1:]):  # whichever claims first changes the other's nodes
            return True
        for each in inbound:
            cloud.charge(cloud.context.servers[each], move.target)
        blocked = bool(self._flights or inbound) and bool(cloud.objections(move))
        for each in inbound:
            cloud.release(cloud.context.servers[each], move.target)
        return blocked

    def breakdowns(self, steps: Iterable[int], now: float) -> dict[int, dict[str, float]]:
        values = self._values(now)
        return {step: self._priorities[step].breakdown(*values(step)) for step in steps}

    def start(self, step: int, now: float) -> None:
        self._flights[step] = Flight(self._claims[step], now + self.seconds(step))
        self._begun.add(step)
        self.cloud.start(self._take(step))

    def finish(self, step: int, now: float) -> None:
        del self._flights[step]
        self.cloud.finish(self._plan[step])
        for later in self.dependencies.needed_by[step] & self.waiting.keys():
            self._unmet[later].discard(step)
            if not self._unmet[later]:
                self._ready_since[later] = now

    def withdraw(self, step: int) -> None:
        """For a move that will not start, in a run that starts no more."""
        if step in self.waiting:
            self._take(step)

    def give_up(self, step: int) -> dict[int, int]:
        """For a move that leaves its server on the source. Returns the moves lost with it, each with its cause."""
        if self._flights.pop(step, None):
            self._begun.discard(step)
            self.cloud.release(self.cloud.context.servers[self._plan[step].server_id], self._plan[step].target)
        else:
            self._take(step)
        lost, queue = {}, [step]
        while queue:
            cause = queue.pop()
            mates = self.bundles[cause] if self._begun.isdisjoint(self.bundles[cause]) else ()
            for other in sorted({*self.dependencies.needed_by[cause], *mates} & self.waiting.keys()):
                self._take(other)
                lost[other] = cause
                queue.append(other)
        return lost

    def _take(self, step: int) -> Move:
        self._ready_since.pop(step, None)
        self._count_backlog(step, -1)
        return self.waiting.pop(step)

    def _count_backlog(self, step: int, sign: int) -> None:
        for slot, amount in self._claims[step].items():
            self._backlog[slot] += sign * self._length[step] * amount / self._throttles.limit(slot)

    def _longest_queue(self) -> float:
        return max([*self._backlog.values(), *(self._chain[step] for step in self._ready_since), 1e-9])

    def _values(self, now: float) -> Callable[[int], tuple[bool, float, float]]:
        unfinished, longest, backlog = self.unfinished(), self._longest_queue(), self._backlog

        def values(step: int) -> tuple[bool, float, float]:
            queue = max([self._chain[step], *(backlog[slot] for slot in self._claims[step] if slot[1] != "all")])
            return step in unfinished, (now - self._ready_since.get(step, now)) / 60, min(1.0, queue / longest) ** 2

        return values

    def _traits(self, step: int, gain: float) -> Traits:
        context, move = self.cloud.context, self._plan[step]
        server, project = context.servers[move.server_id], context.servers[move.server_id].project_id or ""
        return Traits(
            drain=move.source in context.drained,
            violation=move.code in _REPAIRS,
            gain=gain,
            memory_gib=server.memory_mb / 1024,
            vcpus=server.vcpus,
            project=(project, context.snapshot.project_names.get(project, project)),
            unblocks=len(self.dependencies.needed_by[step]),
        )


def _gains(plan: Mapping[int, Move]) -> dict[int, float]:
    """Each move's own gain, over that of the best."""
    gains: dict[int, float] = {}
    before = 0.0
    for step, move in plan.items():
        so_far = move.after.gain if move.after else before
        gains[step], before = max(0.0, so_far - before), so_far
    best = max(gains.values(), default=0.0) or 1.0
    return {step: gain / best for step, gain in gains.items()}
