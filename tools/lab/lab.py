"""The handle that tests and the command line hold on a running lab."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from . import cleaning, processes, providers, seeding, startup
from .admin import HOST, Admin
from .client import Json
from .description import Aggregate, Group, Pool, Server
from .failures import FAIL_KEY, SECONDS_KEY, FailureStage, migration_metadata
from .guests import Guests
from .hardware import Hardware
from .settings import CLOUD_NAME, LabError, Settings, State
from .waiting import wait_for


class Lab:
    cloud = CLOUD_NAME

    def __init__(self, state: State) -> None:
        self.state = state
        self.hosts = state.settings.host_names
        self.guests = Guests(state)
        self._clouds_file = state.folder / "clouds.yaml"
        self._admin = Admin(state)
        self.keystone, self.nova, self.placement = self._admin.keystone, self._admin.nova, self._admin.placement

    @classmethod
    def start(cls, folder: Path, settings: Settings | None = None) -> Lab:
        return cls(startup.start(folder.resolve(), settings or Settings()))

    @classmethod
    def attach(cls, folder: Path) -> Lab:
        folder = folder.resolve()
        if not processes.running(folder) or processes.ended(folder):
            raise LabError(f"No lab is running in {folder}. Start one: python -m tools.lab up --state {folder}")
        return cls(State.load(folder))

    def reached_by(self, state: State, clouds_file: Path) -> Lab:
        """The same lab, whose `env` and `auth` lead to other ports. Its own clients keep theirs."""
        other = copy.copy(self)
        other.state, other._clouds_file = state, clouds_file
        return other

    def stop(self) -> None:
        processes.stop(self.state.folder)

    @property
    def env(self) -> dict[str, str]:
        """The environment in which the cloud named `lab` is found, and is the default."""
        return {"OS_CLIENT_CONFIG_FILE": str(self._clouds_file), "OS_CLOUD": self.cloud}

    def auth(self, username: str = "admin", role: str = "admin", project: str = "admin") -> dict[str, str]:
        """The `auth` options of a user who has `role` in `project`."""
        self._admin.grant(username, role, project)
        return self.state.auth(username, project)

    def seed(
        self,
        servers: Sequence[Server] = (),
        *,
        groups: Sequence[Group] = (),
        zones: Mapping[str, Sequence[str]] | None = None,
        aggregates: Sequence[Aggregate] = (),
        pools: Sequence[Pool] = (),
        leaks: Mapping[str, Mapping[str, int]] | None = None,
        disabled: Sequence[str] = (),
        down: Sequence[str] = (),
    ) -> dict[str, str]:
        """Add to the cloud, and return each new server's id by its name."""
        for zone, hosts in (zones or {}).items():
            seeding.create_aggregate(self._admin, zone, hosts, {"availability_zone": zone})
        for aggregate in aggregates:
            seeding.create_aggregate(self._admin, aggregate.name, aggregate.hosts, aggregate.metadata)
        ids = seeding.create_servers(self._admin, servers, groups)
        for host, resources in (leaks or {}).items():
            providers.leak(self._admin, host, resources)
        for pool in pools:  # after the leaks, whose disk it takes over too
            providers.share_disk(self._admin, pool)
        for host in disabled:
            self._admin.update_service(host, status="disabled")
        for host in down:
            self._admin.update_service(host, forced_down=True)
        return ids

    def refit(self, hardware: Mapping[str, Hardware]) -> None:
        """Give these hosts other hardware, and the rest the usual. It may be too small for their servers."""
        providers.refit(self._admin, hardware)

    @contextlib.contextmanager
    def cell_down(self, cell: str) -> Iterator[None]:
        """Take a cell's database down, in a lab with guests."""
        self.state.outage_file(cell).touch()
        try:
            yield
        finally:
            self.state.outage_file(cell).unlink()

    def project_id(self, name: str) -> str:
        return self._admin.identity_id("project", name, domain_id="default")

    def reset(self) -> None:
        cleaning.reset(self._admin)

    def set_migration(self, name: str, *, seconds: float | None = None, fails: FailureStage | None = None) -> None:
        """Decide how the server's next migrations go. With neither keyword, they are normal again."""
        server = self.server(name)
        kept = {key: value for key, value in server["metadata"].items() if key not in (SECONDS_KEY, FAIL_KEY)}
        self.nova.put(f"/servers/{server['id']}/metadata", {"metadata": kept | migration_metadata(seconds, fails)})

    def start_migration(self, name: str, target: str) -> None:
        """Ask for a live migration as another operator would, without waiting for it."""
        body = {"os-migrateLive": {"host": target, "block_migration": "auto"}}
        self.nova.post(f"/servers/{self.server(name)['id']}/action", body)

    def start_cold_migration(self, name: str, target: str) -> None:
        """Ask for a cold migration, and wait until it only needs confirming."""
        self.nova.post(f"/servers/{self.server(name)['id']}/action", {"migrate": {"host": target}})
        wait_for(lambda: self.server(name)["status"] == "VERIFY_RESIZE", f"the cold migration of {name}")

    def disabled_reasons(self) -> dict[str, str | None]:
        """Of each host that is disabled."""
        services = self._admin.compute_services()
        return {host: each["disabled_reason"] for host, each in services.items() if each["status"] == "disabled"}

    def update_service(self, host: str, **changes: object) -> None:
        self._admin.update_service(host, **changes)

    def finish_migration(self, name: str) -> None:
        """End the copy of a slow migration now, so that a test can hold one in flight for as long as it needs."""
        self.nova.post(f"{self.wait_for_copy(name)}/action", {"force_complete": None})

    def wait_for_copy(self, name: str) -> str:
        """Wait until the hypervisor reports progress, and so can be interrupted. Returns the migration's path."""
        record = self.wait_for_migration(name, "running")
        path = f"/servers/{record['instance_uuid']}/migrations/{record['id']}"
        wait_for(lambda: self.nova.get(path)["migration"]["memory_total_bytes"], f"the copy of {name} to begin")
        return path

    def wait_for_migration(self, name: str, *statuses: str) -> Json:
        """Wait until the server's newest migration record has one of `statuses`, and return it."""
        server_id = self.server(name)["id"]

        def reached() -> Json | None:
            records = self._migrations(instance_uuid=server_id)
            return records[-1] if records and records[-1]["status"] in statuses else None

        return wait_for(reached, f"the migration of {name} to be {' or '.join(statuses)}")

    def server(self, name: str) -> Json:
        """Nova's record of the one server with this name."""
        found = [server for server in self._admin.servers() if server["name"] == name]
        if len(found) != 1:
            raise LabError(f"{len(found)} servers are named '{name}'.")
        return found[0]

    def server_hosts(self) -> dict[str, str | None]:
        return {server["name"]: server[HOST] for server in self._admin.servers()}

    def server_statuses(self) -> dict[str, str]:
        return {server["name"]: server["status"] for server in self._admin.servers()}

    def migrations(self, name: str | None = None) -> list[Json]:
        """Nova's migration records, oldest first, of one server or of all."""
        return self._migrations(instance_uuid=self.server(name)["id"]) if name else self._migrations()

    def _migrations(self, **filters: str) -> list[Json]:
        return sorted(self.nova.list_all("/os-migrations", "migrations", **filters), key=lambda each: each["id"])
