"""The workloads that state how many replicas they can lose, and where those replicas run."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._model.kubernetes import MAX_WORKLOADS, Workload
from .api import ClusterError, Listing
from .kubeconfig import Json, plain
from .selectors import Labels, SelectorIndex, matches

BUDGETS = Listing("/apis/policy/v1/poddisruptionbudgets", MAX_WORKLOADS, most_mb=64)
# 150,000 pods are Kubernetes' own limit.
PODS = Listing("/api/v1/pods", 150_000, most_mb=4096, selector="status.phase!=Succeeded,status.phase!=Failed")
MAX_REPLICAS = 300_000  # a pod counts once for each budget that selects it
_HOSTNAME = "kubernetes.io/hostname"


@dataclass
class _Group:
    """Pods that one statement covers."""

    name: str
    by: Literal["budget", "anti_affinity", "spread"]
    budget: Json = field(default_factory=dict)
    skew: int = 1
    nodes: Counter[str] = field(default_factory=Counter)  # a pod that waits for a node is under ""

    def can_lose(self) -> int:
        if self.by == "budget":
            return max(0, _allowed(self.budget, self.nodes.total()))
        # Whoever spreads over nodes is ready to lose one of them, with as many replicas as it may hold.
        return max([self.skew, *(count for node, count in self.nodes.items() if node and self.by == "spread")])


def find_workloads(budgets: Iterable[Json], pods: Iterable[Json], nodes: Mapping[str, str]) -> tuple[Workload, ...]:
    """`nodes` gives the name under which each matched node is saved."""
    workloads, uses = [], Counter[str]()
    for group in sorted(_groups(budgets, pods), key=lambda each: (each.name, each.by != "budget")):
        replicas = Counter[str]()
        for node in sorted(group.nodes.keys() & nodes.keys()):
            replicas[nodes[node]] += group.nodes[node]
        if (can_lose := group.can_lose()) < replicas.total():  # or no placement could harm it
            uses[group.name] += 1
            name = f"{group.name}#{uses[group.name]}" if uses[group.name] > 1 else group.name
            workloads.append(Workload(name=name, replicas=dict(replicas), can_lose=can_lose, by=group.by))
    if len(workloads) > MAX_WORKLOADS:
        raise ClusterError(f"It has more than {MAX_WORKLOADS:,} workloads")
    return tuple(workloads)


def _groups(budgets: Iterable[Json], pods: Iterable[Json]) -> list[_Group]:
    stating = [each for each in budgets if each.get("spec", {}).keys() & {"minAvailable", "maxUnavailable"}]
    index = SelectorIndex([(each["metadata"]["namespace"], each["spec"].get("selector")) for each in stating])
    budgeted = [_Group(_name(each["metadata"], each["metadata"]["name"]), "budget", each) for each in stating]
    others: dict[bytes, _Group] = {}
    replicas = 0
    for pod in filter(_is_replica, pods):
        metadata, spec = pod["metadata"], pod["spec"]
        namespace, labels = metadata["namespace"], metadata.get("labels") or {}
        groups = [budgeted[place] for place in index.matching(namespace, labels)]
        if not groups and (stated := next(_spreading(spec, namespace, labels), None)):
            by, selector, skew = stated
            name = _name(metadata, _controller_name(metadata))
            key = hashlib.sha256(json.dumps([namespace, by, selector], sort_keys=True).encode()).digest()
            groups = [group := others.setdefault(key, _Group(name, by, skew=skew))]
            group.name, group.skew = min(group.name, name), min(group.skew, skew)
        for group in groups:
            group.nodes[spec.get("nodeName", "")[:253]] += 1
        if (replicas := replicas + len(groups)) > MAX_REPLICAS:
            raise ClusterError(f"Its budgets select more than {MAX_REPLICAS:,} replicas")
    return [*budgeted, *others.values()]


def _is_replica(pod: Json) -> bool:
    """A pod that is pending or not ready counts, so that a rollout does not shrink its workload."""
    metadata = pod["metadata"]
    has_ended = metadata.get("deletionTimestamp") or pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return not has_ended and _controller(metadata).get("kind") != "DaemonSet"


def _allowed(budget: Json, pods: int) -> int:
    """What the disruption controller would allow if every replica were ready. See its getExpectedPodCount."""
    spec, status = budget["spec"], budget.get("status") or {}
    if isinstance(spec.get("minAvailable"), int):
        return pods - int(spec["minAvailable"])
    # The sum of the scales of the pods' controllers, which we would need further rights to read.
    is_current = status.get("observedGeneration") == budget["metadata"].get("generation")
    expected = int(status.get("expectedPods") or pods) if is_current else pods
    if "maxUnavailable" in spec:
        return _scaled(spec["maxUnavailable"], expected)
    return expected - _scaled(spec["minAvailable"], expected)


def _scaled(amount: int | str, total: int) -> int:
    """Kubernetes rounds a percentage up, in both fields."""
    return -(-int(amount.removesuffix("%")) * total // 100) if isinstance(amount, str) else int(amount)


def _spreading(
    spec: Json, namespace: str, labels: Labels
) -> Iterator[tuple[Literal["anti_affinity", "spread"], Json, int]]:
    """Each hard demand of the pod to be apart from its own kind, with its selector and skew. The strictest is first."""
    against = (spec.get("affinity") or {}).get("podAntiAffinity") or {}
    for term in against.get("requiredDuringSchedulingIgnoredDuringExecution") or ():
        if term["topologyKey"] == _HOSTNAME and matches(term.get("labelSelector"), labels) and _covers(term, namespace):
            yield "anti_affinity", term["labelSelector"], 1
    for each in spec.get("topologySpreadConstraints") or ():
        is_hard = each["topologyKey"] == _HOSTNAME and each["whenUnsatisfiable"] == "DoNotSchedule"
        if is_hard and matches(each.get("labelSelector"), labels):
            yield "spread", each["labelSelector"], max(1, int(each["maxSkew"]))


def _covers(term: Json, namespace: str) -> bool:
    """Of a namespace's labels we know only the one that holds its name."""
    listed, selector = term.get("namespaces") or (), term.get("namespaceSelector")
    is_default = not listed and selector is None
    return is_default or namespace in listed or matches(selector, {"kubernetes.io/metadata.name": namespace})


def _controller(metadata: Json) -> Json:
    return next((each for each in metadata.get("ownerReferences") or () if each.get("controller")), {})


def _controller_name(metadata: Json) -> str:
    """For a ReplicaSet, that of its Deployment."""
    revision = (metadata.get("labels") or {}).get("pod-template-hash", "")
    return str(_controller(metadata).get("name") or metadata["name"]).removesuffix(f"-{revision}")


def _name(metadata: Json, name: str) -> str:
    return plain(f"{metadata['namespace']}/{name}")
