"""The `kubernetes` option, which several modules take."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ansible.module_utils.basic import AnsibleModule

from ..._model.errors import InputError

if TYPE_CHECKING:
    from ..._kubernetes.kubeconfig import Access
    from ..._model.snapshot import Snapshot
    from ..._openstack.connection import Cloud

KUBERNETES_OPTIONS: dict[str, dict[str, Any]] = {
    "kubernetes": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kubeconfig": {"type": "path"},
            "context": {"type": "str"},
            "project": {"type": "str", "required": True},
            "name": {"type": "str"},
            "allow_unread": {"type": "bool", "default": False},
            "allow_exec": {"type": "bool", "default": False},
            "allow_token_file": {"type": "bool", "default": False},
            "timeout_seconds": {"type": "float", "default": 120},
            "update_labels": {"type": "bool", "default": False},
        },
    }
}


def clusters_in(module: AnsibleModule) -> list[Access]:
    """Fails for a bad option, a bad kubeconfig or a missing client, before the cloud is read."""
    if not (entries := module.params["kubernetes"]):
        return []
    if inline := [path for each in entries if {"\n", "{"} & set(path := each["kubeconfig"] or "")]:
        module.no_log_values.update(inline)  # Ansible sends the options back with the error
        raise InputError("kubernetes: kubeconfig takes the path of a file, not its content.")

    from ..._kubernetes import api, kubeconfig  # noqa: F401 (api needs the client)

    return kubeconfig.read_access(entries, os.environ)


def with_clusters(module: AnsibleModule, cloud: Cloud, snapshot: Snapshot, clusters: Sequence[Access]) -> Snapshot:
    if not clusters:
        return snapshot

    from ..._kubernetes.gather import read_cluster

    servers = defaultdict(set)
    for server in snapshot.servers:
        servers[server.project_id].add(server.id)
    owners = zip(clusters, project_ids(cloud, clusters), strict=True)
    read = (read_cluster(access, project, servers[project], module.warn) for access, project in owners)
    return replace(snapshot, kubernetes=tuple(sorted(read, key=lambda cluster: cluster.name)))


def project_ids(cloud: Cloud, clusters: Sequence[Access]) -> list[str]:
    from ..._openstack.projects import find_id

    return [find_id(cloud, each.project, f"kubernetes[{index}]: project") for index, each in enumerate(clusters)]
