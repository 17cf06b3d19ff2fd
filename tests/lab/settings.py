"""What a lab looks like, and the record of it that its state folder keeps."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
REGION = "RegionOne"
CLOUD_NAME = "lab"
RECORD_NAME = "lab.json"


class LabError(Exception):
    """The lab could not do what was asked."""


@dataclass(frozen=True)
class Settings:
    hosts: int = 8
    vcpus: int = 48
    memory_mb: int = 194560
    disk_gb: int = 2000
    migration_seconds: float = 0.0
    nova_conf: dict[str, str] = field(default_factory=dict)  # "section.option": value

    @property
    def host_names(self) -> list[str]:
        return [f"cmp{number:02}" for number in range(1, self.hosts + 1)]


@dataclass(frozen=True)
class State:
    """All that the services and their clients need to know about one lab."""

    folder: Path
    settings: Settings
    ports: dict[str, int]
    password: str

    def url(self, service: str, host: str = "127.0.0.1") -> str:
        path = {"keystone": "/v3", "nova": "/v2.1"}.get(service, "")
        return f"http://{host}:{self.ports[service]}{path}"

    def conf_file(self, service: str) -> Path:
        return self.folder / ("glance-api.conf" if service == "glance" else f"{service}.conf")

    def database(self, name: str) -> Path:
        return self.folder / f"{name}.sqlite"

    def auth(self, username: str = "admin", project: str = "admin") -> dict[str, str]:
        return {
            "auth_url": self.url("keystone"),
            "username": username,
            "password": self.password,
            "project_name": project,
            "user_domain_id": "default",
            "project_domain_id": "default",
        }

    def save(self) -> None:
        record = {"settings": asdict(self.settings), "ports": self.ports, "password": self.password}
        (self.folder / RECORD_NAME).write_text(json.dumps(record, indent=2))

    @classmethod
    def load(cls, folder: Path) -> State:
        record = json.loads((folder / RECORD_NAME).read_text())
        return cls(folder, Settings(**record["settings"]), record["ports"], record["password"])
