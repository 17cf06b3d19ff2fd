"""Noticing a cell that is down, which Nova's lists mostly pass over in silence."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from .._model.errors import CloudError, abridge
from .connection import Api, ApiError
from .paging import Json
from .parallel import read_each

SHOWS_DOWN_CELLS = "2.69"
_MAX_PROBES = 16


def cell_is_down(subject: str) -> CloudError:
    return CloudError(f"Nova cannot reach the cell of {subject}. Run again when the cell is back.")


def read_services(compute: Api) -> dict[str, Json]:
    version = compute.at_most(SHOWS_DOWN_CELLS)
    services = compute.get("/os-services", params={"binary": "nova-compute"}, version=version)["services"]
    if silent := [service["host"] for service in services if service["status"] == "UNKNOWN"]:
        raise cell_is_down(abridge(silent))
    return {service["host"]: service for service in services}


def require_absent(compute: Api, consumers: Iterable[str], listed_since: datetime) -> None:
    """Ask for a few of Placement's consumers that Nova did not list. A leak is a 404; a skipped server is not."""

    def probe(consumer: str) -> None:
        try:
            record = compute.get(f"/servers/{consumer}", version=compute.at_most(SHOWS_DOWN_CELLS))["server"]
        except ApiError as error:
            if error.status == 404:
                return
            raise cell_is_down(f"the server {consumer}") if error.status == 500 else error from None
        if "updated" not in record:
            raise cell_is_down(f"the server {consumer}")
        placed = record["OS-EXT-SRV-ATTR:host"] and record["status"] not in ("DELETED", "SOFT_DELETED")
        if placed and datetime.fromisoformat(record["updated"]) < listed_since:
            raise CloudError(
                f"Nova left the server {consumer} out of its list, as it does when a cell is slow or down. "
                "Check the cells, then run again."
            )

    read_each(probe, islice(consumers, _MAX_PROBES))
