"""A snapshot and a policy that can go into a bug report: the same plan, and none of the cloud's own words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from .._model.errors import InputError, abridge
from .._model.host_config import HostConfig, SchedulerConfig
from .._model.kubernetes import Cluster
from .._model.load import Load
from .._model.policy import Policy
from .._model.scheduling import ChildProvider, CpuModel, SharedPool
from .._model.snapshot import CloudIdentity, Host, LastMigration, Server, ServerGroup, Snapshot
from .._policy.context import Context
from .aliases import Aliases
from .equivalence import first_difference
from .leaks import leaks, words_in
from .networks import Networks
from .nova_rules import NovaRules
from .operator_rules import OperatorRules
from .vocabulary import ANONYMISED

Value = TypeVar("Value")


def anonymised(snapshot: Snapshot, policy: Policy) -> tuple[Snapshot, Policy]:
    """Lists keep their order, so the original is the key. Refuses rather than leak, or change what a rule says."""
    if policy.plugins:
        raise InputError("policy: plugins: a plug-in can read any name, so it cannot be anonymised. Leave it out.")
    context, words = Context(snapshot, policy), words_in(snapshot, policy)
    aliases = Aliases(snapshot, words)
    rules = OperatorRules(context, aliases)
    renamed = _Renamer(context, aliases, rules.marks).snapshot()
    if leaked := leaks(words, renamed, rules.policy):
        raise InputError(f"Nothing was written, as anonymising would leave {abridge(leaked)}. Rename that in a copy.")
    if subject := first_difference(context, Context(renamed, rules.policy)):
        raise InputError(
            f"Nothing was written, as anonymising would change {subject}. "
            "A setting may have a value that is not among Nova's; take it out of a copy."
        )
    return renamed, rules.policy


class _Renamer:
    def __init__(self, context: Context, aliases: Aliases, marks: Mapping[str, str]) -> None:
        self._context, self._aliases, self._marks = context, aliases, marks
        self._networks = Networks(context.snapshot)

    def snapshot(self) -> Snapshot:
        original, nova = self._context.snapshot, NovaRules(self._context, self._aliases)
        servers = tuple(map(self._server, original.servers))
        # With no name at all, a policy's project that has no server could not be looked up.
        projects = {server.project_id for server in servers if server.project_id} or {ANONYMISED}
        return replace(
            original,
            cloud=CloudIdentity(id=ANONYMISED),
            hosts=tuple(map(self._host, original.hosts)),
            servers=servers,
            server_groups=tuple(map(self._group, original.server_groups)),
            aggregates=nova.aggregates,
            flavors=nova.flavors,
            images=nova.images,
            cpu_models=tuple(map(self._cpu, original.cpu_models)),
            shared_pools=tuple(map(self._pool, original.shared_pools)),
            project_names={each: each for each in sorted(projects)},
            left_out=(),
            kubernetes=tuple(map(self._cluster, original.kubernetes)),
            load=original.load and self._load(original.load),
            scheduler=original.scheduler and self._scheduler(original.scheduler),
        )

    def _by_class(self, values: Mapping[str, Value]) -> dict[str, Value]:
        return {self._aliases.resource(name): value for name, value in values.items()}

    def _host(self, host: Host) -> Host:
        aliases = self._aliases
        return replace(
            host,
            name=aliases.host(host.name),
            zone=aliases["zone"].of(host.zone),
            hypervisor_hostname=None,
            provider_id=aliases["provider"].of(host.provider_id),
            resources=self._by_class(host.resources),
            units=self._by_class(host.units),
            traits=tuple(map(aliases.trait, host.traits)),
            children=tuple(map(self._child, host.children)),
            hypervisor_type=host.hypervisor_type and aliases.value(host.hypervisor_type),
            cpu_model=aliases["cpu"].of(host.cpu_model),
            host_ip=self._networks.address(host.host_ip),
            inventory_name=None,
            config=host.config and self._config(host.config),
            hypervisor_cpu=aliases["cpu"].of(host.hypervisor_cpu),
        )

    def _config(self, config: HostConfig) -> HostConfig:
        models = tuple(map(self._model, config.cpu_models))
        return replace(config, storage=self._aliases["storage"].of(config.storage), cpu_models=models)

    def _model(self, name: str) -> str:
        return self._aliases["model"](name.lower())

    def _scheduler(self, scheduler: SchedulerConfig) -> SchedulerConfig:
        return replace(scheduler, enabled_filters=tuple(map(self._aliases.scheduler_filter, scheduler.enabled_filters)))

    def _child(self, child: ChildProvider) -> ChildProvider:
        traits = tuple(map(self._aliases.trait, child.traits))
        return ChildProvider(capacity=self._by_class(child.capacity), used=self._by_class(child.used), traits=traits)

    def _server(self, server: Server) -> Server:
        aliases = self._aliases
        return replace(
            server,
            id=aliases.server(server.id),
            name=aliases.server(server.id) + self._marks.get(server.id, ""),
            host=aliases.host(server.host),
            status=aliases.value(server.status).upper(),
            task_state=server.task_state and aliases.value(server.task_state),
            power_state=server.power_state and aliases.value(server.power_state),
            project_id=aliases["project"].of(server.project_id),
            resources=self._by_class(server.resources),
            flavor=aliases["flavor"].of(server.flavor),
            image=aliases["image"].of(server.image),
            pinned_zone=aliases["zone"].of(server.pinned_zone),
            scheduler_hints=self._hints(server),
            segments=tuple(map(aliases["aggregate"], server.segments)),
            cpu_model=aliases["cpu"].of(server.cpu_model),
            last_migration=server.last_migration and self._last_migration(server.last_migration),
            tags=(),
            metadata={},
        )

    def _last_migration(self, last: LastMigration) -> LastMigration:
        known = {self._aliases.host(h): at for h, at in last.failed_targets.items() if h in self._context.hosts}
        return replace(last, failed_targets=known)

    def _hints(self, server: Server) -> dict[str, tuple[str, ...]]:
        hints = self._networks.hints(server)
        for hint in ("same_host", "different_host"):
            if named := server.scheduler_hints.get(hint):
                hints[hint] = tuple(self._aliases.server(e) if e in self._context.servers else "unknown" for e in named)
        return hints | {"query": ("unknown",)} if server.scheduler_hints.get("query") else hints

    def _group(self, group: ServerGroup) -> ServerGroup:
        alias = self._aliases.group(group.id)
        members = tuple(self._aliases.server(each) for each in group.members if each in self._context.servers)
        return replace(group, id=alias, name=alias, members=members)

    def _cluster(self, cluster: Cluster) -> Cluster:
        """Without labels: a server's new name says which rules selected it."""
        aliases = self._aliases
        name_of = {n.name: aliases.server(n.server_id) for n in cluster.nodes if n.server_id in self._context.servers}
        return replace(
            cluster,
            name=aliases["cluster"](cluster.name),
            project_id=aliases["project"].of(cluster.project_id),
            nodes=tuple(
                replace(node, name=name_of[node.name], server_id=name_of[node.name], labels={})
                for node in cluster.nodes
                if node.name in name_of
            ),
            workloads=tuple(
                replace(
                    each,
                    name=aliases["workload"](each.name),
                    replicas={name_of[node]: count for node, count in each.replicas.items() if node in name_of},
                )
                for each in cluster.workloads
            ),
        )

    def _cpu(self, cpu: CpuModel) -> CpuModel:
        aliases = self._aliases
        return replace(
            cpu,
            id=aliases["cpu"](cpu.id),
            arch=cpu.arch and aliases.value(cpu.arch),
            vendor=aliases["vendor"].of(cpu.vendor),
            model=cpu.model and self._model(cpu.model),
            guest_models=tuple(map(self._model, cpu.guest_models)),
            features=tuple(map(aliases["feature"], cpu.features)),
        )

    def _pool(self, pool: SharedPool) -> SharedPool:
        aliases = self._aliases
        hosts = tuple(aliases.host(name) for name in pool.hosts if name in self._context.hosts)
        return replace(
            pool, name=aliases["pool"](pool.name), resource_class=aliases.resource(pool.resource_class), hosts=hosts
        )

    def _load(self, load: Load) -> Load:
        aliases, servers = self._aliases, self._context.servers
        return replace(
            load,
            source="file",
            servers={aliases.server(each): use for each, use in load.servers.items() if each in servers},
            hosts={aliases.host(each): use for each, use in load.hosts.items() if each in self._context.hosts},
            traffic=tuple(
                replace(each, source=aliases.server(each.source), target=aliases.server(each.target))
                for each in load.traffic
                if each.source in servers and each.target in servers
            ),
        )
