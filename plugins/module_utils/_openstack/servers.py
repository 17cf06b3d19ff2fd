"""Nova's list of servers, kept up to date while the rest of the cloud is read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from .._model.scheduling import Image
from .._model.snapshot import Server
from .cells import cell_is_down
from .connection import Api, ApiError
from .flavors import EmbeddedFlavor, read_flavor, request
from .images import Images, consulted
from .paging import Json
from .power import POWER_STATES
from .secrets import MASK

HOST = "OS-EXT-SRV-ATTR:host"
GONE = ("DELETED", "SOFT_DELETED")
# Changes are stamped by other machines than the one that tells the time, and before they are committed.
CLOCK_MARGIN = timedelta(seconds=60)
_SECRET_KEY = re.compile(r"(pass(word|wd|phrase)|(?<![a-z])pass|secret|token|(private|api|secret).?key)$", re.I)


@dataclass(frozen=True, slots=True)
class Listed:
    """A server on a host, with what it was worked out from."""

    server: Server
    flavor: EmbeddedFlavor
    image: Image | None
    volume_ids: tuple[str, ...]
    root_device: str | None
    has_address: bool
    updated: str

    @property
    def situation(self) -> tuple[object, ...]:
        server = self.server
        return server.host, server.flavor, server.image, server.status, server.task_state


def amounts(server: Server) -> dict[str, int]:
    return {"VCPU": server.vcpus, "MEMORY_MB": server.memory_mb, **server.resources}


def asking(server: Server, asked: Mapping[str, int]) -> Server:
    return replace(server, **_sizes(asked))


def _sizes(asked: Mapping[str, int]) -> dict[str, Any]:
    others = {name: amount for name, amount in asked.items() if amount and name not in ("VCPU", "MEMORY_MB")}
    return {"vcpus": asked.get("VCPU", 0), "memory_mb": asked.get("MEMORY_MB", 0), "resources": others}


class ServerList:
    def __init__(self, compute: Api, version: str, images: Images) -> None:
        self._compute, self._version, self._images = compute, version, images
        self._flavors: dict[str, EmbeddedFlavor] = {}
        self._builds: dict[tuple[str, str], tuple[Image | None, dict[str, Any]]] = {}
        self.read_at, self.has_changed = compute.now(), False
        self.by_id = {key: listed for key, listed in self._read({}).items() if listed}

    def refresh(self) -> dict[str, Listed | None]:
        """Take in what has changed. Returns those servers as they were before, None for a new one."""
        since, self.read_at = self.read_at - CLOCK_MARGIN, self._compute.now()
        before = {}
        for key, listed in self._read({"changes-since": _iso(since)}).items():
            if listed != self.by_id.get(key):
                before[key] = self.by_id.pop(key, None)
                if listed:
                    self.by_id[key] = listed
        self.has_changed |= bool(before)
        return before

    def _read(self, filters: Mapping[str, str]) -> dict[str, Listed | None]:
        try:
            return dict(self._entries(filters))
        except ApiError as error:
            if error.status != 400 or "marker" not in str(error):
                raise
        return dict(self._entries(filters))  # the last server of a page was deleted before it reached a cell

    def _entries(self, filters: Mapping[str, str]) -> Iterator[tuple[str, Listed | None]]:
        params, batch = {"all_tenants": 1, **filters}, []
        for record in self._compute.pages("/servers/detail", "servers", params=params, version=self._version):
            if record["status"] == "UNKNOWN" and HOST not in record:
                raise cell_is_down(f"the server {record['id']}")
            if record["status"] in GONE or not record[HOST]:  # shelved servers and failed builds are on no host
                yield record["id"], None
                continue
            batch.append(record)
            if len(batch) == 1000:  # raw records are bulky, so few are held at a time
                yield from self._convert(batch)
                batch = []
        yield from self._convert(batch)

    def _convert(self, records: list[Json]) -> Iterator[tuple[str, Listed]]:
        self._images.fetch(record["image"]["id"] for record in records if record["image"])
        return ((record["id"], self._listed(record)) for record in records)

    def _listed(self, record: Json) -> Listed:
        if (flavor_key := repr(record["flavor"])) not in self._flavors:
            self._flavors[flavor_key] = read_flavor(record["flavor"])
        flavor = self._flavors[flavor_key]
        if (build_key := (flavor_key, repr(record["image"]))) not in self._builds:
            self._builds[build_key] = self._build(flavor, record["image"])
        image, sizes = self._builds[build_key]
        power, hints = (
            POWER_STATES.get(record["OS-EXT-STS:power_state"], "unknown"),
            record.get("scheduler_hints") or {},
        )
        server = Server(
            id=record["id"],
            name=record["name"] or "",
            host=record[HOST],
            status=record["status"],
            locked=record["locked"],
            task_state=record["OS-EXT-STS:task_state"],
            busy_since=datetime.fromisoformat(record["updated"]) if record["OS-EXT-STS:task_state"] else None,
            project_id=record["tenant_id"],
            power_state=None if power in ("running", "paused") else power,
            flavor=flavor.flavor.id,
            image=image.id if image else None,
            volume_backed=not record["image"],
            other_disks=bool(flavor.other_disks_gb or record["config_drive"]),
            pinned_zone=record.get("pinned_availability_zone") or None,
            unpinned=record.get("pinned_availability_zone", "not shown") is None,
            scheduler_hints={key: _texts(value) for key, value in sorted(hints.items()) if key != "group"},
            tags=tuple(sorted(record["tags"])),
            metadata={k: MASK if _SECRET_KEY.search(k) else v or "" for k, v in sorted(record["metadata"].items())},
            **sizes,
        )
        volume_ids = tuple(sorted(each["id"] for each in record["os-extended-volumes:volumes_attached"]))
        root_device = record.get("OS-EXT-SRV-ATTR:root_device_name") if volume_ids else None
        return Listed(server, flavor, image, volume_ids, root_device, bool(record["addresses"]), record["updated"])

    def _build(self, flavor: EmbeddedFlavor, reference: Json | None) -> tuple[Image | None, dict[str, Any]]:
        image = None
        if reference:  # Nova shows nothing of a volume-backed server's image, at any version
            in_nova = consulted(reference["properties"]) if "properties" in reference else None
            image = self._images.describe(reference["id"], in_nova)
        return image, _sizes(request(flavor, image.properties if image else {}, volume_backed=not reference))


def corrected(listed: Listed, held: Mapping[str, int], *, local_disk: bool) -> Server:
    """Placement gives away things that Nova's list can hide. `held` is the server's allocation on its host."""
    server = listed.server
    if not held or server.task_state:
        return server
    asked = amounts(server)
    # Pinned by image properties that cannot be seen, or on a host with no cpu_dedicated_set, which gives VCPU for it.
    if ("PCPU" in held) != ("PCPU" in asked) and held.keys() & {"VCPU", "PCPU"}:
        asked |= {name: held.get(name, 0) for name in ("VCPU", "PCPU")}
    if local_disk and listed.volume_ids:  # booted with both an image and a root volume
        rootless = request(listed.flavor, {}, volume_backed=True).get("DISK_GB", 0)
        if held.get("DISK_GB", 0) == rootless < asked.get("DISK_GB", 0):
            server, asked["DISK_GB"] = replace(server, volume_backed=True), rootless
    return asking(server, asked)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else [value]))


def _iso(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
