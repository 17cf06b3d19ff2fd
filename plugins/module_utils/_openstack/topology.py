"""Nova's own record of a server's NUMA nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .._model.errors import CloudError
from .._model.numa import SMALL_PAGE_KB, GuestNode
from .._model.snapshot import Hazard
from .connection import Api, ApiError
from .paging import Json
from .parallel import read_each

_MOST_FAILURES = 10  # by then, the fault is not one server's
_SHOWS_TOPOLOGY = "2.78"


def read_topologies(compute: Api, server_ids: Iterable[str], warn: Callable[[str], None]) -> dict[str, Json]:
    """Without the servers for which Nova gave no answer."""
    seen: dict[str, Json] = {}
    errors: list[CloudError] = []

    def read(server_id: str) -> None:
        try:
            if len(errors) < _MOST_FAILURES:
                seen[server_id] = compute.get(f"/servers/{server_id}/topology", version=_SHOWS_TOPOLOGY)
        except CloudError as error:
            if isinstance(error, ApiError) and error.status == 404:  # deleted since it was listed
                seen[server_id] = {"nodes": []}
            else:
                errors.append(error)

    read_each(read, server_ids if compute.supports(_SHOWS_TOPOLOGY) else ())
    if errors:
        warn(f"The NUMA topology of some servers is not known. {errors[0]}")
    return seen


def hazard_of(topology: Json) -> Hazard | None:
    return "huge_pages" if _huge_page_kb(topology) else "numa" if topology["nodes"] else None


def nodes_of(topology: Json) -> tuple[GuestNode, ...]:
    """None if Nova's policy hides the host's side. Nova never shows the CPU of isolated emulator threads."""
    if any(node.get("host_node") is None for node in topology["nodes"]):
        return ()
    return tuple(
        GuestNode(
            host_node=node["host_node"],
            pcpus=len(pins := node.get("cpu_pinning") or {}),
            memory_mb=node["memory_mb"],
            vcpus=len(node["vcpu_set"]) - len(pins),
            page_size_kb=_huge_page_kb(topology),
            pinned_to=tuple(sorted(pins.values())),
        )
        for node in topology["nodes"]
    )


def _huge_page_kb(topology: Json) -> int | None:
    return size if (size := topology.get("pagesize_kb") or 0) > SMALL_PAGE_KB else None
