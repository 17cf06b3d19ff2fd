"""A snapshot under a policy, with the look-ups that rules need."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from .._model.errors import InputError, suggest
from .._model.host_config import HostConfig
from .._model.kubernetes import Cluster
from .._model.plan import RefusalKind
from .._model.policy import Exclusions, Policy
from .._model.scheduling import Aggregate, CpuModel, Flavor, SharedPool
from .._model.snapshot import Host, Server, ServerGroup, Snapshot
from .blazar import Blazar
from .host_config import storage_domains
from .requests import Request, request_of
from .rules.relations import Relations
from .rules.rulebook import Rulebook
from .scope import excluded_servers, hosts_in_scope, hosts_matching, parts_of
from .utilization import Utilization

Table = TypeVar("Table")

# The source of a server that does not exist yet.
NOWHERE = Host(name="", vcpus=0, memory_mb=0)


class Refusal(NamedTuple):
    code: str
    reason: str
    kind: RefusalKind = "not_allowed"
    at_restart: bool = True  # whether it still holds when the servers of a failed host must restart elsewhere
    last_resort: bool = False  # the move is safe, but only to be made if there is no other way


@dataclass(frozen=True)
class Context:
    snapshot: Snapshot
    policy: Policy
    planning: bool = False  # rather than checking a plan
    unplaced: tuple[Server, ...] = ()
    began_on: Mapping[str, str] = field(default_factory=dict)  # while a plan runs: where each of its servers was
    clusters: tuple[Cluster, ...] = ()  # a plan's, for a snapshot that was gathered without them

    def __post_init__(self) -> None:
        if scheduler := self.snapshot.scheduler:  # here, so that no rule can see the policy without it
            object.__setattr__(self, "policy", replace(self.policy, nova=self.policy.nova.completed_by(scheduler)))
        if self.clusters and not self.snapshot.kubernetes:
            object.__setattr__(self, "snapshot", self.snapshot.with_clusters(self.clusters))
        scope = self.in_scope
        for name in self.policy.drain:
            if name not in self.hosts:
                raise InputError(f"policy: drain: {name!r} is not among the hosts. {suggest(name, self.hosts)}")
            if name not in scope:
                raise InputError(f"policy: drain: {name!r} is outside the scope. Widen the scope to take it in.")

    def shared(self, build: Callable[[Context], Table]) -> Table:
        """What `build` makes of this context, made only once."""
        if build not in self._shared:
            self._shared[build] = build(self)
        return cast(Table, self._shared[build])

    @cached_property
    def _shared(self) -> dict[Hashable, Any]:
        return {}

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return {host.name: host for host in self.snapshot.hosts}

    @cached_property
    def servers(self) -> dict[str, Server]:
        return {server.id: server for server in self.everyone}

    @cached_property
    def everyone(self) -> tuple[Server, ...]:
        return self.snapshot.servers + self.unplaced

    @cached_property
    def groups_of(self) -> dict[str, list[ServerGroup]]:
        groups: dict[str, list[ServerGroup]] = {}
        for group in self.snapshot.server_groups:
            for member in dict.fromkeys(group.members):
                groups.setdefault(member, []).append(group)
        return groups

    @cached_property
    def members_of(self) -> dict[str, frozenset[str]]:
        """By group id."""
        return {group.id: frozenset(group.members) for group in self.snapshot.server_groups}

    @cached_property
    def drained(self) -> frozenset[str]:
        return frozenset(self.policy.drain)

    @cached_property
    def to_service(self) -> frozenset[str]:
        """The hosts that the goal maintenance has yet to service."""
        if not (maintenance := self.policy.maintenance):
            return frozenset()
        named = (
            hosts_matching("maintenance.hosts", maintenance.hosts, self.hosts) if maintenance.hosts else self.in_scope
        )
        if outside := sorted(named - self.in_scope):
            raise InputError(f"policy: maintenance.hosts: {outside[0]!r} is outside the scope. Widen the scope.")
        return self.drained | frozenset(named).difference(maintenance.done)

    @cached_property
    def to_empty(self) -> frozenset[str]:
        return self.drained | self.to_service

    @cached_property
    def in_scope(self) -> frozenset[str]:
        return hosts_in_scope(self.snapshot, self.policy.scope)

    @cached_property
    def excluded(self) -> dict[str, str]:
        """Server ids, each with the entry of the policy that excludes it."""
        return excluded_servers(self.snapshot, self.policy.exclude)

    @cached_property
    def move_only(self) -> frozenset[str] | None:
        return None if self.policy.move_only is None else frozenset(self.policy.move_only)

    @cached_property
    def excluded_by_id(self) -> dict[str, str]:
        return excluded_servers(self.snapshot, Exclusions(ids=self.policy.exclude.ids))

    @cached_property
    def in_unread_cluster(self) -> dict[str, str]:
        """Server ids, each with the name of its cluster."""
        unread = [cluster for cluster in self.snapshot.kubernetes if cluster.unread]
        projects = {cluster.project_id: cluster.name for cluster in unread if cluster.project_id and not cluster.nodes}
        servers = self.snapshot.servers if projects else ()
        found = {server.id: projects[server.project_id] for server in servers if server.project_id in projects}
        return found | {node.server_id: cluster.name for cluster in unread for node in cluster.nodes}

    @cached_property
    def blazar(self) -> Blazar:
        return Blazar(self.snapshot, self.policy.nova)

    @cached_property
    def cell_of(self) -> dict[str, str]:
        return parts_of(self.snapshot, self.policy.nova.cells, "nova.cells")

    @cached_property
    def storage_of(self) -> dict[str, str]:
        declared = self.policy.nova.storage_domains
        return parts_of(self.snapshot, declared, "nova.storage_domains") if declared else storage_domains(self.snapshot)

    @cached_property
    def relations(self) -> Relations:
        return Relations(self.rulebook.pair_rules(soft=False), len(self.everyone))

    @cached_property
    def profile_of(self) -> dict[str, int]:
        return dict(zip(self.servers, self.relations.profile_of, strict=True))

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.policy, self.snapshot, self.everyone)

    @cached_property
    def use(self) -> Utilization:
        return Utilization(self.snapshot)

    @cached_property
    def passed_by_plugins(self) -> dict[str, dict[str, frozenset[str]]]:
        """By filter plug-in and server. One that has given no verdict passes nothing."""
        given = self.policy.verdicts.filters if self.policy.verdicts else {}
        rows = {id(hosts): hosts for verdicts in given.values() for hosts in verdicts.values()}
        sets = {key: frozenset(hosts) for key, hosts in rows.items()}
        return {
            plugin.label: {server: sets[id(hosts)] for server, hosts in given.get(plugin.label, {}).items()}
            for plugin in self.policy.plugins
            if plugin.kind == "filter"
        }

    @cached_property
    def aggregates_of(self) -> Mapping[str, list[Aggregate]]:
        found: dict[str, list[Aggregate]] = defaultdict(list)
        for aggregate in self.snapshot.aggregates:
            for host in aggregate.hosts:
                found[host].append(aggregate)
        return found

    @cached_property
    def metadata_of(self) -> dict[str, dict[str, set[str]]]:
        """Each host's aggregate metadata as Nova's filters see it: merged, and split at commas."""
        merged: dict[str, dict[str, set[str]]] = {name: {} for name in self.hosts}
        for name, metadata in merged.items():
            for aggregate in self.aggregates_of[name]:
                for key, value in aggregate.metadata.items():
                    metadata.setdefault(key, set()).update(part.strip() for part in value.split(","))
        return merged

    @cached_property
    def aggregate_keys(self) -> frozenset[str]:
        return frozenset(key for aggregate in self.snapshot.aggregates for key in aggregate.metadata)

    def uses_aggregate_key(self, prefix: str) -> bool:
        return any(key.startswith(prefix) for key in self.aggregate_keys)

    @cached_property
    def traits_of(self) -> dict[str, frozenset[str]]:
        return {host.name: frozenset(host.traits) for host in (*self.snapshot.hosts, NOWHERE)}

    @cached_property
    def cpu_of(self) -> dict[str, CpuModel | None]:
        return {host.name: self.cpu_models.get(host.cpu_model) for host in (*self.snapshot.hosts, NOWHERE)}

    @cached_property
    def cpu_models(self) -> dict[str | None, CpuModel]:
        return {model.id: model for model in self.snapshot.cpu_models}

    @cached_property
    def pool_of(self) -> dict[tuple[str, str], SharedPool]:
        """By host and resource class, where the host has none of that class itself."""
        return {
            (name, pool.resource_class): pool
            for pool in self.snapshot.shared_pools
            for name in pool.hosts
            if name in self.hosts and pool.resource_class not in self.hosts[name].resources
        }

    @cached_property
    def hint_anchors(self) -> dict[str, Server]:
        """Servers that another of their project was built to be with, each with that other."""
        return {each.id: s for s in self.snapshot.servers if s.scheduler_hints for each in self.hinted(s, "same_host")}

    @cached_property
    def _requests(self) -> dict[tuple[str | None, str | None], Request]:
        flavors = {flavor.id: flavor for flavor in self.snapshot.flavors}
        images = {image.id: image.properties for image in self.snapshot.images}
        return {
            (flavor, image): request_of(flavors.get(flavor or "", Flavor(id="")), images.get(image or "", {}))
            for flavor, image in {(server.flavor, server.image) for server in self.everyone}
        }

    def request(self, server: Server) -> Request:
        return self._requests[server.flavor, server.image]

    def hinted(self, server: Server, hint: str) -> list[Server]:
        """The servers that a same_host or different_host hint names, if its filter may be on.

        A tenant must not be able to hold another's server in place, so same_host counts within a project only.
        """
        if not self.policy.nova.may_use("SameHostFilter" if hint == "same_host" else "DifferentHostFilter"):
            return []
        named = [self.servers[each] for each in server.scheduler_hints.get(hint, ()) if each in self.servers]
        return [o for o in named if o.id != server.id and (hint != "same_host" or o.project_id == server.project_id)]

    def by_host(self, amount: Callable[[Server], int]) -> Counter[str]:
        """The sum over each host's listed servers."""
        totals: Counter[str] = Counter()
        for server in self.snapshot.servers:
            totals[server.host] += amount(server)
        return totals

    @cached_property
    def unallocated_mb(self) -> dict[str, int]:
        used = self.by_host(lambda server: server.memory_mb)
        return {name: h.memory_capacity_mb - h.unlisted_memory_mb - used[name] for name, h in self.hosts.items()}

    @cached_property
    def pcpus_held(self) -> Counter[str]:
        return self.by_host(lambda server: server.resources.get("PCPU", 0))

    def config_of(self, name: str) -> HostConfig | None:
        return host.config if (host := self.hosts.get(name)) else None

    def takes_servers(self, host: Host) -> bool:
        closed = host.name in self.drained or host.name in self.blazar.hosts
        return host.enabled and host.up and not closed and host.name in self.in_scope

    def instance_limit(self, host: Host) -> int | None:
        """Undeclared, only an aggregate's own limit is assumed: Nova's default of 50 binds few clouds."""
        nova, limits = self.policy.nova, []
        configured = 50 if nova.max_instances_per_host is None else nova.max_instances_per_host
        if nova.declares("NumInstancesFilter") or (nova.enabled_filters is None and nova.max_instances_per_host):
            limits.append(configured)
        if nova.may_use("AggregateNumInstancesFilter"):
            values = [each.metadata.get("max_instances_per_host") for each in self.aggregates_of[host.name]]
            try:
                limits.append(min(int(value) for value in values if value is not None))
            except ValueError:  # none is set, or one is no number, and Nova falls back on its configuration
                limits += [configured] if nova.enabled_filters is not None else []
        return min(limits, default=None)


def moves_cold(context: Context, server: Server) -> bool:
    return context.policy.drain_stopped and server.status == "SHUTOFF" and server.host in context.to_empty
