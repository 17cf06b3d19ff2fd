"""A loopback proxy between the product and the lab, which logs requests and injects scripted faults."""

from __future__ import annotations

import contextlib
import dataclasses
import http.client
import re
import threading
from collections.abc import Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import configuration
from .client import TIMEOUT_SECONDS
from .exchanges import Action, Forward, Reply, Request, Rule, answer, drop
from .lab import Lab
from .version_cap import cap

# Keystone too, so that its catalog can lead every kind of login here.
SERVICES = ("keystone", "nova", "placement", "neutron", "cinder")
_OF_ONE_CONNECTION = ("connection", "content-length", "keep-alive", "transfer-encoding")


class Proxy:
    """Serves while it is entered. The lab's own clients go round it, so a test still sees the truth."""

    def __init__(self, lab: Lab, max_version: str | None = None) -> None:
        self.log: list[Request] = []
        self.max_version = max_version
        self._rules: list[Rule] = []
        self._lock = threading.Lock()
        self._crashes: list[Exception] = []
        self._upstream = lab.state.ports
        self._listeners = {service: _Listener(self, service) for service in SERVICES if service in self._upstream}
        self._ports = {service: listener.server_port for service, listener in self._listeners.items()}
        state = dataclasses.replace(lab.state, ports=lab.state.ports | self._ports)
        self._clouds_file = state.folder / f"clouds-{self._ports['nova']}.yaml"
        self.lab = lab.reached_by(state, self._clouds_file)

    def __enter__(self) -> Proxy:
        configuration.write_clouds(self.lab.state, self._clouds_file)
        for listener in self._listeners.values():
            threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for listener in self._listeners.values():
            listener.shutdown()
            listener.server_close()
        self._clouds_file.unlink()
        if self._crashes:  # to the client it was a dropped connection, which it may have survived
            raise self._crashes[0]

    @property
    def env(self) -> dict[str, str]:
        """For playbooks."""
        return self.lab.env

    @property
    def options(self) -> dict[str, Any]:
        """For `connect()`, or a module."""
        return {"cloud": {"auth": self.lab.auth()}}

    def on(
        self,
        action: Action,
        *,
        service: str | None = None,
        method: str | None = None,
        path: str = "",
        body: str = "",
        skip: int = 0,
        times: int | None = 1,
    ) -> Rule:
        """Act on matching requests: let `skip` pass, then take `times` of them, or all. Keystone must be named."""
        rule = Rule(action, service, method, path, body, skip, times)
        with self._lock:
            self._rules.append(rule)
        return rule

    @contextlib.contextmanager
    def outage(self, service: str | None = None, status: int | None = None) -> Iterator[Rule]:
        """Drop every request, or answer it with `status`."""
        rule = self.on(answer(status) if status else drop(), service=service, times=None)
        try:
            yield rule
        finally:
            rule.end()

    def expire_tokens(self) -> None:
        """From now on, Nova and Placement answer 401 to each token that they have been shown."""
        expired = {request.headers.get("x-auth-token") for request in self.requests()} - {None}

        def act(request: Request, forward: Forward) -> Reply | None:
            return answer(401)(request, forward) if request.headers.get("x-auth-token") in expired else forward()

        self.on(act, times=None)

    def requests(
        self, *, service: str | None = None, method: str | None = None, path: str = "", body: str = ""
    ) -> list[Request]:
        """The part of the log that `on` would match."""
        return list(filter(Rule(drop(), service, method, path, body, skip=0, times=None).matches, self.log))

    def handle(self, request: Request) -> Reply | None:
        with self._lock:
            self.log.append(request)
            rules = list(self._rules)
        try:
            reply = self._apply(rules, request)
        except Exception as error:
            self._crashes.append(error)
            return None
        request.status = reply.status if reply else None
        return reply

    def _apply(self, rules: list[Rule], request: Request) -> Reply | None:
        """The oldest rule acts first, and what it forwards meets the others."""
        for index, rule in enumerate(rules):
            with self._lock:
                claimed = rule.claims(request)
            if claimed:
                return rule.action(request, partial(self._apply, rules[index + 1 :], request))
        if self.max_version and request.service == "nova":
            return cap(self.max_version)(request, partial(self._forward, request))
        return self._forward(request)

    def _forward(self, request: Request) -> Reply:
        request.forwarded = True
        connection = http.client.HTTPConnection("127.0.0.1", self._upstream[request.service], timeout=TIMEOUT_SECONDS)
        with contextlib.closing(connection):
            # The Host header goes on unchanged, so that the services' own links lead back here.
            connection.request(request.method, request.path, request.body or None, request.headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.read(), _passed_on(response.getheaders()))
        if request.service == "keystone":
            reply.body = self._redirect_catalog(reply.body)
        return reply

    def _redirect_catalog(self, body: bytes) -> bytes:
        ours = {b"%d" % self._upstream[service]: b"%d" % port for service, port in self._ports.items()}
        return re.sub(rb"(//[\w.]+:)(\d+)", lambda url: url[1] + ours.get(url[2], url[2]), body)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, proxy: Proxy, service: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy, self.service = proxy, service


class _Handler(BaseHTTPRequestHandler):
    """Speaks HTTP/1.0, so each request has a connection of its own, and to write nothing is to drop it."""

    server: _Listener

    def _relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.server.service, self.command, self.path, _passed_on(self.headers.items()), body)
        if reply := self.server.proxy.handle(request):
            with contextlib.suppress(ConnectionError):  # the client timed out, or a hook killed it
                self.send_response_only(reply.status)
                for name, value in {**reply.headers, "content-length": str(len(reply.body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _relay


def _passed_on(headers: list[tuple[str, str]]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers if name.lower() not in _OF_ONE_CONNECTION}
