"""Adds to a problem the operator's rules on hosts and domains, and every soft preference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..._model.snapshot import Host, Server
from ..._policy.context import Context
from ..._policy.costs.definition import HostCost, PairCost
from ..._policy.costs.weighting import costs_of
from ..._search.model.preferences import PairPreferences, Sides, Sites
from ..._search.model.problem import NO_PARKING, Floats, Problem
from .allotments import Allotment, allotments
from .blocks import numbered
from .targets import Targets


def with_preferences(
    problem: Problem, context: Context, hosts: Sequence[Host], blocks: Sequence[list[Server]], targets: Targets
) -> Problem:
    block_of = {server.id: number for number, block in enumerate(blocks) for server in block}
    dealt: list[Allotment] = []
    if context.rulebook.spreads:
        troubled = np.array([any(server.id in targets.troubled for server in block) for block in blocks], dtype=bool)
        dealt = list(allotments(problem, hosts, context.rulebook.spreads, block_of, troubled))
        problem = _kept_to(problem, [allotment for allotment in dealt if allotment.weight is None])
    sites = _Sites(context, hosts).of(blocks, dealt)
    return replace(problem, sites=sites, pairing=_pair_preferences(context, block_of, len(blocks)))


def _kept_to(problem: Problem, dealt: Sequence[Allotment]) -> Problem:
    rows, kind, source_class = list(problem.allowed), problem.kind.copy(), problem.home_class.copy()
    for allotment in dealt:
        rows.append(rows[kind[allotment.block]] & (allotment.hosts | allotment.home_domain))
        kind[allotment.block] = len(rows) - 1
        if allotment.crowded:
            source_class[allotment.block] = NO_PARKING
    used = {rows[each].tobytes(): rows[each] for each in dict.fromkeys(kind.tolist())}
    allowed = np.array(list(used.values()), dtype=bool).reshape(len(used), problem.hosts)
    return replace(
        problem, kind=numbered(rows[each].tobytes() for each in kind), allowed=allowed, home_class=source_class
    )


class _Sites:
    """A block's row is the sum of terms, each computed once."""

    def __init__(self, context: Context, hosts: Sequence[Host]) -> None:
        self._context, self._hosts, self._costs = context, hosts, costs_of(context, HostCost)
        self._terms: dict[Hashable, Floats] = {}

    def of(self, blocks: Sequence[list[Server]], dealt: Sequence[Allotment]) -> Sites | None:
        if not (self._costs or self._context.rulebook.hard_host_rules_of or dealt):
            return None
        keys = [[key for server in block for key in self._keys(server)] for block in blocks]
        for allotment in dealt:
            key = allotment.weight is None, "allotment", allotment.members, allotment.weight, allotment.hosts.tobytes()
            self._terms[key] = np.where(allotment.hosts, 0.0, allotment.members * (allotment.weight or 1.0))
            keys[allotment.block].append(key)
        rows = list(dict.fromkeys(map(tuple, keys)))
        cost, broken = tables = np.zeros((2, len(rows), len(self._hosts)))
        for number, row in enumerate(rows):
            for each in row:
                tables[int(bool(each[0])), number] += self._terms[each]
        cheapest = cost.min(axis=1, keepdims=True, initial=np.inf)
        return Sites(numbered(map(tuple, keys)), broken.astype(np.int32), cost - cheapest)

    def _keys(self, server: Server) -> Iterator[tuple[Hashable, ...]]:
        """Each starts with whether its term is hard."""
        rulebook = self._context.rulebook
        for place in rulebook.hard_host_rules_of.get(server.id, ()):
            if (True, place) not in self._terms:
                shunned = rulebook.host_rules[place].shunned
                self._terms[True, place] = np.array([float(host.name in shunned) for host in self._hosts])
            yield True, place
        for place, each in enumerate(self._costs):
            if (need := each.shape.need(server)) is not None:
                if (False, place, need) not in self._terms:
                    self._terms[False, place, need] = each.factor * np.array(
                        [each.shape.cost(need, h) for h in self._hosts]
                    )
                yield False, place, need


def _pair_preferences(context: Context, block_of: Mapping[str, int], blocks: int) -> PairPreferences | None:
    links: dict[int, dict[int, Sides]] = defaultdict(dict)
    weights: list[float] = []
    for cost in costs_of(context, PairCost):
        for link in cost.shape.links:
            left, right = set(link.left), set(link.right)
            both = left & right
            for server in left | right:
                own, sides = links[block_of[server]], Sides(server in left, server in right, server in both)
                own[len(weights)] = own.get(len(weights), Sides()).plus(sides)
            weights.append(cost.factor * link.amount * (-1 if cost.shape.attracts else 1))
    return PairPreferences([links[block] for block in range(blocks)], weights) if weights else None
