"""Setting each node's host-id label."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .._model.errors import abridge
from .api import Api
from .nodes import Warn, read_nodes

HOST_ID = "topology.openstack.org/host-id"


class Change(NamedTuple):
    node: str
    before: str | None
    after: str


def relabel(api: Api, host_ids: Mapping[str, str], warn: Warn, *, check_mode: bool) -> Iterator[Change]:
    """Gives each change once it is made. `host_ids` holds Nova's hostId for each server of the cluster's project."""
    nodes = read_nodes(api, host_ids, warn)
    if nowhere := [node.name for node in nodes if not host_ids[node.server_id]]:
        warn(f"Nova shows no host for these nodes, so their labels stay: {abridge(nowhere)}.")
    for node in nodes:
        change = Change(node.name, node.labels.get(HOST_ID), host_ids[node.server_id])
        if change.after and change.after != change.before:
            patch = {"metadata": {"labels": {HOST_ID: change.after}}}
            if check_mode or api.patch(f"/api/v1/nodes/{node.name}", patch, f"patch the node {node.name}"):
                yield change
