"""How many more servers of each flavor fit in each zone."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .._checking.replay import Replay
from .._checking.room import Room
from .._model.audit import Capacity, Finding
from .._model.errors import InputError, abridge
from .._model.new_servers import NewServer
from .._model.snapshot import Server
from .._policy.context import NOWHERE, Context
from .._policy.filters.definition import Filter
from .._policy.filters.masks import FilterMasks
from .._policy.filters.policy import POLICY_FILTERS
from .._policy.new_servers import unplaced_server
from .commands import Commands

MAX_FLAVORS = 200


def flavor_names(context: Context) -> list[str]:
    """The most used first."""
    name_of = {flavor.id: flavor.name or flavor.id for flavor in context.snapshot.flavors}
    used = Counter(name_of[server.flavor] for server in context.snapshot.servers if server.flavor)
    return sorted(set(name_of.values()), key=lambda name: (-used[name], name))


def capacity(cloud: Replay) -> Iterator[Capacity]:
    context = cloud.context
    asked = replace(context, unplaced=tuple(_new_servers(context)))
    masks, room = FilterMasks(asked), Room(cloud, asked)
    name_of = {flavor.id: flavor.name or flavor.id for flavor in context.snapshot.flavors}
    present = Counter((context.hosts[s.host].zone, name_of[s.flavor]) for s in context.snapshot.servers if s.flavor)
    in_zone = defaultdict(list)
    for name in context.in_scope:
        in_zone[context.hosts[name].zone].append(name)
    for zone in sorted(in_zone, key=str):
        hosts = masks.set_of(in_zone[zone])
        for server in asked.unplaced:
            allowed = hosts & masks.open_to(masks.needs(server, NOWHERE), _binds_the_scheduler)
            more, runs_out = _fit(cloud, room, server, masks.names(allowed))
            yield Capacity(
                zone=zone, flavor=server.name, servers=present[zone, server.name], more=more, runs_out=runs_out
            )


def _binds_the_scheduler(each: Filter) -> bool:
    """Only a request that names its host cannot use a shared pool."""
    return each not in POLICY_FILTERS and each.code != "shared_pool"


def _new_servers(context: Context) -> Iterator[Server]:
    for name in flavor_names(context)[:MAX_FLAVORS]:
        try:
            yield replace(unplaced_server(context.snapshot, NewServer(flavor=name), f"new {name}", ""), name=name)
        except InputError:  # written by hand, with no size and no server
            continue


def _fit(cloud: Replay, room: Room, server: Server, hosts: Iterable[str]) -> tuple[int, str | None]:
    """Hosts that share a pool share its room."""
    more, limits, taken = 0, Counter[str](), Counter[str]()
    for host in hosts:
        fit = room.fit(server, host)
        pools = {name: pool for name in server.resources if (pool := cloud.context.pool_of.get((host, name)))}
        for name, pool in pools.items():
            left = max(0, cloud.free(host, name) or 0) // server.resources[name] - taken[pool.name]
            fit = min(fit, fit._replace(servers=left, runs_out=name), key=lambda each: each.servers)
        taken.update({pool.name: fit.servers for pool in pools.values()})
        more, limits[fit.runs_out] = more + fit.servers, limits[fit.runs_out] + 1
    return more, max(limits, key=limits.__getitem__, default=None)


def full_zones(rows: Sequence[Capacity], commands: Commands) -> Iterator[Finding]:
    by_zone = defaultdict(list)
    for row in rows:
        by_zone[row.zone].append(row)
    for zone, found in by_zone.items():
        if full := [row for row in found if row.servers and not row.more]:
            wanted = {"flavor": full[0].flavor, "count": 1} | ({"zone": zone} if zone else {})
            flavors = abridge(row.flavor for row in full)
            yield Finding(
                code="no_capacity",
                severity="warning" if 2 * sum(row.servers for row in full) > sum(r.servers for r in found) else "note",
                reason=f"{zone or 'The cloud'} has no room for one more server of {flavors}.",
                remedy=f"Set 'goal: make_space' and 'make_space: {json.dumps(wanted)}' in your policy, so that a plan "
                "gathers the free room. If that is not enough, add a host.",
                command=commands.plan({"goal": "make_space", "make_space": wanted}),
            )
