"""The work of kubernetes_labels."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .shared.connection import connection_options
from .shared.kubernetes import clusters_in, project_ids


def set_labels(module: AnsibleModule) -> dict[str, Any]:
    options, clusters = connection_options(module), clusters_in(module)

    from .._kubernetes.api import ClusterError, connected
    from .._kubernetes.labels import HOST_ID, relabel
    from .._openstack.connection import connect
    from .._openstack.projects import read_host_ids

    cloud = connect(options)
    projects = project_ids(cloud, clusters)
    host_ids = {project: read_host_ids(cloud.compute, project) for project in set(projects)}
    changes: list[dict[str, Any]] = []
    failures: list[str] = []
    for access, project in zip(clusters, projects, strict=True):
        notes: list[str] = []
        try:
            with connected(access) as api:
                for change in relabel(api, host_ids[project], notes.append, check_mode=module.check_mode):
                    changes.append({"cluster": access.name, **change._asdict()})
        except ClusterError as error:  # one tenant's failure must not leave the labels of the others stale
            tell = module.warn if access.allow_unread else failures.append
            tell(f"The labels of the Kubernetes cluster {access.name} may be stale. {error}.")
        for note in notes:
            module.warn(f"Kubernetes cluster {access.name}: {note}")
    result: dict[str, Any] = {"changed": bool(changes), "nodes": changes}
    if module._diff:
        result["diff"] = {side: _lines(changes, side, HOST_ID) for side in ("before", "after")}
    return {**result, "failed": True, "msg": " ".join(failures)} if failures else result


def _lines(changes: list[dict[str, Any]], side: str, label: str) -> str:
    return "".join(f"{each['cluster']} {each['node']}: {label}={each[side]}\n" for each in changes if each[side])
