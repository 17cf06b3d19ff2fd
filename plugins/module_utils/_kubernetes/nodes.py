"""A cluster's nodes, each with the server that it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from .._model.errors import abridge
from .._model.kubernetes import MAX_NODES, Node
from .api import Api, ClusterError, Listing

Warn = Callable[[str], None]

NODES = Listing("/api/v1/nodes", MAX_NODES, most_mb=512)
MAX_LABELS, MAX_LABELS_MB = 250_000, 8  # of all nodes together
_ROLES = tuple(f"node-role.kubernetes.io/{role}" for role in ("control-plane", "controlplane", "master"))
_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")
_LABEL_TEXT = re.compile(r"[\w./-]*", re.ASCII)


def read_nodes(api: Api, server_ids: Collection[str], warn: Warn) -> list[Node]:
    """Those that are one of `server_ids`, by name. Two can claim one server."""
    nodes, unnamed, strangers = dict[str, Node](), list[str](), list[str]()
    count = size = 0
    for item in api.items(NODES):
        name, labels = item["metadata"]["name"], item["metadata"].get("labels") or {}
        text = "".join([*labels.keys(), *labels.values()])
        if not (_NAME.fullmatch(name) and _LABEL_TEXT.fullmatch(text)):
            raise ClusterError("A node has a name or a label that Kubernetes does not allow")
        # openstack:///ID, openstack://REGION/ID, openstack:///REGION/ID or /ID
        server_id = (item.get("spec", {}).get("providerID") or "").rpartition("/")[2].lower()
        if server_id not in server_ids:
            (strangers if server_id else unnamed).append(name)
            continue
        count, size = count + len(labels), size + len(text)
        if count > MAX_LABELS or size > MAX_LABELS_MB << 20:  # with some left out, a rule would miss its servers
            raise ClusterError(f"Its nodes have more than {MAX_LABELS:,} labels, or {MAX_LABELS_MB} MB of them")
        is_control_plane = any(role in labels for role in _ROLES)
        nodes[name] = Node(name=name, server_id=server_id, control_plane=is_control_plane, labels=labels)
    if unnamed:
        warn(f"Ignored nodes that have no providerID: {abridge(sorted(unnamed))}.")
    if strangers:
        warn(f"Ignored nodes whose providerID names no server of the cluster's project: {abridge(sorted(strangers))}.")
    return [nodes[name] for name in sorted(nodes)]
