"""One case of the matrix: a plan on the shared cloud, its runs through the proxy, and the verdict on them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.result import Result

from tools.lab import Lab
from tools.lab.admin import HOST
from tools.lab.client import Json
from tools.lab.proxy import Proxy

from . import cloud
from .judge import Evidence, judge
from .runs import Run, limits_of

REQUEST = "os-migrateLive"


class Case:
    def __init__(self, lab: Lab, proxy: Proxy) -> None:
        self.lab, self.proxy, self.options = lab, proxy, proxy.options
        servers = cloud.prepare(lab)
        self.ids: dict[str, str] = {name: server["id"] for name, server in servers.items()}
        self.plan: Json = {"created_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), "moves": []}
        self.settings: Json = {}
        self._hosts: dict[str, str] = {name: server[HOST] for name, server in servers.items()}
        self._empty_hosts = [host for host in lab.hosts if host not in self._hosts.values()]
        newest = lab.nova.get("/os-migrations", limit=1)["migrations"]
        self._last_older = newest[0]["id"] if newest else 0
        self._foreign: set[str] = set()
        self._runs: list[Run] = []

    def move(self, *names: str, **settings: Any) -> list[str]:
        """Plan a move of each to an empty host of its own, and return those hosts."""
        self.settings |= settings
        for name in names:
            source, self._hosts[name] = self._hosts[name], self._empty_hosts.pop(0)
            move = {"server_id": self.ids[name], "server_name": name, "source": source, "target": self._hosts[name]}
            self.plan["moves"].append(move)
        return [self._hosts[name] for name in names]

    def hold(self, *names: str) -> None:
        """Their migrations make progress, but last until `lab.finish_migration`."""
        for name in names:
            self.lab.set_migration(name, seconds=3600)

    def migrate_as_another(self, name: str, target: str | None = None) -> None:
        self.hold(name)
        self._foreign.add(self.ids[name])
        self.lab.start_migration(name, target or self._empty_hosts.pop())
        self.lab.wait_for_copy(name)

    def start(self, *, check_only: bool = False, hurried: bool = False) -> Run:
        self._runs.append(Run(self.plan, self.settings, self.options, check_only, hurried))
        return self._runs[-1]

    def after_cycles(self, run: Run, count: int = 2) -> None:
        """Wait until a run with waiting moves and a slot of its own free has looked at the cloud afresh."""
        seen = len(self.proxy.requests(path="/os-services"))
        run.until(lambda: len(self.proxy.requests(path="/os-services")) > seen + count, "more cycles")

    def request_statuses(self, name: str | None = None) -> list[int | None]:
        return [each.status for each in self.proxy.requests(path=self.ids[name] if name else "", body=REQUEST)]

    def verdict(self, result: Result, *, alone: bool = True) -> list[str]:
        """Judge a result, and return each move's code, or its outcome if it has none."""
        servers = self.lab.nova.list_all("/servers/detail", "servers", all_tenants=1)
        evidence = Evidence(
            servers={each["id"]: each for each in servers},
            records=[each for each in self.lab.migrations() if each["id"] > self._last_older],
            foreign=self._foreign,
            writes=[each for each in self.proxy.requests() if each.method != "GET"],
        )
        judge(result, evidence, limits_of(self.settings) if alone else None)
        return [move.code or move.outcome for move in result.moves]

    def close(self) -> None:
        for run in self._runs:
            run.close()


@pytest.fixture(name="case")
def case_fixture(lab: Lab, proxy: Proxy) -> Iterator[Case]:
    case = Case(lab, proxy)
    yield case
    case.close()
