"""Making the lab's Nova look like an older release."""

import os
import re

from .client import Json
from .exchanges import Action, Forward, Reply, Request, error_reply, rewrite

# Instance actions give the cause of a failure from API 2.84.
HIDES_CAUSES = int(os.environ.get("EVENKEEL_LAB_MAX_VERSION", "2.84")[2:]) < 84
_VERSION_DOCUMENT = re.compile(r"(/v2\.1)?/?")


def cap(newest: str) -> Action:
    def lower(document: Json) -> None:
        for version in document.get("versions") or [document["version"]]:
            if version["version"] and _numbers(version["version"]) > _numbers(newest):  # empty for the legacy v2.0
                version["version"] = newest

    def act(request: Request, forward: Forward) -> Reply | None:
        if request.version == "latest":
            request.headers["openstack-api-version"] = f"compute {newest}"
        elif request.version and _numbers(request.version) > _numbers(newest):
            limits = f"Minimum is 2.1 and maximum is {newest}."
            return error_reply(406, f"Version {request.version} is not supported by the API. {limits}")
        return rewrite(lower)(request, forward) if _VERSION_DOCUMENT.fullmatch(request.path) else forward()

    return act


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
