"""Servers that are to be spread over domains: by a rule of the operator's, or because they run Kubernetes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..._model.errors import abridge
from ..._model.kubernetes import Cluster, Workload
from ..._model.rules import PREFER_WEIGHT, Domains, Rule
from ..._model.snapshot import Server, Snapshot

MAX_CONTROL_PLANE = 15  # etcd is run with 7 members at most, and an upgrade may double them
MAX_WORKLOAD_CELLS = 2_000_000  # workloads times hosts
_LEAST_WORKLOADS = 20  # of each cluster
_USUAL_NODE_CORES = 4


class SpreadGroup(NamedTuple):
    rule: Rule
    members: Mapping[str, int]  # by server id: how many it counts for, which is 1 but for replicas
    domain_of: Mapping[str, str]  # by host; one that is in no domain is left out
    cluster: Cluster | None = None
    workloads: tuple[str, ...] = ()  # those that have these members; none for a control plane

    def loss(self, host: str, count: int) -> str:
        """For a cluster's group."""
        what = f"replicas of {abridge(self.workloads, 3)}" if self.workloads else "control-plane nodes"
        where = f" in the cluster {self.cluster.name}" if self.cluster else ""
        return f"losing {host} takes {count} of the {sum(self.members.values())} {what}{where}"


class ClusterGroups:
    """Each host is a domain of its own."""

    def __init__(self, snapshot: Snapshot, workloads: str) -> None:
        self._servers = {server.id: server for server in snapshot.servers} if snapshot.kubernetes else {}
        self._domain_of = {host.name: host.name for host in snapshot.hosts}
        self._is_hard = workloads == "hard"
        self._most = max(_LEAST_WORKLOADS, MAX_WORKLOAD_CELLS // max(1, len(snapshot.hosts) * len(snapshot.kubernetes)))
        self.groups: list[SpreadGroup] = []
        self.hopeless: list[tuple[Cluster, str]] = []  # workloads of which one node has more than they can lose
        self.left_out: Counter[str] = Counter()  # by cluster: workloads that are past the limit
        self.oversized: dict[str, int] = {}  # by cluster: its control-plane nodes, if too many for a hard rule
        for cluster in snapshot.kubernetes:
            plane = [node for node in cluster.nodes if node.control_plane and node.server_id in self._servers]
            stated = cluster.workloads
            if len(plane) > MAX_CONTROL_PLANE:  # or a label on every node would give a tenant a hard rule on all hosts
                self.oversized[cluster.name], minority = len(plane), (len(plane) - 1) // 2
                replicas = {node.name: 1 for node in plane}
                stated = (Workload(name="the control plane", replicas=replicas, can_lose=minority), *stated)
            elif len(plane) > 1:
                rule = _rule(f"control plane of the cluster {cluster.name}", None, None)
                members = dict.fromkeys(sorted(node.server_id for node in plane), 1)
                self.groups.append(SpreadGroup(rule, members, self._domain_of, cluster))
            if workloads != "off":
                self.groups += self._workloads(cluster, stated)

    def _workloads(self, cluster: Cluster, workloads: Iterable[Workload]) -> Iterator[SpreadGroup]:
        server_of = {node.name: node.server_id for node in cluster.nodes if node.server_id in self._servers}
        alike = defaultdict(list)
        for workload in workloads:
            members = tuple(sorted((server_of[n], count) for n, count in workload.replicas.items() if n in server_of))
            if any(count > workload.can_lose for _, count in members):
                self.hopeless.append((cluster, workload.name))
            elif sum(count for _, count in members) > workload.can_lose:
                alike[members, workload.can_lose].append(workload.name)
        kept = list(alike)
        if len(kept) > self._most:
            kept.sort(key=lambda each: not self._is_crowded(*each))
            self.left_out[cluster.name] = sum(len(alike[each]) for each in kept[self._most :])
            del kept[self._most :]
        # However many workloads a tenant declares, a node pulls no harder than one `prefer` rule on a server.
        pulls: Counter[str] = Counter()
        for members, _ in kept:
            pulls.update(dict(members))
        for members, can_lose in kept:
            names, ids = tuple(alike[members, can_lose]), [server_id for server_id, _ in members]
            weight = PREFER_WEIGHT * min(_size(self._servers[each]) / pulls[each] for each in ids)
            rule = _rule(f"{names[0]} in the cluster {cluster.name}", can_lose, None if self._is_hard else weight)
            yield SpreadGroup(rule, dict(members), self._domain_of, cluster, names)

    def _is_crowded(self, members: tuple[tuple[str, int], ...], can_lose: int) -> bool:
        on: Counter[str] = Counter()
        for server_id, count in members:
            on[self._servers[server_id].host] += count
        return max(on.values()) > can_lose


def _size(server: Server) -> float:
    """A large node upsets the balance more when it moves, and must not stay for that."""
    return max(1.0, server.cores / _USUAL_NODE_CORES)


def _rule(name: str, most: int | None, weight: float | None) -> Rule:
    return Rule(name=name, servers=".*", spread=Domains(key="host", max_per_domain=most), weight=weight)
