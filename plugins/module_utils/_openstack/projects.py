"""The names of projects, by which a policy can exclude their servers."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import quote

from .connection import Api, ApiError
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
