"""Which moves need which, and which belong together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ..._checking.replay import Replay
from ..._checking.violations import partner_sets
from ..._model.plan import Move
from ..._policy.numa.guests import has_topology
from ..._policy.spreads import spread_limits


def bundles_of(cloud: Replay, moves: Mapping[int, Move]) -> dict[int, tuple[int, ...]]:
    """For each step, those that must all be made once one is: the moves of one server, or of always_with partners."""
    steps_of: dict[str, list[int]] = defaultdict(list)
    for step, move in moves.items():
        steps_of[move.server_id].append(step)
    bundles = {step: tuple(steps) for steps in steps_of.values() for step in steps}
    for left, right, _ in partner_sets(cloud):
        steps = {each for server in (*left, *right) for step in steps_of.get(server.id, ()) for each in bundles[step]}
        bundles |= dict.fromkeys(steps, tuple(sorted(steps)))
    return bundles


class Dependencies:
    """A move needs the departures without which it would not fit its target, were every earlier arrival there.

    So it can overtake any move that it does not need, and take no room from it.
    """

    def __init__(self, cloud: Replay, moves: Mapping[int, Move]) -> None:
        """`moves` are safe in order on `cloud`, and are made on it."""
        self.needs: dict[int, set[int]] = {}
        self.needed_by: dict[int, set[int]] = {step: set() for step in moves}
        self.follows = _order_on_nodes(cloud, moves)
        latest: dict[str, int] = {}
        left: dict[str, dict[str, int]] = defaultdict(dict)  # by host: who has left, and at which step
        hinting: dict[str, set[int]] = defaultdict(set)  # a hint binds one way only, so its server is never overtaken
        crossings = _Crossings(cloud)
        for step, move in sorted(moves.items()):
            left[move.target].pop(move.server_id, None)
            self.needs[step] = _in_the_way(cloud, move, left[move.target]) | hinting[move.target]
            self.needs[step] |= crossings.needed_by(step, move)
            if move.server_id in latest:
                self.needs[step].add(latest[move.server_id])
            for need in self.needs[step]:
                self.needed_by[need].add(step)
            if cloud.context.servers[move.server_id].scheduler_hints:
                hinting[move.target].add(step)
            cloud.apply(move)
            latest[move.server_id] = left[move.source][move.server_id] = step


def _order_on_nodes(cloud: Replay, moves: Mapping[int, Move]) -> dict[int, set[int]]:
    """For each step, those that must have ended before it starts, however they end.

    Nova picks a guest's NUMA nodes by what is free when it arrives. So at one host, only departures may overlap.
    """
    follows, arrivals, departures = {}, defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for step, move in sorted(moves.items()):
        follows[step] = set[int]()
        if has_topology(cloud.context, cloud.context.servers[move.server_id]):
            if move.source in cloud.numa_shares:
                follows[step] |= arrivals[move.source]
                departures[move.source].add(step)
            if move.target in cloud.numa_shares:
                follows[step] |= arrivals[move.target] | departures[move.target]
                arrivals[move.target].add(step)
    return follows


class _Crossings:
    """The steps by which the members of spread groups have entered and left each domain."""

    def __init__(self, cloud: Replay) -> None:
        self._cloud, self._steps = cloud, defaultdict[tuple[int, str, int], list[int]](list)

    def needed_by(self, step: int, move: Move) -> set[int]:
        """The steps the other way, without which this one would take a domain past its limit. Notes the step."""
        cloud, context, needed = self._cloud, self._cloud.context, set[int]()
        for place in context.rulebook.hard_spreads_of.get(move.server_id, ()):
            group = context.rulebook.spreads[place]
            source, target = map(group.domain_of.get, (move.source, move.target))
            for domain, gain in ((source, -1), (target, 1)) if source != target else ():
                if domain:
                    least, most = context.shared(spread_limits)[place][domain]
                    count = cloud.in_domain(place, domain) + gain
                    slack, opposite = most - count if gain > 0 else count - least, self._steps[place, domain, -gain]
                    slack = 0 if max(group.members.values()) > 1 else slack  # one step may count for several
                    needed.update(opposite[slack:] if gain > 0 or least else ())
                    self._steps[place, domain, gain].append(step)
        return needed


def _in_the_way(cloud: Replay, move: Move, departures: Mapping[str, int]) -> set[int]:
    server, needed, stayers = cloud.context.servers[move.server_id], set(), []
    for server_id, step in reversed(list(departures.items())):
        other = cloud.context.servers[server_id]
        cloud.charge(other, move.target, own_only=True)
        if any(cloud.shortages(server, move.target)) or any(cloud.clashes(server, move.target)):
            cloud.release(other, move.target, own_only=True)
            needed.add(step)
        else:
            stayers.append(other)
    for other in stayers:
        cloud.release(other, move.target, own_only=True)
    return needed


def closure(steps: Iterable[int], within: Collection[int], *links: Mapping[int, Iterable[int]]) -> set[int]:
    """The steps, and all in `within` that the links lead to from them."""
    found, queue = set(), list(steps)
    while queue:
        if (step := queue.pop()) not in found:
            found.add(step)
            queue += (other for each in links for other in each.get(step, ()) if other in within)
    return found
