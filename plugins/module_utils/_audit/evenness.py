"""Findings on uneven pools, with what a quick plan gains."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._checking.replay import Replay
from .._model.audit import Finding
from .._model.errors import counted
from .._model.plan import HostLoad
from .._model.snapshot import Host
from .._planning.planner import plan_in
from .._policy.pools import pools_of
from .._search.model.effort import Effort, Timer
from .commands import Commands

DEFAULT_TOLERANCE = 20  # points of a host's used share
_WARNING_FROM = 0.9  # the share of the fullest host
_WORDS = {"memory_mb": "Memory", "vcpus": "vCPU"}


def uneven_pools(cloud: Replay, timer: Timer, commands: Commands) -> Iterator[Finding]:
    context, members = cloud.context, defaultdict[int, list[Host]](list)
    for host, pool in context.shared(pools_of).items():
        members[pool].append(context.hosts[host])
    loads, tolerance = {host: cloud.load(host) for host in context.hosts}, context.policy.tolerance or DEFAULT_TOLERANCE
    uneven = []
    for hosts in members.values():
        # Of the resources that are uneven, the one that is nearest to running out.
        shares = {resource: _shares(hosts, loads, resource) for resource in _WORDS}
        wide = [each for each, found in shares.items() if found and 100 * (found[-1][0] - found[0][0]) > tolerance]
        if wide:
            uneven.append((hosts, resource := max(wide, key=lambda each: shares[each][-1]), shares[resource]))
    if not uneven:
        return
    if context.policy.failover:  # too slow for an estimate
        context = replace(context, policy=replace(context.policy, failover=False))
    plan = plan_in(context, 1, Effort(0, timer=timer))
    after, moves_to = loads | {each.name: each.after for each in plan.hosts}, Counter(m.target for m in plan.moves)
    for hosts, resource, ((least, emptiest), *_, (most, fullest)) in uneven:
        moves, later = sum(moves_to[host.name] for host in hosts), _shares(hosts, after, resource)
        gain = f"A quick plan of {counted(moves, 'move')} makes that {later[0][0]:.0%} to {later[-1][0]:.0%}."
        yield Finding(
            code="uneven",
            severity="warning" if moves and most >= _WARNING_FROM else "note",
            reason=f"{_WORDS[resource]} use is from {least:.0%} ({emptiest}) to {most:.0%} ({fullest}) in a pool of "
            f"{len(hosts)} hosts. {gain if moves else 'A quick plan has no move for it.'}",
            remedy="Make a plan with your policy, and apply it. A full search may gain more.",
            command=commands.plan(),
            hosts=tuple(host.name for host in hosts),
        )


def _shares(hosts: list[Host], loads: Mapping[str, HostLoad], resource: str) -> list[tuple[float, str]]:
    """The emptiest first."""
    sizes = {host.name: host.vcpu_capacity if resource == "vcpus" else host.memory_capacity_mb for host in hosts}
    return sorted((getattr(loads[name], resource) / size, name) for name, size in sizes.items() if size)
