"""An in-memory `Compute` on a simulated clock. It keeps the order of events that was observed in Nova."""

import heapq
import itertools
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.apply import apply_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.compute import (
    Migration,
    RequestRefused,
    ServerState,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.surroundings import Surroundings
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import read_snapshot

START = datetime(2026, 3, 1, 2, tzinfo=UTC)


class SimulatedClock(Clock):
    def __init__(self):
        self._seconds, self._events, self._order = 0.0, [], itertools.count()

    def now(self):
        return START + timedelta(seconds=int(self._seconds))

    def seconds(self):
        return self._seconds

    def after(self, seconds, action):
        heapq.heappush(self._events, (self._seconds + seconds, next(self._order), action))

    def sleep(self, seconds):
        until = self._seconds + seconds
        assert until < 10**6, "a wait is not bounded"
        while self._events and self._events[0][0] <= until:
            self._seconds, _, action = heapq.heappop(self._events)
            action()
        self._seconds = until


@dataclass
class Flight:
    """A request, and what else held room at that instant."""

    server_id: str
    source: str
    target: str
    others: list["Flight"]
    on_target: set[str]


@dataclass
class StandIn:
    """`servers` maps names, which are also ids, to hosts. Each has 1 vCPU and 1 GiB, and a host holds `room`."""

    placement: dict[str, str]
    room: int = 8
    hosts: str = "ABCDEF"
    groups: dict[str, list[str]] = field(default_factory=dict)
    group_policy: str = "anti-affinity"
    seconds: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    reachable: bool = True

    def __post_init__(self):
        self.clock = SimulatedClock()
        self.servers = {
            name: ServerState(host=host, status="ACTIVE", vcpus=1, memory_mb=1024)
            for name, host in self.placement.items()
        }
        self.requests, self.lines, self.saved = [], [], []
        self._records, self._holding = {}, {}

    def apply(self, moves, *, policy=None, created_at=START, check_only=False, save=None, **limits):
        """Each move is written 'server source target', and may end with a name."""
        keys = ("server_id", "source", "target", "server_name")
        moves = [dict(zip(keys, move.split(), strict=False)) for move in moves]
        plan = read_plan({"moves": moves, "policy": policy or {}, "created_at": created_at, "cloud": {"id": "here"}})
        callbacks = {"progress": self.lines.append, "save": save or self.saved.append}
        world = Surroundings(compute=self, clock=self.clock, **callbacks)
        return apply_plan(plan, Limits(**limits), world, check_only=check_only)

    def change(self, name, **changes):
        self.servers[name] = replace(self.servers[name], **changes)

    def snapshot(self):
        self._answer()
        servers = [
            {
                "id": name,
                "name": name,
                **{
                    key: getattr(state, key) for key in ("host", "status", "task_state", "locked", "vcpus", "memory_mb")
                },
            }
            for name, state in self.servers.items()
        ]
        hosts = [{"name": name, "vcpus": self.room, "memory_mb": 1024 * self.room} for name in self.hosts]
        groups = [
            {"id": name, "name": name, "policy": self.group_policy, "members": members}
            for name, members in self.groups.items()
        ]
        return read_snapshot({"cloud": {"id": "here"}, "hosts": hosts, "servers": servers, "server_groups": groups})

    def server(self, server_id):
        self._answer()
        return self.servers.get(server_id)

    def servers_on(self, host):
        return {name for name, state in self.servers.items() if state.host == host}

    def closed_hosts(self):
        self._answer()
        return {}

    def history(self):
        return list(self._records.values())

    def migrations_in_flight(self, ignored):
        names = [name for name, state in self.servers.items() if state.status == "MIGRATING" and name not in ignored]
        blank = Migration(id="", status="accepted", source=None, target=None, created_at=START)
        return [next((m for m in self.migrations(n) if not m.has_ended), replace(blank, server_id=n)) for n in names]

    def bytes_left(self, migration):
        return None

    def abort(self, migration):
        raise CloudError("HTTP 400")

    def migrations(self, server_id):
        self._answer()
        return [record for key, record in self._records.items() if key.startswith(f"{server_id}/")]

    def holds_allocation(self, migration_id):
        return migration_id in self._holding

    def failure_reason(self, server_id):
        return "No valid host was found." if self.faults.get(server_id) == "refused" else None

    def request_migration(self, server_id, target):
        fault, before = self.faults.get(server_id), self.servers[server_id]
        others = list(self._holding.values())
        on_target = {name for name, state in self.servers.items() if state.host == target}
        on_target |= {other.server_id for other in others if target in (other.source, other.target)}
        self.requests.append(flight := Flight(server_id, before.host, target, others, on_target))
        if fault == "conflict":
            raise RequestRefused("HTTP 409")
        if fault != "lost_request":
            self._begin(flight, before.status, fault)
        if fault in ("lost_request", "lost_reply"):
            raise CloudError("No reply.")

    def _answer(self):
        if not self.reachable:
            raise CloudError("The API is unreachable.")

    def _begin(self, flight, status, fault):
        name, key = flight.server_id, f"{flight.server_id}/{len(self.requests)}"
        self._holding[key] = flight
        self.change(name, status="MIGRATING", task_state="migrating")
        target = None if fault == "refused" else flight.target
        new = Migration(
            id=key, server_id=name, status="running", source=flight.source, target=target, created_at=self.clock.now()
        )

        def record(status):
            return lambda: self._records.update({key: replace(new, status=status)})

        def server(**changes):
            return lambda: self.change(name, **{"status": status, "task_state": None, **changes})

        def release():
            del self._holding[key]

        arrive = server(host=flight.target)
        ending = {
            "refused": [release, server(), record("error")],
            "rollback": [record("error"), release, server(), record("failed")],
            "cancelled": [release, server(), record("cancelled")],
            "crash": [record("error"), server(status="ERROR")],
            "post": [server(host=flight.target, status="ERROR"), record("error")],
            "endless": [],
            "stuck": [record("completed")],
            "stuck_rollback": [record("error")],
            "leak": [arrive, record("completed")],
            "stopped": [server(host=flight.target, status="SHUTOFF"), record("completed"), release],
            "elsewhere": [server(host="F"), record("completed"), release],
            "deleted": [lambda: self.servers.pop(name)],
        }.get(fault, [arrive, record("completed"), release])
        self.clock.after(3, record("running"))
        for number, event in enumerate(ending):
            self.clock.after(4 + self.seconds.get(name, 10) + 3 * number, event)


def outcomes(applied):
    return [move.code or move.outcome for move in applied.result.moves]


def problems(applied):
    return [problem.code for problem in applied.result.problems]
