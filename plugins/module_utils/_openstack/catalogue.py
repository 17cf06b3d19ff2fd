"""The flavors that Nova offers, so that room can be planned for one that no server has yet."""

from __future__ import annotations

from dataclasses import replace

from .._model.scheduling import Flavor
from .._model.snapshot import Snapshot
from .connection import Cloud
from .flavors import read_flavor, request
from .paging import Json


def with_flavors(cloud: Cloud, snapshot: Snapshot) -> Snapshot:
    records = cloud.compute.pages("/flavors/detail", "flavors", params={"is_public": "None"})
    # Without its extra specs, a flavor would seem to suit hosts that it does not.
    offered = {record["id"]: _offered(record) for record in records if "extra_specs" in record}
    return replace(snapshot, flavors=(*snapshot.flavors, *(offered[each] for each in sorted(offered))))


def _offered(record: Json) -> Flavor:
    read = read_flavor({**record, "original_name": record["name"], "ephemeral": record["OS-FLV-EXT-DATA:ephemeral"]})
    return replace(read.flavor, id=record["id"], resources=request(read, {}, volume_backed=False))
