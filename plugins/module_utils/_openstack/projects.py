"""Projects: their names, their ids, and the hosts of their servers as they see them."""

from __future__ import annotations

import re
from collections.abc import Collection
from urllib.parse import quote

from .._model.errors import CloudError, InputError
from .connection import Api, ApiError, Cloud
from .parallel import read_each


def read_names(keystone: Api, wanted: Collection[str]) -> dict[str, str]:
    """Of all that still exist, or else an error: with some names missing, a rule would silently pass servers over."""

    def look_up(project_id: str) -> str | None:
        try:
            return str(keystone.get(f"/projects/{quote(project_id, safe='')}")["project"]["name"])
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    listed = {each["id"]: each["name"] for each in keystone.pages("/projects", "projects") if each["id"] in wanted}
    # Keystone cuts its list at list_limit, and only recent releases link to the rest.
    names = listed | read_each(look_up, sorted(set(wanted) - listed.keys()))
    return {key: name for key, name in sorted(names.items()) if name is not None}


def find_id(cloud: Cloud, project: str, where: str) -> str:
    """`project` is an id or a name. Where Keystone will not tell, what looks like an id is taken for one."""
    try:
        keystone = cloud.find_keystone()
        try:
            return str(keystone.get(f"/projects/{quote(project, safe='')}")["project"]["id"])
        except ApiError as error:
            if error.status != 404:
                raise
        found = [each["id"] for each in keystone.pages("/projects", "projects", params={"name": project})]
    except CloudError as error:
        if re.fullmatch(r"[0-9a-f]{32}", project):
            return project
        raise CloudError(f"{where}: {project!r} cannot be looked up, so give the project's id. {error}") from None
    if len(found) != 1:
        problem = "several domains have a project" if found else "there is no project"
        raise InputError(f"{where}: {problem} {project!r}. Give an id that 'openstack project list' shows.")
    return str(found[0])


def read_host_ids(compute: Api, project_id: str) -> dict[str, str]:
    """Each server's hostId, which is empty if it has no host or its cell is down.

    Nova hashes the host with the server's project, not the reader's. So the tenant sees the same value.
    """
    servers = compute.pages("/servers/detail", "servers", params={"all_tenants": 1, "project_id": project_id})
    return {each["id"]: each.get("hostId") or "" for each in servers if each["tenant_id"] == project_id}
