"""Undoing the ERROR in which Nova, from 32.2.1 on, leaves a server after an abort, although its guest runs on."""

from __future__ import annotations

from ..._model.errors import CloudError
from ..._model.plan import Move
from ..compute import Compute, Migration, ServerState


def why_not_restore(compute: Compute, move: Move, record: Migration, before: ServerState) -> str | None:
    """For a server in ERROR whose migration our own abort has ended, and whose guest was seen to run."""
    # An adopted server was MIGRATING when first seen, so its power state must tell.
    if before.status == "PAUSED" or before.power_state != "running":
        return "it was not ACTIVE before its move"
    if compute.holds_allocation(record.id) or not compute.is_charged_only_to(move.server_id, before.node):
        return f"Placement does not charge {move.source} alone for it"
    # Read last, because the reset would also clear a task that the owner has begun.
    server = compute.server(move.server_id)
    if not server or (server.status, server.host) != ("ERROR", move.source) or server.task_state:
        return f"it is not idle on {move.source}"
    return None


def restore(compute: Compute, move: Move) -> str | None:
    """Returns why the request failed. It may have worked all the same, so only the server's status tells."""
    try:
        compute.set_active(move.server_id)
    except CloudError as error:
        return str(error).rstrip(".")
    return None
