"""What the operator should know of the hosts that a plan fills."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._checking.replay import Replay
from ..._model.errors import abridge
from ..._model.plan import Move
from ..._policy.filters.masks import FilterMasks

_NEARLY_FULL = 0.9


def target_warnings(end: Replay, moves: Sequence[Move]) -> Iterator[str]:
    context, masks = end.context, end.context.shared(FilterMasks)
    drained = (end.host_of[move.server_id] for move in moves if move.source in context.drained)
    if full := [each for host in sorted(set(drained)) for each in _nearly_full(end, host)]:
        yield f"The drain leaves hosts nearly full: {abridge(full)}. There may be no room if another host fails."
    for last_resort in (each for each in masks.filters if each.last_resort):
        refused = [
            (move, why)
            for move in moves
            for each, need in masks.needs_at_home[move.server_id].pairs
            if each is last_resort and (why := each.refuses(context, need, context.hosts[move.target]))
        ]
        if refused:
            where = abridge(f"{move.server_name} to {move.target}" for move, _ in refused)
            yield (
                f"No other host was found, so the plan moves {where}. Such a host {refused[0][1]}. "
                "Check that it has enough for these servers, and move them back soon."
            )


def _nearly_full(end: Replay, name: str) -> Iterator[str]:
    """Memory is held against what the host really has, since that is what runs out."""
    host, load = end.context.hosts[name], end.load(name)
    memory = min(host.memory_capacity_mb, host.memory_mb - host.reserved_memory_mb)
    for resource, used, capacity in ("memory", load.memory_mb, memory), ("vCPUs", load.vcpus, host.vcpu_capacity):
        if used >= _NEARLY_FULL * capacity > 0:
            yield f"{name} ends at {used / capacity:.0%} of its {resource}"
