"""What Nova's list does not show of a server: its ports, its volumes and its NUMA topology."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._model.errors import CloudError
from .._model.scheduling import Aggregate, Image
from .._model.snapshot import Hazard, Server, Unread
from .connection import Cloud, NotOffered
from .flavors import request
from .ports import read_ports
from .servers import Listed
from .topology import hazard_of, read_topologies
from .volumes import boot_image, list_volumes, look_up_volumes

MAX_TOPOLOGIES = 500  # each is a call


@dataclass(slots=True)
class _Findings:
    hazards: set[Hazard] = field(default_factory=set)
    segments: set[str] = field(default_factory=set)
    unread: set[Unread] = field(default_factory=set)


class Attachments:
    """With `only`, those servers are looked at one by one, and the others not at all."""

    def __init__(
        self, cloud: Cloud, listed: Mapping[str, Listed], only: Collection[str] | None, warn: Callable[[str], None]
    ) -> None:
        self._cloud, self._is_close, self._warn = cloud, only is not None, warn
        self._listed = listed if only is None else {key: listed[key] for key in only if key in listed}
        self._found: dict[str, _Findings] = defaultdict(_Findings)
        self.boot_images: dict[str, Image] = {}  # by server id

    def added_to(self, servers: Sequence[Server], aggregates: Iterable[Aggregate]) -> list[Server]:
        self._read_ports(aggregates)
        self._read_volumes()
        chosen = [server for server in servers if server.id in self._listed]
        self._read_topologies(chosen)
        for server in (each for each in chosen if "PCPU" in each.resources):
            listed = self._listed[server.id]
            image = self.boot_images.get(server.id, listed.image)
            if "PCPU" not in request(listed.flavor, image.properties if image else {}, volume_backed=False):
                self._found[server.id].hazards.add("numa")  # only Placement has given it away
        return [self._completed(server) for server in servers]

    def _completed(self, server: Server) -> Server:
        if image := self.boot_images.get(server.id):
            server = replace(server, image=image.id)
        if not (found := self._found.get(server.id)):
            return server
        hazards, segments, unread = sorted(found.hazards), sorted(found.segments), sorted(found.unread)
        return replace(server, hazards=tuple(hazards), segments=tuple(segments), unread=tuple(unread))

    def _read_ports(self, aggregates: Iterable[Aggregate]) -> None:
        if not self._listed:
            return
        unseen = {key for key, listed in self._listed.items() if listed.has_address}
        try:
            for port in read_ports(self._cloud.find_neutron(), aggregates, self._listed if self._is_close else None):
                unseen.discard(port.server_id)
                if port.server_id in self._listed and (port.hazard or port.segments):
                    self._found[port.server_id].hazards.update(filter(None, [port.hazard]))
                    self._found[port.server_id].segments.update(port.segments)
        except CloudError as error:
            self._warn(f"Ports are not known, so SR-IOV and routed networks are not checked. {error}")
            self._hold_after_outage(error, "ports_unknown", self._listed)  # an SR-IOV port often has no address
            unseen = set(self._listed)
        self._mark_unread("ports", unseen)

    def _read_volumes(self) -> None:
        if not (owners := {key: listed for key, listed in self._listed.items() if listed.volume_ids}):
            return
        read = look_up_volumes if self._is_close else list_volumes
        try:
            volumes = read(
                self._cloud.find_cinder(), {each for listed in owners.values() for each in listed.volume_ids}
            )
        except CloudError as error:
            self._warn(f"Volumes are not known, so their encryption and image properties are not checked. {error}")
            self._hold_after_outage(error, "volumes_unknown", owners)
            volumes = {}
        for key, listed in owners.items():
            own = [volumes[each] for each in listed.volume_ids if each in volumes]
            if any(volume.encrypted for volume in own):
                self._found[key].hazards.add("encrypted_volume")
            if len(own) < len(listed.volume_ids):  # Cinder silently gives a user who is no admin a shorter list
                self._mark_unread("volumes", [key])
            elif listed.server.volume_backed and (image := boot_image(own, key, listed.root_device)):
                self.boot_images[key] = image

    def _read_topologies(self, servers: Sequence[Server]) -> None:
        """Of those whose image could hide one. A boot volume's properties can be edited, so a run asks anyway."""
        trusted = {} if self._is_close else self.boot_images
        doubtful = (each for each in servers if not each.image and each.id not in trusted)
        ids = [each.id for each in sorted(doubtful, key=lambda each: (not each.volume_backed, each.id))]
        asked = ids if self._is_close else ids[:MAX_TOPOLOGIES]
        seen = read_topologies(self._cloud.compute, asked, self._warn)
        self._mark_unread("topology", (key for key in ids if key not in seen))
        for key, topology in seen.items():
            if hazard := hazard_of(topology):
                self._found[key].hazards.add(hazard)

    def _hold_after_outage(self, error: CloudError, hazard: Hazard, server_ids: Iterable[str]) -> None:
        """A service that is absent or refuses us does so every night. One bad night must not let a server slip."""
        if not isinstance(error, NotOffered) and getattr(error, "status", None) not in (401, 403, 404):
            for key in server_ids:
                self._found[key].hazards.add(hazard)

    def _mark_unread(self, part: Unread, server_ids: Iterable[str]) -> None:
        for key in server_ids:
            self._found[key].unread.add(part)
