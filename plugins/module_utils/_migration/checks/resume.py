"""Finding out from the cloud alone which moves of a plan have been made, or are in flight."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..._model.plan import Move, Plan
from ..._policy.context import Context
from ..compute import COLD_STATUSES, Compute, Migration
from ..watching.watch import Start

_JUST_ENDED = 4  # how many of the latest migrations may still be giving back their room


@dataclass(frozen=True)
class _Itinerary:
    """One server's moves, and how many of them could have brought it to where it is."""

    steps: list[int]
    moves: list[Move]
    stops: list[int]
    history: list[Migration]

    def records_for(self, count: int) -> list[Migration]:
        """The server's last migrations, if they are exactly the first `count` moves."""
        latest = self.history[-count:] if count else []
        hops = [(move.source, move.target) for move in self.moves[:count]]
        return latest if [(each.source, each.target) for each in latest] == hops else []


def moves_made(plan: Plan, host_of: Mapping[str, str], compute: Compute) -> dict[int, Migration | None]:
    """The steps that lie behind their servers, each with its completed record if Nova has one."""
    itineraries = _itineraries(plan.moves, host_of, compute)
    plain = [itinerary for itinerary in itineraries if len(itinerary.stops) == 1]
    rest_is_done = bool(plain) and all(itinerary.stops[0] == len(itinerary.steps) for itinerary in plain)
    made: dict[int, Migration | None] = {}
    for itinerary in itineraries:
        if not itinerary.stops:
            continue
        # A server that returns to a host is there before its round trip and after it, and only history can tell
        # which. Older records may be another plan's, unless all else is done: then it is the clocks that differ.
        count = itinerary.stops[0]
        for stop in itinerary.stops[1:]:
            if (trip := itinerary.records_for(stop)) and (
                rest_is_done or plan.created_at is None or trip[-1].created_at >= plan.created_at
            ):
                count = stop
        made |= dict.fromkeys(itinerary.steps[:count])
        made |= zip(itinerary.steps, itinerary.records_for(count), strict=False)
    return made


def is_between_states(server_ids: Collection[str], context: Context, compute: Compute) -> bool:
    """Whether a server, its record and Placement disagree, as they do for a moment at each end of a migration."""
    latest = {each.server_id: each for each in compute.history()} if server_ids else {}
    for server in (context.servers[each] for each in server_ids if each in context.servers):
        record = latest.get(server.id)
        if (server.status == "MIGRATING") != bool(record and not record.has_ended):
            return True
    ended = [each for each in latest.values() if each.server_id in server_ids and each.status == "completed"]
    ended.sort(key=lambda each: each.updated_at or each.created_at)
    return any(compute.holds_allocation(each.id) for each in ended[-_JUST_ENDED:])


def moves_in_flight(
    moves: Mapping[int, Move], steps: Iterable[int], context: Context, compute: Compute
) -> dict[int, Start]:
    """The steps that Nova is carrying out."""
    flying = {each.server_id: each for each in compute.migrations_in_flight(())} if moves else {}
    found = {}
    for step in steps:
        move = moves[step]
        record = flying.get(move.server_id)
        # Until the scheduler has agreed, a record names no target, and the watch finds out whose it is.
        ours = record and record.source in (None, move.source) and record.target in (None, move.target)
        live = record and record.kind == move.kind == "live"
        if record and ours and live and move.server_id in context.servers and move.target in context.hosts:
            older = {each.id for each in compute.migrations(move.server_id) if each.has_ended and each.id != record.id}
            if (state := compute.server(move.server_id)) and state.host in (move.source, record.target):
                found[step] = Start(state, older, record.created_at)
                del flying[move.server_id]
    return found


def cold_record_is_late(moves: Iterable[Move], context: Context, compute: Compute) -> bool:
    """Whether a server's cold migration has been requested, and Nova has no record of it yet."""
    servers = (context.servers.get(move.server_id) for move in moves if move.kind == "cold")
    resizing = (server.id for server in servers if server and server.task_state == "resize_prep")
    return any(all(each.has_ended for each in compute.migrations(server_id)) for server_id in resizing)


def cold_moves_in_flight(
    moves: Mapping[int, Move], steps: Iterable[int], context: Context, compute: Compute
) -> dict[int, Start]:
    """As `moves_in_flight`. A cold move lasts until it is confirmed and its source is released."""
    found = {}
    for step in steps:
        move = moves[step]
        server = context.servers.get(move.server_id)
        if move.kind != "cold" or not server or move.target not in context.hosts:
            continue
        moving = server.status in COLD_STATUSES
        records = compute.migrations(server.id) if moving or server.host == move.target else []
        for last in records[-1:]:
            ours = last.kind == "cold" and last.source == move.source and last.target in (None, move.target)
            lasts = not last.has_ended or (last.has_succeeded and (moving or compute.holds_allocation(last.id)))
            if ours and lasts and (state := compute.server(server.id)):
                found[step] = Start(state, {each.id for each in records[:-1]}, last.created_at)
    return found


def failed_attempts(plan: Plan, steps: Iterable[int], compute: Compute) -> dict[int, Migration]:
    """The steps whose server's latest migration, since the plan was made, was a failed try at them."""
    latest = {each.server_id: each for each in compute.history()} if plan.created_at else {}
    found = {}
    for step in steps:
        move = plan.moves[step - 1]
        record = latest.pop(move.server_id, None)
        failed = record and record.has_ended and record.status != "completed" and record.target in (None, move.target)
        if record and failed and plan.created_at and record.created_at >= plan.created_at:
            found[step] = record
    return found


def _itineraries(moves: Sequence[Move], host_of: Mapping[str, str], compute: Compute) -> list[_Itinerary]:
    steps_of: dict[str, list[int]] = defaultdict(list)
    for step, move in enumerate(moves, 1):
        steps_of[move.server_id].append(step)
    itineraries = []
    for server_id, steps in steps_of.items():
        own = [moves[step - 1] for step in steps]
        hosts = [own[0].source, *(move.target for move in own)]
        stops = [count for count, host in enumerate(hosts) if host == host_of.get(server_id)]
        history = compute.migrations(server_id) if any(stops) else []
        made = [each for each in history if each.has_succeeded and each.kind == own[0].kind]
        itineraries.append(_Itinerary(steps, own, stops, made))
    return itineraries
