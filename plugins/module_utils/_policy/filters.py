"""The hard rules that do not depend on where other servers are.

A pin holds a server where it is. A filter closes hosts to a server. Both come with a stable code and a reason.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._model.errors import InputError, suggest
from .._model.policy import Policy
from .._model.snapshot import Host, Server, ServerGroup, Snapshot
from .relations import Relations


class Refusal(NamedTuple):
    code: str
    reason: str


@dataclass(frozen=True)
class Facts:
    """A snapshot under a policy, with the look-ups that rules need."""

    snapshot: Snapshot
    policy: Policy

    def __post_init__(self) -> None:
        for name in self.policy.drain:
            if name not in self.hosts:
                raise InputError(f"policy: drain: {name!r} is not among the hosts. {suggest(name, self.hosts)}")

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return {host.name: host for host in self.snapshot.hosts}

    @cached_property
    def servers(self) -> dict[str, Server]:
        return {server.id: server for server in self.snapshot.servers}

    @cached_property
    def groups_of(self) -> dict[str, list[ServerGroup]]:
        groups: dict[str, list[ServerGroup]] = {}
        for group in self.snapshot.server_groups:
            for member in dict.fromkeys(group.members):
                groups.setdefault(member, []).append(group)
        return groups

    @cached_property
    def drained(self) -> frozenset[str]:
        return frozenset(self.policy.drain)

    @cached_property
    def relations(self) -> Relations:
        return Relations(self.policy.rules, self.snapshot.servers)

    def takes_servers(self, host: Host) -> bool:
        return host.enabled and host.up and host.name not in self.drained


def pins(facts: Facts, server: Server) -> list[Refusal]:
    """Why a server cannot leave its host; empty if it can."""
    found = []
    if server.status not in ("ACTIVE", "PAUSED"):
        found.append(Refusal("server_state", f"it is {server.status}, and only ACTIVE and PAUSED servers move"))
    elif server.task_state:
        found.append(Refusal("server_busy", f"it is busy ({server.task_state})"))
    if server.locked:
        found.append(Refusal("server_locked", "it is locked"))
    if not facts.hosts[server.host].up:
        found.append(Refusal("source_down", f"its host {server.host} is down"))
    for group in facts.groups_of.get(server.id, ()):
        if group.policy == "affinity":
            found.append(Refusal("affinity_group", f"Nova cannot move a member of the affinity group {group.name}"))
    return found


class Needs(NamedTuple):
    """All that filters know of a server, so that like servers are filtered once."""

    zone: str | None
    vcpus: int
    memory_mb: int


def needs_of(facts: Facts, server: Server) -> Needs:
    return Needs(facts.hosts[server.host].zone, server.vcpus, server.memory_mb)


class Filter(NamedTuple):
    code: str
    reason: str
    allows: Callable[[Facts, Needs, Host], bool]


FILTERS = (
    Filter("target_disabled", "is disabled", lambda facts, needs, host: host.enabled),
    Filter("target_down", "is down", lambda facts, needs, host: host.up),
    Filter("target_drained", "is being drained", lambda facts, needs, host: host.name not in facts.drained),
    Filter("zone", "is in another zone", lambda facts, needs, host: host.zone == needs.zone),
    Filter(
        "host_too_small",
        "is smaller than the server",
        lambda facts, needs, host: needs.vcpus <= host.vcpus and needs.memory_mb <= host.memory_mb,
    ),
)
