"""The wave search's view of a maintenance campaign, and what is to be said of the hosts that it leaves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..._checking.replay import Replay
from ..._model.errors import abridge
from ..._model.plan import Unresolved
from ..._model.snapshot import Server
from ..._policy.filters.definition import binds_all
from ..._policy.filters.masks import FilterMasks, HostSet
from ..._policy.maintenance import WaveRules
from ..._policy.pins import pinned_servers
from ..._policy.remedies import BY_HAND, remedy_for
from ..._policy.restarts import RestartSearch
from ..._search.model.problem import NO_PARKING, Mask
from ..._search.model.walk import Step, Walk
from ..._search.waves import Campaign, Night, Obstacle
from ..compile.blocks import numbered
from ..searching import Searcher

# What a second move weighs beyond 1.
_FOR_EACH_GIB, _IF_PINNED, _IF_PAUSED = 0.01, 2.0, 100.0
_STOP = "To stop such a server while its host is serviced, select it under maintenance.stop."
_IF_STOPPED = "Set maintenance.leave_stopped to leave it there, or drain_stopped to move it."


def campaign_of(searcher: Searcher) -> Campaign:
    context, compiled, rules = searcher.context, searcher.compiled, searcher.context.shared(WaveRules)
    masks, blocks, numbers = context.shared(FilterMasks), compiled.grouping, compiled.host_numbers

    @cache
    def mask(hosts: HostSet) -> Mask:
        return np.frombuffer(masks.flags(hosts), dtype=bool)

    def reach(block: int, host: int) -> Mask:
        hosts = -1
        for server in compiled.blocks[block]:
            hosts &= masks.open_to(masks.needs(server, compiled.hosts[host]), binds_all)
        return mask(hosts)

    def reluctance(server: Server) -> float:
        is_pinned, is_paused = bool(server.numa_nodes), server.status == "PAUSED"
        return 1 + _FOR_EACH_GIB * server.memory_mb / 1024 + _IF_PINNED * is_pinned + _IF_PAUSED * is_paused

    must_leave = blocks.sum_of(lambda server: not (rules.stays_stopped(server) or rules.may_stop(server))) > 0
    is_stopped = blocks.sum_of(lambda server: not rules.stays_stopped(server)) == 0
    return Campaign(
        hosts=compiled.host_mask(name for name in context.to_service if context.hosts[name].up),
        stays=~must_leave & (~compiled.problem.movable | (is_stopped & rules.settings.leave_stopped)),
        may_stop=~must_leave,
        reluctance=blocks.sum_of(reluctance, float),
        reach=reach,
        may_be_out=lambda hosts: not rules.objection([compiled.hosts[host].name for host in hosts]),
        keeps_headroom=_Headroom(searcher).is_kept if context.policy.failover else lambda walk, hosts: True,
        at_once=rules.settings.at_once,
        approved=[[numbers[name] for name in wave if name in numbers] for wave in rules.settings.waves],
    )


class _Headroom:
    """No host whose failure could be absorbed before the campaign loses that while others are out."""

    def __init__(self, searcher: Searcher) -> None:
        self._compiled, start = searcher.compiled, searcher.context.shared(Replay)
        self._names = [host.name for host in searcher.compiled.hosts]
        self._restarts = RestartSearch(searcher.context, start.servers_on, start.numa_shares)
        self._exposed, self._shown = dict(self._restarts.exposed()), searcher.compiled.problem.home.copy()

    def is_kept(self, walk: Walk, out: Sequence[int]) -> bool:
        names, where = self._names, np.array(walk.where, dtype=np.int64)
        for block in np.flatnonzero(where != self._shown).tolist():
            for server in self._compiled.blocks[block]:
                self._restarts.move(server, names[self._shown[block]], names[where[block]])
        for room in walk.rooms:
            if room.nodes:
                self._restarts.set_nodes(names[room.host], room.nodes)
        self._shown, off = where, frozenset(names[host] for host in out)
        return all(failed in self._exposed or off.issuperset(failed.hosts) for failed, _ in self._restarts.exposed(off))


def evened_out(searcher: Searcher, campaign: Campaign, night: Night) -> list[Step]:
    """Further steps. A serviced host may have a newer hypervisor by then, so none leads to a host that was left out."""
    problem, walk = searcher.compiled.problem, night.walk
    done = (name for name in searcher.context.shared(WaveRules).settings.done if name in searcher.context.hosts)
    serviced = searcher.compiled.host_mask(done)
    serviced[night.serviced] = True
    rows = [
        problem.allowed[problem.kind[block]]
        & (host == problem.home[block] or campaign.reach(block, host))
        & (serviced if serviced[host] else True)
        & bool(problem.home_class[block] != NO_PARKING)
        for block, host in enumerate(walk.where)
    ]
    distinct = {row.tobytes(): row for row in rows}
    onward = problem.after(walk.steps)
    onward = replace(
        onward,
        kind=numbered(row.tobytes() for row in rows),
        allowed=np.array([*distinct.values()], dtype=bool).reshape(len(distinct), problem.hosts),
        home_class=np.full(problem.blocks, NO_PARKING),
    )
    return searcher.search(onward).route.steps


def why_not_emptied(searcher: Searcher, campaign: Campaign, night: Night) -> Iterator[Unresolved]:
    compiled, hosts = searcher.compiled, searcher.compiled.hosts
    serviced = {hosts[host].name for host in night.serviced}
    for name in sorted(searcher.context.to_service - serviced):
        host = compiled.host_numbers[name]
        blocks = [b for b in night.walk.rooms[host].blocks if not (campaign.stays[b] or compiled.problem.movable[b])]
        obstacle = night.obstacles.get(host, Obstacle(None))
        blocks = blocks or ([] if obstacle.block is None else [obstacle.block])
        servers = [server for block in blocks for server in compiled.blocks[block]]
        cause, why = _cause(searcher, name, servers, obstacle)
        yield Unresolved(
            code="maintenance",
            cause=cause,
            reason=f"{name} cannot be emptied. {why}",
            host=name,
            server_id=servers[0].id if servers else None,
            server_name=servers[0].name if servers else None,
        )


def _cause(searcher: Searcher, host: str, servers: list[Server], obstacle: Obstacle) -> tuple[str, str]:
    pinned = searcher.context.shared(pinned_servers)
    if not searcher.context.hosts[host].up:
        return "source_down", "It is down. Bring it up, or evacuate it."
    if held := [(server, pinned[server.id]) for server in servers if server.id in pinned]:
        stay = abridge((f"{server.name} stays: {why.reason}" for server, why in held), 3, "; ")
        remedies = (_remedy(server, why.code) for server, why in held)
        return "cannot_move", f"{stay}. {' '.join(dict.fromkeys(remedies))}"
    if not servers:
        return "failover", "The others could then not absorb a failure. Add hosts, or plan without failover."
    if obstacle.is_over_budget:
        return "max_moves", "The limits on moves are used up. Raise them, or go on in another night."
    names = abridge(server.name for server in servers)
    if not searcher.compiled.problem.movable[searcher.compiled.grouping.block_of[servers[0].id]]:
        upgrade = "If other hosts come back with a newer hypervisor, plan again then."
        return "no_target", f"No other host may take {names}. {upgrade} {_STOP}"
    if obstacle.had_room:
        rules = "a server group, a rule or its NUMA nodes"
        return "no_safe_move", f"Each host with room for {names} is closed to it by {rules}. Add a host. {_STOP}"
    return (
        "no_safe_move",
        f"No host was found with room for {names}. Add a host that may take it, or make room with make_space.",
    )


def _remedy(server: Server, code: str) -> str:
    if server.status == "SHUTOFF":
        return _IF_STOPPED
    remedy = remedy_for(server.status, code)
    return _STOP if remedy == BY_HAND or code in ("affinity_group", "hint_anchor") else remedy
