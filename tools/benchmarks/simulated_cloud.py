"""A `Compute` whose migrations all succeed, on a simulated clock. It counts the calls that it answers."""

import heapq
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.clock import Clock
from ansible_collections.evenkeel.cloud.plugins.module_utils._migration.compute import (
    Failure,
    Migration,
    ServerState,
    TransferProgress,
)
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.snapshot import Snapshot

_START = datetime(2026, 1, 1, tzinfo=UTC)


class SimulatedCloud(Clock):
    def __init__(self, snapshot: Snapshot, seconds_of: Mapping[str, float]) -> None:
        self._snapshot, self._seconds_of, self._now = snapshot, seconds_of, 0.0
        self._servers = {each.id: each for each in snapshot.servers}
        self._on: dict[str, set[str]] = {host.name: set() for host in snapshot.hosts}
        for each in snapshot.servers:
            self._on[each.host].add(each.id)
        self._records: dict[str, list[Migration]] = {each.id: [] for each in snapshot.servers}
        self._landings: list[tuple[float, str, str]] = []
        self._calls = 0
        self.calls_by_poll: list[int] = []
        self.snapshots = 0

    def now(self) -> datetime:
        return _START + timedelta(seconds=int(self._now))

    def seconds(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self.calls_by_poll.append(self._calls)
        self._now, self._calls = self._now + seconds, 0
        while self._landings and self._landings[0][0] <= self._now:
            _, server_id, target = heapq.heappop(self._landings)
            self._on[self._servers[server_id].host].remove(server_id)
            self._on[target].add(server_id)
            self._servers[server_id] = replace(self._servers[server_id], host=target)
            self._records[server_id][-1] = replace(self._records[server_id][-1], status="completed")

    def snapshot(self) -> Snapshot:
        self.snapshots += 1
        return replace(self._snapshot, servers=tuple(self._servers.values()))

    def renew_token(self) -> float | None:
        self._calls += 1
        return None

    def server(self, server_id: str) -> ServerState:
        self._calls += 1
        server = self._servers[server_id]
        return ServerState(host=server.host, status="ACTIVE", vcpus=server.vcpus, memory_mb=server.memory_mb)

    def servers_on(self, host: str) -> set[str]:
        self._calls += 1
        return set(self._on[host])

    def closed_hosts(self) -> Mapping[str, str]:
        self._calls += 1
        return {}

    def aggregate_metadata(self, name: str) -> Mapping[str, str]:
        raise NotImplementedError

    def history(self) -> list[Migration]:
        self._calls += 1
        return []

    def migrations_in_flight(self, ignored: Collection[str]) -> list[Migration]:
        self._calls += 1
        return []

    def progress(self, migration: Migration) -> TransferProgress | None:
        self._calls += 1
        return None

    def abort(self, migration: Migration) -> None:
        raise NotImplementedError

    def can_abort_queued(self) -> bool:
        return True

    def was_aborted(self, server_id: str) -> bool:
        return False

    def force_complete(self, migration: Migration) -> None:
        raise NotImplementedError

    def migrations(self, server_id: str) -> list[Migration]:
        self._calls += 1
        return list(self._records[server_id])

    def request_migration(self, server_id: str, target: str) -> None:
        self._calls += 1
        records, source = self._records[server_id], self._servers[server_id].host
        records.append(
            Migration(id=str(len(records)), status="running", source=source, target=target, created_at=self.now())
        )
        heapq.heappush(self._landings, (self._now + self._seconds_of[server_id], server_id, target))

    def request_cold_migration(self, server_id: str, target: str) -> None:
        raise NotImplementedError

    def confirm_migration(self, server_id: str) -> None:
        raise NotImplementedError

    def holds_allocation(self, migration_id: str) -> bool:
        self._calls += 1
        return False

    def is_charged_only_to(self, server_id: str, node: str | None) -> bool:
        raise NotImplementedError

    def guest_runs(self, server_id: str) -> bool | None:
        self._calls += 1
        return True

    def set_active(self, server_id: str) -> None:
        raise NotImplementedError

    def failure(self, server_id: str) -> Failure:
        raise NotImplementedError
