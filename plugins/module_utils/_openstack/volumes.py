"""Servers' volumes. Only Cinder shows which are encrypted, and the image properties of a boot volume."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import quote

from .._model.scheduling import Image
from .connection import Api, ApiError
from .images import consulted, image_with
from .paging import Json
from .parallel import read_each


class Volume(NamedTuple):
    encrypted: bool
    devices: tuple[tuple[str, str | None], ...]  # by server id
    image: Image | None


def list_volumes(cinder: Api, wanted: Collection[str]) -> dict[str, Volume]:
    images: dict[str, Image] = {}
    records = cinder.pages("/volumes/detail", "volumes", params={"all_tenants": 1})
    return {record["id"]: _volume(record, images) for record in records if record["id"] in wanted}


def look_up_volumes(cinder: Api, wanted: Collection[str]) -> dict[str, Volume]:
    """For a few, since Cinder cannot list by id or by server."""

    def look_up(volume_id: str) -> Volume | None:
        try:
            return _volume(cinder.get(f"/volumes/{quote(volume_id, safe='')}")["volume"], {})
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    return {key: volume for key, volume in read_each(look_up, wanted).items() if volume}


def boot_image(volumes: Sequence[Volume], server_id: str, root_device: str | None) -> Image | None:
    """Cinder's name for a device can be missing or out of date, but a lone volume must be the root."""
    roots = (
        volumes if len(volumes) == 1 else [v for v in volumes if root_device and (server_id, root_device) in v.devices]
    )
    return roots[0].image if len(roots) == 1 else None


def _volume(record: Json, images: dict[str, Image]) -> Volume:
    """`images` lets the many volumes of one image share it."""
    image = None
    if properties := record.get("volume_image_metadata"):
        image = image_with(consulted(properties))
        image = images.setdefault(image.id, image)
    return Volume(
        record["encrypted"], tuple((each["server_id"], each["device"]) for each in record["attachments"]), image
    )
