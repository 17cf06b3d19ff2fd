"""What planning needs to know of a tenant's Kubernetes cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from .reading.records import Amount, AtMostItems, Between, Invalid

MAX_CLUSTERS = 1_000
MAX_NODES = 5_000  # Kubernetes' own limit
MAX_WORKLOADS = 20_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    SPARSE_FROM = "control_plane"

    name: str
    server_id: str
    control_plane: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Workload:
    name: str  # namespace/name
    replicas: Mapping[str, Annotated[int, Between(1, 10**6)]]  # by the name of their node
    can_lose: Amount
    by: Literal["budget", "anti_affinity", "spread"] = "budget"


@dataclass(frozen=True, slots=True, kw_only=True)
class Cluster:
    SPARSE_FROM = "unread"

    name: str
    project_id: str | None = None
    nodes: Annotated[tuple[Node, ...], AtMostItems(MAX_NODES)] = ()
    workloads: Annotated[tuple[Workload, ...], AtMostItems(MAX_WORKLOADS)] = ()
    unread: bool = False  # its nodes stay; if none is known, all servers of its project do

    def __post_init__(self) -> None:
        names = {node.name for node in self.nodes}
        if len(self.nodes) > min(len(names), len({node.server_id for node in self.nodes})):
            raise Invalid("two of them have one name or one server_id. Give each its own.", "nodes")
        for index, workload in enumerate(self.workloads):
            if unknown := workload.replicas.keys() - names:
                problem = f"{min(unknown)[:80]!r} is not among the cluster's nodes. Write a node's name."
                raise Invalid(problem, "workloads", index, "replicas")


def nodes_by_server(clusters: Iterable[Cluster]) -> dict[str, list[tuple[str, Node]]]:
    """Each node with its cluster's name. Two clusters of one project can claim the same server."""
    found: dict[str, list[tuple[str, Node]]] = {}
    for cluster in clusters:
        for node in cluster.nodes:
            found.setdefault(node.server_id, []).append((cluster.name, node))
    return found
