"""The state of a plan on fresh facts: which moves are made, which must be skipped, and what refuses it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..._checking.failover import all_violations
from ..._checking.replay import Replay
from ..._checking.violations import figures
from ..._model.plan import Figures, Move, Plan
from ..._policy.context import Context
from ..compute import Compute, Migration
from ..ledger import Ledger
from . import safety
from .resume import moves_made
from .triage import moves_to_skip


def check_before(plan: Plan, context: Context, compute: Compute, ledger: Ledger, dropped: Collection[int]) -> None:
    """Enter the findings in the ledger. The steps in `dropped` will not be made."""
    moves, cloud = dict(enumerate(plan.moves, 1)), Replay(context)
    found = moves_made(plan, cloud.host_of, compute)
    unwatched = [moves[step] for step in found if ledger.moves[step].outcome == "not_started"]
    ledger.problems += safety.lost_guests(context, compute, unwatched)
    record_made(found, ledger)
    for server_id in dict.fromkeys(moves[step].server_id for step in found if moves[step].kind == "live"):
        if (server := context.servers[server_id]).status == "SHUTOFF":
            ledger.warnings.append(f"{server.name} has moved, and is now SHUTOFF. Check that its owner stopped it.")
    made = {*found, *ledger.steps("completed", "unknown")}
    given_up = {*ledger.steps("failed", "skipped"), *dropped} - made
    was_checked = bool(plan.cloud and plan.created_at and plan.before)
    skips = moves_to_skip(context, moves, made, given_up, was_checked)
    ledger.problems += safety.before_run(context, plan, made, {*given_up, *skips})
    if not ledger.problems:
        for step, why in skips.items():
            ledger.record(step, "skipped", why.code, why.reason)
    ledger.before = _figures_without(cloud, (moves[step] for step in sorted(found, reverse=True)))


def once_landed(context: Context, flying: Sequence[Move]) -> Context:
    """For check mode, which judges the rest of a plan as if the moves in flight had ended well."""
    if not flying:
        return context
    hosts, servers = dict(context.hosts), dict(context.servers)
    for move in flying:
        server, status = servers[move.server_id], "SHUTOFF" if move.kind == "cold" else "ACTIVE"
        # The host that is charged for the server without listing it.
        host = hosts.get(move.source if server.host == move.target else move.target) or hosts[move.target]
        nodes = server.numa_nodes if server.host == move.target else ()  # Nova picks others there
        servers[server.id] = replace(server, host=move.target, status=status, task_state=None, numa_nodes=nodes)
        hosts[host.name] = replace(
            host,
            unlisted_vcpus=max(0, host.unlisted_vcpus - server.vcpus),
            unlisted_memory_mb=max(0, host.unlisted_memory_mb - server.memory_mb),
        )
    landed = replace(context.snapshot, hosts=tuple(hosts.values()), servers=tuple(servers.values()))
    return replace(context, snapshot=landed)


def named(move: Move, context: Context) -> Move:
    server = context.servers.get(move.server_id)
    return replace(move, server_name=move.server_name or (server and server.name) or move.server_id)


def misnamed(plan: Plan, context: Context) -> Iterator[str]:
    """Only a warning, since owners rename servers. But in a plan written by hand, the id may be the wrong one."""
    for step, move in enumerate(plan.moves, 1):
        if (server := context.servers.get(move.server_id)) and server.name and server.name != move.server_name:
            yield f"Move {step} names {move.server_name}, but the server with its id is called {server.name}."


def record_made(made: Mapping[int, Migration | None], ledger: Ledger) -> None:
    for step, record in made.items():
        if ledger.moves[step].outcome != "not_started":
            continue
        if record:
            ledger.record(
                step, "completed", migration_id=record.id, started_at=record.created_at, ended_at=record.updated_at
            )
        else:
            kind = ledger.moves[step].kind
            reason = f"the server is already past this move, but Nova has no completed {kind} migration for it"
            ledger.record(step, "skipped", "already_moved", reason)


def _figures_without(cloud: Replay, latest_first: Iterable[Move]) -> Figures:
    """Take back the moves of earlier batches, so that `before` means before the whole plan."""
    for move in latest_first:
        cloud.apply(replace(move, source=move.target, target=move.source))
    return figures_of(cloud)


def figures_of(cloud: Replay, off: Collection[str] = (), pools: Mapping[str, int] | None = None) -> Figures:
    return figures(cloud, all_violations(cloud, off), pools)
