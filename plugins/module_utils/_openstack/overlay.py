"""Adds what was read of the hypervisors to a later snapshot. Where that may be out of date, Nova is asked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from .._model.errors import CloudError
from .._model.hypervisors import HostFacts, Hypervisors, host_keys
from .._model.numa import GuestNode
from .._model.plan import Plan
from .._model.policy import Policy
from .._model.snapshot import Hazard, Host, Server, Snapshot
from .._policy.context import Context
from .connection import Cloud
from .paging import Json
from .parallel import read_each
from .servers import CLOCK_MARGIN
from .topology import hazard_of, nodes_of, read_topologies

_NUMA = frozenset(("numa", "huge_pages"))
_KEEP_THE_CPU = frozenset(
    [
        "live-migration",
        "live_migration_cancel",
        "live_migration_force_complete",
        "pause",
        "unpause",
        "lock",
        "unlock",
        "createImage",
        "createBackup",
        "changePassword",
        "swap_volume",
        "attach_volume",
        "detach_volume",
        "extend_volume",
        "attach_interface",
        "detach_interface",
    ]
)
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Overlay:
    def __init__(
        self,
        facts: Hypervisors,
        read_at: Mapping[str, datetime],
        *,
        always_ask: bool = False,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        """Nova is asked only about the hosts in `read_at`. With `always_ask`, also about unchanged NUMA guests."""
        self._facts, self._read_at, self._always_ask, self._warn = facts, read_at, always_ask, warn
        self._hosts = {name: each for each in facts.hosts for name in each.hosts}
        self._guests = {(each.id, each.host): each for each in facts.servers}
        self._with_cpu = {each.id: each for each in facts.servers if each.cpu_model}
        self._on_nodes = {each.id: each.numa_nodes for each in facts.servers if each.numa_nodes}
        self._answers: dict[tuple[str, str, datetime], Json] = {}  # a run takes many snapshots

    def added_to(self, cloud: Cloud, snapshot: Snapshot, changed_at: Mapping[str, datetime]) -> Snapshot:
        """`changed_at` is when Nova last changed each server."""
        context = Context(snapshot, Policy())
        changed = {
            each.id
            for each in snapshot.servers
            if each.host in self._read_at and changed_at[each.id] >= self._read_at[each.host] - CLOCK_MARGIN
        }
        asked = {
            each.id: (each.id, each.host, changed_at[each.id])
            for each in snapshot.servers
            if self._is_in_doubt(context, each, each.id in changed)
        }
        missing = [server_id for server_id, key in asked.items() if key not in self._answers]
        answers = {server_id: self._answers[key] for server_id, key in asked.items() if key in self._answers}
        answers |= read_topologies(cloud.compute, missing, self._warn)
        self._answers = {asked[key]: each for key, each in answers.items() if not context.servers[key].task_state}
        cpu_of = self._cpus(cloud, snapshot, changed)
        servers = tuple(
            self._server(context, each, answers.get(each.id), cpu_of.get(each.id), each.id in changed)
            for each in snapshot.servers
        )

        nodes_used: dict[str, set[int]] = defaultdict(set)
        for server in servers:
            nodes_used[server.host].update(node.host_node for node in server.numa_nodes)
        hosts = tuple(_host(host, self._hosts.get(host.name), nodes_used[host.name]) for host in snapshot.hosts)
        used = {host.hypervisor_cpu for host in hosts} | {server.cpu_model for server in servers}
        cpus = {each.id: each for each in self._facts.cpu_models if each.id in used}
        models = (*snapshot.cpu_models, *(cpus[key] for key in sorted(cpus)))
        return replace(snapshot, hosts=hosts, servers=servers, cpu_models=models, scheduler=self._facts.scheduler)

    def _is_in_doubt(self, context: Context, server: Server, has_changed: bool) -> bool:
        if server.host not in self._read_at or not (host := self._hosts.get(server.host)) or not host.numa_nodes:
            return False
        seen = self._guests.get((server.id, server.host))
        if seen and seen.numa_nodes:
            return has_changed or self._always_ask
        return server.id in self._on_nodes or _is_numa(context, server) or (has_changed and not server.image)

    def _server(
        self, context: Context, server: Server, topology: Json | None, cpu: str | None, has_changed: bool
    ) -> Server:
        seen = self._guests.get((server.id, server.host))
        if not (seen or topology or cpu or server.id in self._on_nodes):
            return server
        nodes = seen.numa_nodes if seen else ()
        hazard = hazard_of(topology) if topology else _hazard(self._on_nodes.get(server.id, ()))
        if topology:
            nodes = _reconciled(nodes_of(topology), nodes, server)
        elif has_changed:
            nodes = ()
        is_known = topology or (seen and not has_changed)
        return replace(
            server,
            numa_nodes=nodes,
            cpu_model=cpu,
            hazards=(*server.hazards, hazard) if hazard and not _is_numa(context, server) else server.hazards,
            unread=tuple(each for each in server.unread if each != "topology" or not is_known),
        )

    def _cpus(self, cloud: Cloud, snapshot: Snapshot, changed: Collection[str]) -> dict[str, str | None]:
        known = [(each, seen) for each in snapshot.servers if (seen := self._with_cpu.get(each.id))]
        doubtful = [each.id for each, seen in known if each.id in changed or each.host != seen.host]
        booted = read_each(partial(self._has_booted, cloud), doubtful)
        return {each.id: seen.cpu_model for each, seen in known if not booted.get(each.id)}

    def _has_booted(self, cloud: Cloud, server_id: str) -> bool:
        """Since its CPU was read. A guest keeps its CPU through live migrations, and gets a new one when it boots."""
        since = self._read_at.get(self._with_cpu[server_id].host, _LONG_AGO) - CLOCK_MARGIN
        params = {"changes-since": since.strftime("%Y-%m-%dT%H:%M:%SZ")}
        try:
            actions = cloud.compute.pages(f"/servers/{server_id}/os-instance-actions", "instanceActions", params=params)
            return any(each["action"] not in _KEEP_THE_CPU for each in actions)
        except CloudError:
            return True


def overlay_for(plan: Plan) -> Overlay | None:
    if not plan.hypervisors:
        return None
    touched = {host: plan.created_at or _LONG_AGO for move in plan.moves for host in (move.source, move.target)}
    return Overlay(plan.hypervisors, touched, always_ask=True)


def _is_numa(context: Context, server: Server) -> bool:
    return not _NUMA.isdisjoint((*server.hazards, *context.request(server).hidden))


def _hazard(nodes: tuple[GuestNode, ...]) -> Hazard | None:
    return "huge_pages" if any(node.page_size_kb for node in nodes) else "numa" if nodes else None


def _reconciled(now: tuple[GuestNode, ...], earlier: tuple[GuestNode, ...], server: Server) -> tuple[GuestNode, ...]:
    """Only libvirt shows the CPU of isolated emulator threads. Without it, no CPU is named rather than too few."""
    if sum(node.pcpus for node in now) >= server.resources.get("PCPU", 0):
        return now
    bare = tuple(replace(node, pinned_to=()) for node in now)
    is_same = bare == tuple(replace(node, pinned_to=()) for node in earlier) and all(
        set(new.pinned_to) <= set(old.pinned_to) for new, old in zip(now, earlier, strict=True)
    )
    return earlier if is_same else bare


def _host(host: Host, facts: HostFacts | None, nodes_used: Collection[int]) -> Host:
    """A nova.conf that was edited and not yet loaded, or has changed since it was read, shows in Placement's totals."""
    if facts is None:
        return host
    nodes, pinnable = facts.numa_nodes, host.resources.get("PCPU")
    counted = sum(node.pcpus for node in nodes), sum(node.shared_cpus for node in nodes)
    differs = facts.config and counted != (pinnable.total if pinnable else 0, host.vcpus)
    if nodes and (differs or not {node.id for node in nodes}.issuperset(nodes_used)):
        facts = replace(facts, numa_nodes=(), no_numa_nodes="differs_from_nova")
    return replace(host, **host_keys(facts))
