"""Requests and replies as the proxy sees them, and the faults that a test can script."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .client import Json


@dataclass
class Request:
    service: str  # nova, placement or keystone
    method: str
    path: str  # with the version prefix and the query
    headers: dict[str, str]  # names in lower case
    body: bytes = b""
    at: float = field(default_factory=time.monotonic)
    forwarded: bool = False
    status: int | None = None  # what the client got; none while it waits, or if the connection was dropped

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def version(self) -> str | None:
        """The microversion asked for."""
        named = self.headers.get("openstack-api-version", "").rpartition(" ")[2]
        return named or self.headers.get("x-openstack-nova-api-version")


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


Forward = Callable[[], Reply | None]
Action = Callable[[Request, Forward], Reply | None]  # none drops the connection


@dataclass
class Rule:
    action: Action
    service: str | None
    method: str | None
    path: str
    body: str
    skip: int
    times: int | None
    hits: int = 0

    def matches(self, request: Request) -> bool:
        services = (self.service,) if self.service else ("nova", "placement")
        return (
            request.service in services
            and self.method in (None, request.method)
            and re.search(self.path, request.path) is not None
            and self.body.encode() in request.body
        )

    def claims(self, request: Request) -> bool:
        """Count the request against `skip` and `times`, and say whether the rule acts on it."""
        if self.hits == self.times or not self.matches(request):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.hits += 1
        return True

    def end(self) -> None:
        self.times = self.hits


def error_reply(status: int, message: str) -> Reply:
    return Reply(status, json.dumps({"error": {"code": status, "message": message}}).encode())


def answer(status: int, *, retry_after: int | None = None, forwarded: bool = False) -> Action:
    """An error in the service's place. With `forwarded` the service still acts, as behind a gateway that gave up."""

    def act(request: Request, forward: Forward) -> Reply:
        if forwarded:
            forward()
        reply = error_reply(status, f"The lab's proxy was told to answer {status}.")
        if retry_after is not None:
            reply.headers["retry-after"] = str(retry_after)
        return reply

    return act


def drop(*, forwarded: bool = False) -> Action:
    """Close the connection without a word. With `forwarded` the service acts, and its reply is lost."""

    def act(request: Request, forward: Forward) -> None:
        if forwarded:
            forward()

    return act


def rewrite(edit: Callable[[Json], object]) -> Action:
    """Let `edit` change a successful JSON reply in place."""

    def act(request: Request, forward: Forward) -> Reply | None:
        reply = forward()
        if reply and reply.body and reply.status < 400:
            document = json.loads(reply.body)
            edit(document)
            reply.body = json.dumps(document).encode()
        return reply

    return act


def call(hook: Callable[[Request], object], *, forwarded: bool = False) -> Action:
    """Run `hook` while the client waits: before the service sees the request or, with `forwarded`, after."""

    def act(request: Request, forward: Forward) -> Reply | None:
        if not forwarded:
            hook(request)
            return forward()
        reply = forward()
        hook(request)
        return reply

    return act
