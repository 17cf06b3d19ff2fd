"""An in-memory `Compute` on a simulated clock. It keeps the order of events seen in Nova 34 with libvirt."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.apply import apply_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.compute import (
    Failure,
    Migration,
    RequestDeferred,
    RequestRefused,
    ServerState,
    TransferProgress,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.environment import Environment
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.settings.limits import Limits
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import CloudError
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.plan import read_plan
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.scheduling import Inventory
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import (
    Aggregate,
    CloudIdentity,
    Host,
    Server,
    ServerGroup,
    Snapshot,
)

from tests.unit.migration.simulated_clock import START, SimulatedClock


class Killed(BaseException):
    """SIGKILL: nothing of the run may catch it."""


@dataclass
class Flight:
    """A request, and what else held room at that instant."""

    server_id: str
    source: str
    target: str
    others: list["Flight"] = field(repr=False)
    on_target: set[str]
    migrating: set[str]
    at: float
    ours: bool
    status: str  # the server's, before


@dataclass
class StandIn:
    """`placement` maps names, which are also ids, to hosts. A host holds `room` vCPUs and GiB, and a server takes 1."""

    placement: dict[str, str]
    room: int = 8
    hosts: str = "ABCDEF"
    groups: dict[str, list[str]] = field(default_factory=dict)
    group_policy: str = "anti-affinity"
    racks: dict[str, str] = field(default_factory=dict)  # the hosts of each
    newer: str = ""  # the hosts with a newer hypervisor
    gib: dict[str, int] = field(default_factory=dict)
    disk_gb: dict[str, int] = field(default_factory=dict)
    queued: dict[str, float] = field(default_factory=dict)  # seconds in Nova's queue
    projects: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    closed: dict[str, str] = field(default_factory=dict)
    answers_on: dict[str, str] = field(default_factory=dict)  # the hosts on which a guest answers a probe
    control: str = ""  # on the aggregate "ops"
    stopped: str = ""  # the one-letter names of the servers that are SHUTOFF
    errs_after_abort: bool = True  # as Nova does from 32.2.1 on
    aborts_queued: bool = True
    token_seconds: float | None = None
    reachable: bool = True
    latency: float = 0
    cancelled: bool = False
    calls_to_live: float = float("inf")

    def __post_init__(self):
        self.clock = SimulatedClock()
        self.servers = {
            name: ServerState(
                host=host,
                status="SHUTOFF" if name in list(self.stopped) else "ACTIVE",
                power_state="shutdown" if name in list(self.stopped) else "running",
                disk_gb=self.disk_gb.get(name, 0),
                vcpus=1,
                memory_mb=1024 * self.gib.get(name, 1),
                addresses=(("net", f"192.0.2.{number}"),),
            )
            for number, (name, host) in enumerate(self.placement.items(), 1)
        }
        self.requests, self.remedies, self.lines, self.line_times, self.saved = [], [], [], [], []
        self.calls = Counter()
        self.records, self.holding = {}, {}
        self._numbers, self._scripts, self._copies = itertools.count(1), {}, {}
        self.aborted, self.dead, self.resets, self.hazards = set(), set(), [], {}

    def apply(
        self, moves, *, policy=None, created_at=START, check_only=False, save=None, earlier=(), checked=False, **limits
    ):
        """Each move is written 'server source target', and may end with a name. A planner's plan is `checked`."""
        keys = ("server_id", "source", "target", "server_name")
        moves = [dict(zip(keys, move.split(), strict=False)) for move in moves]
        plan = {"moves": moves, "policy": policy or {}, "created_at": created_at, "cloud": {"id": "here"}}
        if checked:
            plan["before"] = dict.fromkeys(("violations", "vcpu_deviation", "memory_deviation_gib", "hosts_in_use"), 0)
        return self.apply_plan(read_plan(plan), Limits(**limits), save, earlier=earlier, check_only=check_only)

    def apply_plan(self, plan, limits, save=None, **options):
        environment = Environment(
            compute=self,
            clock=self.clock,
            progress=self._print,
            save=save or self.saved.append,
            cancelled=lambda: self.cancelled,
            port_answers=self._port_answers,
        )
        return apply_plan(plan, limits, environment, **options)

    def change(self, name, **changes):
        if name in self.servers:
            self.servers[name] = replace(self.servers[name], **changes)

    def at(self, seconds, **settings):
        self.clock.after(seconds, lambda: vars(self).update(settings))

    def kill_after(self, seconds):
        self.at(seconds, calls_to_live=0)

    def migrate(self, name, target):
        """As someone else."""
        self._begin(self._flight(name, target, ours=False), self.faults.get(name))

    def occupants(self, host):
        moving = {each.server_id for each in self.holding.values() if host in (each.source, each.target)}
        return {name for name, state in self.servers.items() if state.host == host or name in moving}

    def snapshot(self):
        self._answer("snapshot")
        servers = tuple(map(self._server, self.servers))
        groups = tuple(
            ServerGroup(id=name, name=name, policy=self.group_policy, members=tuple(members))
            for name, members in self.groups.items()
        )
        return Snapshot(
            cloud=CloudIdentity(id="here"),
            hosts=tuple(replace(self._host(h), hypervisor_version=8 + (h in self.newer)) for h in self.hosts),
            servers=servers,
            server_groups=groups,
            aggregates=(
                Aggregate(name="ops"),
                *(Aggregate(name=name, hosts=tuple(hosts)) for name, hosts in self.racks.items()),
            ),
        )

    def now(self):
        return self.clock.now()

    def renew_token(self):
        self._answer("renew_token")
        return self.token_seconds

    def server(self, server_id):
        self._answer("server")
        return self.servers.get(server_id)

    def servers_on(self, host):
        self._answer("servers_on")
        return {name for name, state in self.servers.items() if state.host == host}

    def closed_hosts(self):
        self._answer("closed_hosts")
        return dict(self.closed)

    def aggregate_metadata(self, name):
        self._answer("aggregate_metadata")
        return {"evenkeel_control": self.control}

    def history(self):
        self._answer("history")
        return [each for each in self.records.values() if each.kind == "live"]

    def migrations_in_flight(self, ignored):
        self._answer("migrations_in_flight")
        names = [name for name, state in self.servers.items() if state.status == "MIGRATING" and name not in ignored]
        running = {each.server_id: each for each in self.records.values() if not each.has_ended}
        blank = Migration(id="", status="accepted", source=None, target=None, created_at=START)
        cold = [each for name, each in running.items() if each.kind == "cold" and name not in ignored]
        copying = [each for each in cold if self.servers[each.server_id].status == "RESIZE"]
        return [running.get(name) or replace(blank, server_id=name) for name in names] + copying

    def progress(self, migration):
        self._answer("progress")
        name, elapsed = migration.server_id, self.clock.seconds() - self._copies[migration.id]
        total = self.servers[name].memory_mb << 20
        if self.faults.get(name) == "stall":  # a busy guest: one pass in 8 s, then a sawtooth with ever lower teeth
            return TransferProgress(
                total, int(total * elapsed / 8), int(total / (1 + elapsed)) if elapsed % 2 else total // 2
            )
        return TransferProgress(total, int(elapsed), total - int(elapsed))

    def abort(self, migration):
        copying = "broken_copy" if self.errs_after_abort else "quiet_rollback"
        self._remedy("abort", migration, "cancelled" if migration.status == "queued" else copying)

    def can_abort_queued(self):
        return self.aborts_queued

    def was_aborted(self, server_id):
        self._answer("was_aborted")
        return server_id in self.aborted

    def force_complete(self, migration):
        self._remedy("force_complete", migration, None)

    def migrations(self, server_id):
        self._answer("migrations")
        return [record for record in self.records.values() if record.server_id == server_id]

    def holds_allocation(self, migration_id):
        self._answer("holds_allocation")
        return migration_id in self.holding

    def is_charged_only_to(self, server_id, node):
        self._answer("is_charged_only_to")
        return True

    def guest_runs(self, server_id):
        self._answer("guest_runs")
        return self.servers[server_id].power_state == "running" and server_id not in self.dead

    def set_active(self, server_id):
        self._answer("set_active")
        self.resets.append(server_id)
        self.change(server_id, status="ACTIVE", task_state=None)

    def failure(self, server_id):
        refused = self.faults.get(server_id) in ("refused", "claim_refused")
        return Failure("No valid host was found.", refused=True) if refused else Failure()

    def request_migration(self, server_id, target):
        fault = self.faults.get(server_id)
        self.calls["request_migration"] += 1
        if fault == "deferred":
            del self.faults[server_id]
            raise RequestDeferred("HTTP 429")
        self.requests.append(flight := self._flight(server_id, target, ours=True))
        if fault == "conflict":
            raise RequestRefused("HTTP 409")
        if fault != "lost_request":
            self._begin(flight, fault)
        if fault in ("lost_request", "lost_reply"):
            raise CloudError("No reply.")

    def request_cold_migration(self, server_id, target):
        self.requests.append(flight := self._flight(server_id, target, ours=True))
        self._begin_cold(flight)
        if self.faults.get(server_id) == "lost_reply":
            raise CloudError("No reply.")

    def confirm_migration(self, server_id):
        self._answer("confirm_migration")
        if self.faults.get(server_id) == "auto_confirm":  # Nova gets in just before
            self.confirm(server_id)
        if self.faults.get(server_id) == "unconfirmable" or not self.confirm(server_id):
            raise CloudError("HTTP 409")

    def migrate_cold(self, name, target):
        """As someone else."""
        self._begin_cold(self._flight(name, target, ours=False))

    def confirm(self, name):
        """Returns whether there was anything to confirm."""
        key = self._latest(name)
        if (self.records[key].status, self.servers[name].status) != ("finished", "VERIFY_RESIZE"):
            return False
        self._mark(key, "confirming")
        self.clock.after(3, lambda: self._mark(key, "confirmed"))
        self.clock.after(6, lambda: self.change(name, status=self.holding[key].status))
        if self.faults.get(name) != "leak":
            self.clock.after(9, lambda: self.holding.pop(key))
        return True

    def _latest(self, name):
        return [key for key, each in self.records.items() if each.server_id == name][-1]

    def _mark(self, key, status, **changes):
        self.records[key] = replace(self.records[key], status=status, updated_at=self.clock.now(), **changes)

    def _begin_cold(self, flight):
        name, fault = flight.server_id, self.faults.get(flight.server_id)
        key = f"{name}/{next(self._numbers)}"
        self.holding[key] = flight
        self.change(name, status="RESIZE", task_state="resize_prep")
        where = {"source": flight.source, "target": None, "created_at": self.clock.now()}
        new = Migration(id=key, server_id=name, kind="cold", status="pre-migrating", **where)
        self.clock.after(3, lambda: self.records.update({key: new}))

        def record(status, target=flight.target):
            return lambda: self._mark(key, status, target=target)

        def server(status, task_state=None, host=flight.target):
            return lambda: self.change(name, status=status, task_state=task_state, host=host)

        back = [lambda: self.holding.pop(key), server(flight.status, host=flight.source)]
        copied = [record("post-migrating"), server("RESIZE", "resize_finish")]
        scripts = {
            None: [*copied, record("finished"), server("VERIFY_RESIZE")],
            "refused": [record("error", None), *back],
            "rollback": [record("error"), *back],
            "post": [*copied, server("ERROR")],
            "reverted": [*copied, record("reverting"), server("REVERT_RESIZE"), record("reverted"), *back],
            "endless": [],
        }
        if fault != "refused":
            self.clock.after(6, record("migrating"))
        for number, event in enumerate(scripts.get(fault, scripts[None])):
            self.clock.after(7 + self.seconds.get(name, 10) + 3 * number, event)

    def _answer(self, call):
        self.calls[call] += 1
        self.calls_to_live -= 1
        if self.calls_to_live < 0:
            self.calls_to_live = float("inf")
            raise Killed
        if self.latency:
            self.clock.sleep(self.latency)
        if not self.reachable:
            raise CloudError("The API is unreachable.")

    def _print(self, line):
        self.lines.append(line)
        self.line_times.append(self.clock.seconds())

    def _port_answers(self, address, port):
        name = next(name for name, state in self.servers.items() if state.addresses[0][1] == address)
        return self.servers[name].host in self.answers_on.get(name, "")

    def _server(self, name):
        state, keys = self.servers[name], ("host", "status", "task_state", "locked", "vcpus", "memory_mb")
        return Server(
            id=name,
            name=name,
            project_id=self.projects.get(name),
            hazards=self.hazards.get(name, ()),
            power_state=None if state.power_state in ("running", "paused") else state.power_state,
            resources={"DISK_GB": state.disk_gb} if state.disk_gb else {},
            **{key: getattr(state, key) for key in keys},
        )

    def _host(self, name):
        unlisted = [self.servers[each] for each in self.occupants(name) if self.servers[each].host != name]
        return Host(
            name=name,
            vcpus=self.room,
            memory_mb=1024 * self.room,
            enabled=self.closed.get(name) != "disabled",
            up=self.closed.get(name) != "down",
            resources={"DISK_GB": Inventory(total=10**4)},
            unlisted_vcpus=len(unlisted),
            unlisted_memory_mb=sum(each.memory_mb for each in unlisted),
        )

    def _flight(self, name, target, ours):
        state, others, now = self.servers[name], list(self.holding.values()), self.clock.seconds()
        migrating = {other for other, each in self.servers.items() if each.status == "MIGRATING"}
        return Flight(name, state.host, target, others, self.occupants(target), migrating, now, ours, state.status)

    def _remedy(self, call, migration, ending):
        self._answer(call)
        self.remedies.append((call, migration.server_id))
        fault = self.faults.get(migration.server_id)
        if fault == "endless" or migration.id not in self._scripts:
            raise RequestRefused("HTTP 400")
        if fault == "slow_start" and self.calls[call] == 1:  # accepted and dropped, since the copy has not begun
            return
        if call == "abort":
            self.aborted.add(migration.server_id)
        if fault != "deaf":  # carried out, to no effect
            self._end(migration.id, ending)

    def _begin(self, flight, fault):
        name = flight.server_id
        key = f"{name}/{next(self._numbers)}"
        self.holding[key] = flight
        self.aborted.discard(name)
        self.change(name, status="MIGRATING", task_state="migrating")
        target = None if fault == "refused" else flight.target
        new = Migration(
            id=key, server_id=name, status="running", source=flight.source, target=target, created_at=self.clock.now()
        )

        def record(status):
            return lambda: self.records.update({key: replace(new, status=status, updated_at=self.clock.now())})

        def server(**changes):
            return lambda: self.change(name, **{"status": flight.status, "task_state": None, **changes})

        def release():
            del self.holding[key]

        arrive = server(host=flight.target)
        self._scripts[key] = {
            None: [arrive, record("completed"), release],
            "refused": [release, server(), record("error")],
            "claim_refused": [release, server(), record("error")],
            "rollback": [record("error"), release, server(), record("failed")],
            "quiet_rollback": [release, server(), record("failed")],
            "broken_copy": [release, server(), record("failed"), record("error"), server(status="ERROR")],
            "cancelled": [release, server(), record("cancelled")],
            "guest_crashed": [server(host=flight.target, power_state="crashed"), record("completed"), release],
            "guest_gone": [arrive, lambda: self.dead.add(name), record("completed"), release],
            "crash": [record("error"), server(status="ERROR")],
            "post": [server(host=flight.target, status="ERROR"), record("error")],
            "late_error": [arrive, release, record("error")],
            "stuck": [record("completed")],
            "stuck_rollback": [record("error")],
            "leak": [arrive, record("completed")],
            "stopped": [server(host=flight.target, status="SHUTOFF"), record("completed"), release],
            "elsewhere": [server(host="F"), record("completed"), release],
            "deleted": [lambda: (self.servers.pop(name, None), release())],
        }
        if wait := self.queued.get(name, 0):
            self.clock.after(3, record("queued"))
        self._copies[key] = self.clock.seconds() + 3 + wait
        self.clock.after(3 + wait, lambda: key in self._scripts and record("running")())
        if fault not in ("endless", "deaf", "stall", "slow_start"):
            self.clock.after(4 + wait + self.seconds.get(name, 10), lambda: self._end(key, fault))

    def _end(self, key, fault):
        if scripts := self._scripts.pop(key, None):
            for number, event in enumerate(scripts.get(fault, scripts[None])):
                self.clock.after(3 * number, event)


def in_batches(cloud, moves, **options):
    applied = cloud.apply(moves, **options)
    while applied.remaining:
        applied = cloud.apply(moves, earlier=applied.result.moves, **options)
    return applied


def started(cloud):
    return [request.server_id for request in cloud.requests]


def outcomes(applied):
    return [move.code or move.outcome for move in applied.result.moves]


def problems(applied):
    return [problem.code for problem in applied.result.problems]
