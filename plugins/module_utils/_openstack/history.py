"""Nova's records of live migrations, as planning needs them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from .._migration.clock import Clock
from .._model.errors import CloudError, abridge
from .._model.snapshot import LastMigration, Snapshot
from .connection import Cloud
from .migrations import NovaCompute
from .parallel import read_each

_POLL_SECONDS = 2
_POLLS_BETWEEN_LINES = 10
_MOST_SERVERS_ASKED = 50


def wait_for_quiet(cloud: Cloud, seconds: float, progress: Callable[[str], None], clock: Clock) -> bool:
    """Returns whether there was anything to wait for."""
    compute, deadline, polls = NovaCompute(cloud), clock.seconds() + seconds, 0
    while flying := [each.server_id for each in compute.migrations_in_flight(()) if each.kind == "live"]:
        if clock.seconds() >= deadline:
            raise CloudError(
                f"After {seconds:g} s, these servers are still being migrated: {abridge(flying)}. "
                "Run again when they have arrived, or wait longer."
            )
        if polls % _POLLS_BETWEEN_LINES == 0:
            progress(f"waiting for {len(flying)} migration(s) in flight")
        polls += 1
        clock.sleep(_POLL_SECONDS)
    return polls > 0


def with_history(cloud: Cloud, snapshot: Snapshot, hours: float) -> Snapshot:
    """Adds each server's latest live migration of the last `hours`, and the targets that it has failed to reach."""
    compute, latest = NovaCompute(cloud), dict[str, LastMigration]()
    host_of = {server.id: server.host for server in snapshot.servers}
    records = compute.migrations_since(cloud.compute.now() - timedelta(hours=hours)) if hours else []
    refused = [each for each in records if each.status == "error" and not each.target and each.server_id in host_of]
    asked = list(dict.fromkeys(each.server_id for each in reversed(refused)))[:_MOST_SERVERS_ASKED]
    refusals = read_each(compute.refusing_hosts, asked)
    for each in records:
        at, earlier = each.updated_at or each.created_at, latest.get(each.server_id)
        failed = dict(earlier.failed_targets) if earlier and each.status != "completed" else {}
        if each.status in ("error", "failed", "cancelled") and each.source == host_of.get(each.server_id):
            refusing = (host for host, when in refusals.get(each.server_id, ()) if each.created_at <= when <= at)
            failed |= dict.fromkeys([each.target] if each.target else refusing, at)
        failures = (earlier.failures if earlier else 0) + (each.status in ("error", "failed", "cancelled"))
        latest[each.server_id] = (
            LastMigration(at=at)
            if each.status == "completed"
            else LastMigration(at=at, completed=False, failed_targets=failed, failures=failures)
        )
    servers = (replace(s, last_migration=latest[s.id]) if s.id in latest else s for s in snapshot.servers)
    return replace(snapshot, servers=tuple(servers), history_hours=hours)
