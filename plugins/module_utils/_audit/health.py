"""Findings on the state of hosts and servers."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from .._checking.replay import Replay
from .._model.audit import Finding
from .._model.errors import abridge, counted
from .._model.snapshot import Host, Server
from .._policy.context import Context
from .._policy.failures import standby_hosts
from .._policy.remedies import BY_STATUS
from .commands import playbook

STUCK_AFTER = timedelta(hours=1)
_RESIZING = ("RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE")


def host_findings(cloud: Replay) -> Iterator[Finding]:
    context = cloud.context
    for host in map(context.hosts.__getitem__, sorted(context.in_scope)):
        if not host.up:
            yield _down(host, list(cloud.servers_on[host.name]))
        elif not host.enabled and not host.removed and host.name not in context.shared(standby_hosts):
            yield Finding(
                code="host_disabled",
                severity="warning",
                reason=f"{host.name} is up but disabled, so it gets no new server.",
                remedy="If it is a standby, list it under failover.standby. If its maintenance is over, enable it. The "
                "command does so only if Evenkeel disabled it. Otherwise use openstack compute service set --enable.",
                command=playbook("undrain", drain_hosts=host.name),
                hosts=(host.name,),
            )
    yield from _allocations(context)


def _down(host: Host, server_ids: list[str]) -> Finding:
    is_resting = not (server_ids or host.enabled)
    held = f"and holds {counted(len(server_ids), 'server')}" if server_ids else "and empty"
    return Finding(
        code="host_down",
        severity="critical" if server_ids else "note" if is_resting else "warning",
        reason=f"{host.name} is down{', disabled' * is_resting} {held}.",
        remedy="Bring its nova-compute service up. If the host is lost, power it off, and evacuate its servers."
        if server_ids
        else "Bring it up when you need it, or delete its service if it is gone for good.",
        hosts=(host.name,),
        server_ids=tuple(server_ids),
    )


def _allocations(context: Context) -> Iterator[Finding]:
    """A server on its way holds room on a second host. No snapshot says on which, so the likeliest is excused."""
    extra = {host.name: text for host in context.snapshot.hosts if (text := _unlisted(host))}
    holders: dict[str, list[str]] = {}
    for server in sorted(filter(_is_on_its_way, context.snapshot.servers), key=lambda s: s.status in _RESIZING):
        others = (context.hosts[name] for name in extra if name != server.host or server.status in _RESIZING)
        if near := [
            host for host in others if server.status in _RESIZING or host.unlisted_memory_mb >= server.memory_mb
        ]:
            likeliest = min(near, key=lambda h: (h.name in holders, abs(h.unlisted_memory_mb - server.memory_mb)))
            holders.setdefault(likeliest.name, []).append(server.id)
    for name in sorted(context.in_scope.intersection(extra)):
        held = f"Placement charges {name} for {extra[name]} that no server there uses."
        if name in holders:
            names = abridge(context.servers[each].name for each in holders[name])
            yield Finding(
                code="held_allocation",
                severity="note",
                reason=f"{held} It may belong to the migration or resize of {names}.",
                remedy="If it is still there when that has ended, it has leaked.",
                hosts=(name,),
                server_ids=tuple(holders[name]),
            )
        else:
            remedy = "Run nova-manage placement audit. Check that no guest is left, and run it again with --delete."
            yield Finding(code="leaked_allocation", severity="warning", reason=held, remedy=remedy, hosts=(name,))


def _is_on_its_way(server: Server) -> bool:
    return server.status in ("MIGRATING", *_RESIZING) or server.task_state == "migrating"


def _unlisted(host: Host) -> str:
    amounts = {"vCPUs": host.unlisted_vcpus, "MB of memory": host.unlisted_memory_mb}
    amounts |= {name: each.unlisted for name, each in host.resources.items()}
    return " and ".join(f"{amount} {name}" for name, amount in amounts.items() if amount)


def server_findings(context: Context) -> Iterator[Finding]:
    for server in context.snapshot.servers:
        is_well = server.status == "ACTIVE" and not (server.task_state or server.last_migration)
        if not is_well and server.host in context.in_scope:
            yield from _of_server(context, server)


def _of_server(context: Context, server: Server) -> Iterator[Finding]:
    def finding(code: str, fault: str, remedy: str, *, is_minor: bool = False) -> Finding:
        return Finding(
            code=code,
            severity="note" if is_minor else "warning",
            reason=f"{server.name} on {server.host} {fault}.",
            remedy=remedy,
            hosts=(server.host,),
            server_ids=(server.id,),
        )

    events = "Nova has the cause: openstack server event list."
    if server.status == "ERROR":
        yield finding("server_error", "is in ERROR", f"{events} {BY_STATUS['ERROR']}")
    elif server.status == "VERIFY_RESIZE":
        yield finding("unconfirmed_resize", "waits for its resize to be confirmed", BY_STATUS["VERIFY_RESIZE"])
    elif server.task_state:
        remedy = "See what it waits for in the log of nova-compute. Reset its state only when nothing runs any more."
        if not (server.busy_since and (now := context.snapshot.taken_at)):
            yield finding(
                "server_stuck", f"is in the task {server.task_state}, for an unknown time", remedy, is_minor=True
            )
        elif (idle := now - server.busy_since) >= STUCK_AFTER:
            yield finding(
                "server_stuck", f"has been in the task {server.task_state} for {idle // STUCK_AFTER} h", remedy
            )
    if (last := server.last_migration) and not last.completed and server.status != "MIGRATING":
        tries = f"{last.failures} live migrations in a row" if last.failures > 1 else "its last live migration"
        remedy = f"{events} Until that is fixed, list the server under exclude."
        yield finding("failing_moves", f"has failed {tries}", remedy, is_minor=last.failures < 2)
