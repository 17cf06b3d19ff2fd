"""What the tests with real guests share: booting them, running playbooks on them, and judging what became of them."""

import json
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from tests.ansible_run import Playbook, Run
from tools.lab import Lab, Server
from tools.lab.guests import Heartbeat, Mode
from tools.lab.waiting import wait_for

CELLS = {"nova": {"cells": {"cell1": "cmp0[1-3]", "cell2": "cmp0[45]"}}}
QUICK = {"migrate_poll_interval": 0.5, "migrate_max_poll_interval": 1, "ansible_pipelining": True}
SLOW_MIB_PER_SECOND = 4  # a guest in the mode `memory` dirties 32 MiB far faster, so its copy never ends


def tiny(name: str, host: str, **more: Any) -> Server:
    return Server(name, host, **{"memory_mb": 64, "disk_gb": 1, **more})


class Cloud:
    def __init__(self, lab: Lab, playbook: Playbook) -> None:
        self.lab, self.guests = lab, lab.guests
        self.ids: dict[str, str] = {}
        self._playbook = playbook
        self._before: dict[str, Heartbeat] = {}
        self._born_on: dict[str, str] = {}

    def boot(self, *servers: Server, **seeding: Any) -> None:
        """Each guest has then written to its pages, so that their loss would show."""
        self.ids |= self.lab.seed(servers, **seeding)
        self._born_on |= {server.name: server.host for server in servers}
        hosts = {server.name: server.host for server in servers if server.status == "ACTIVE"}
        self._before |= self._look_at_pages(hosts)

    def set_mode(self, name: str, mode: Mode) -> None:
        self.guests.set_mode(self.ids[name], self._born_on[name], mode)

    def make_endless(self, name: str) -> None:
        """Make the guest so busy, and its migration so slow, that the copy never ends by itself."""
        self.set_mode(name, "memory")
        self.guests.set_speed(self.ids[name], self._born_on[name], SLOW_MIB_PER_SECOND)

    def wait_for_copy(self, name: str) -> None:
        self.guests.wait_for_copy(self.ids[name], self._born_on[name])

    def run(self, playbook: str, flags: Sequence[str] = (), **variables: Any) -> Run:
        return self._playbook(playbook, extra_vars={**QUICK, **variables}, flags=flags, env=self.lab.env)

    def apply(self, targets: dict[str, str], policy: dict[str, Any] = CELLS, **variables: Any) -> Run:
        moves = [
            {"server_id": self.ids[name], "server_name": name, "source": self._born_on[name], "target": target}
            for name, target in targets.items()
        ]
        plan = self._playbook.folder / "plan.json"
        plan.write_text(json.dumps({"format": 1, "policy": policy, "moves": moves}))
        return self.run("apply", evenkeel_plan_file=plan, **variables)

    def start_applying(self, targets: dict[str, str], **variables: Any) -> Future[Run]:
        return ThreadPoolExecutor(1).submit(self.apply, targets, **variables)

    def output(self, name: str) -> Any:
        return json.loads((self._playbook.folder / "evenkeel-output" / f"{name}.json").read_text())

    def moves(self) -> dict[str, dict[str, Any]]:
        """Those of the result, by the server's name."""
        return {move["server_name"]: move for move in self.output("result")["moves"]}

    def states(self, name: str) -> dict[str, str]:
        return self.guests.states(self.ids[name])

    def assert_unharmed(self, hosts: dict[str, str]) -> None:
        """Each guest runs on this host alone, was not rebooted, and has its disk and its pages."""
        for name, host in hosts.items():
            wait_for(lambda: self.states(name) == {host: "running"}, f"{name} to run on {host} alone", 30)  # noqa: B023
        for name, now in self._look_at_pages(hosts).items():
            before = self._before[name]
            assert (now.boot_mark, now.disk_mark, now.bad_pages) == (before.boot_mark, before.boot_mark, 0), name
            assert now.count > before.count, name

    def _look_at_pages(self, hosts: dict[str, str]) -> dict[str, Heartbeat]:
        def look(name: str) -> Heartbeat:
            guest = self.ids[name], hosts[name]
            self.guests.next_heartbeat(*guest)  # it has booted, and reads its keyboard
            self.guests.set_mode(*guest, "memory")
            self.guests.next_heartbeat(*guest)  # this second may have been over before the key came
            heartbeat = self.guests.next_heartbeat(*guest)
            self.guests.set_mode(*guest, "idle")
            return heartbeat

        with ThreadPoolExecutor() as threads:
            return dict(zip(hosts, threads.map(look, hosts), strict=True))
