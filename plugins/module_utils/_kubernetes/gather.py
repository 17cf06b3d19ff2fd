"""Reading a cluster into the snapshot."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from .._model.errors import abridge
from .._model.kubernetes import Cluster
from .api import ClusterError, connected
from .kubeconfig import Access
from .nodes import Warn, read_nodes
from .workloads import BUDGETS, PODS, find_workloads


def read_cluster(access: Access, project_id: str, server_ids: Collection[str], warn: Warn) -> Cluster:
    """`server_ids` are those of the cluster's project."""

    def note(message: str) -> None:
        warn(f"Kubernetes cluster {access.name}: {message}")

    cluster = Cluster(name=access.name, project_id=project_id)
    try:
        with connected(access) as api:
            nodes = read_nodes(api, server_ids, note)
            # A node that was renamed can linger beside its successor.
            by_server = {node.server_id: node for node in sorted(nodes, key=lambda node: node.control_plane)}
            saved_as = {node.name: by_server[node.server_id].name for node in nodes}
            if twins := [name for name, saved in saved_as.items() if name != saved]:
                note(f"These nodes name the server of another node, and count as that node: {abridge(twins)}.")
            cluster = replace(cluster, nodes=tuple(node for node in nodes if saved_as[node.name] == node.name))
            return replace(cluster, workloads=find_workloads(api.items(BUDGETS), api.items(PODS), saved_as))
    except ClusterError as error:
        problem = f"The Kubernetes cluster {access.name} cannot be read. {error}."
        if not access.allow_unread:
            cure = "To go on without moving its nodes, set 'allow_unread: true' for it."
            raise ClusterError(f"{problem} {cure}") from None
        warn(f"{problem} {'Its nodes' if cluster.nodes else 'All servers of its project'} stay where they are.")
        return replace(cluster, unread=True)
