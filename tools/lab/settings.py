"""What a lab looks like, and the record of it that its state folder keeps."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
REGION = "RegionOne"
CLOUD_NAME = "lab"
SERVICE_USER = "nova"
RECORD_NAME = "lab.json"
FIRST_CELL = "cell1"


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
    guests: bool = False  # libvirt and QEMU instead of the stand-in. Hosts then have the machine's CPUs and disk
    neutron_and_cinder: bool = False  # the real ones, instead of an empty Neutron and no Cinder

    @property
    def host_names(self) -> list[str]:
        return [f"cmp{number:02}" for number in range(1, self.hosts + 1)]

    @property
    def cells(self) -> dict[str, list[str]]:
        """The hosts of each cell. The stand-in's hosts share one process, and so one database."""
        hosts = self.host_names
        return {FIRST_CELL: hosts[:3], "cell2": hosts[3:]} if self.guests else {FIRST_CELL: hosts}

    @property
    def apis(self) -> list[str]:
        return ["keystone", "placement", "glance", "neutron", "nova", *(["cinder"] if self.neutron_and_cinder else [])]


WITH_GUESTS = Settings(guests=True, hosts=5, memory_mb=2048)


@dataclass(frozen=True)
class State:
    """All that the services and their clients need to know about one lab."""

    folder: Path
    settings: Settings
    ports: dict[str, int]
    password: str

    def url(self, service: str, host: str = "127.0.0.1") -> str:
        path = {"keystone": "/v3", "nova": "/v2.1", "cinder": "/v3"}.get(service, "")
        return f"http://{host}:{self.ports[service]}{path}"

    def catalog_url(self, service: str, host: str = "127.0.0.1") -> str:
        """Where the product finds a service. With guests, that is HAProxy for Nova."""
        if service == "nova" and self.settings.guests:
            return f"https://{host}:{self.ports['haproxy']}/v2.1"
        return self.url(service, host)

    def transport_url(self, cell: str = FIRST_CELL) -> str:
        return f"rabbit://lab:{self.password}@127.0.0.1:{self.ports['amqp']}/{cell}"

    def libvirt_uri(self, host: str) -> str:
        """A Unix socket, since a TCP port would be open to every user of the machine."""
        return f"qemu+unix:///session?socket={self.folder}/{host}/run/libvirt/libvirt-sock"

    def address(self, host: str) -> str:
        """Each lab has loopback addresses of its own, since QEMU's migration ports are fixed."""
        high, low = divmod(self.ports["amqp"], 256)
        return f"127.{high}.{low}.{self.settings.host_names.index(host) + 1}"

    @property
    def certificate(self) -> Path:
        return self.folder / "haproxy.pem"

    @property
    def image_file(self) -> Path:
        return self.folder / "image.raw"

    def conf_file(self, service: str) -> Path:
        return self.folder / ("glance-api.conf" if service == "glance" else f"{service}.conf")

    def database(self, name: str) -> Path:
        return self.folder / f"{name}.sqlite"

    def outage_file(self, database: str) -> Path:
        """While this exists, the database is down."""
        return self.folder / f"{database}.down"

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
