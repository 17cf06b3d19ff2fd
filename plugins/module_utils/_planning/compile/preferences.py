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
from ..._search.model.problem import LAST_RESORT, VIOLATION, Floats, Problem
from .blocks import Blocks, numbered
from .tallies import allowances_of, spreads_of
from .targets import Targets

# No plan ends with a block where it may only wait, whatever else that would fix.
_ONLY_WAITING = 1024 * VIOLATION


def with_preferences(
    problem: Problem, context: Context, hosts: Sequence[Host], blocks: Blocks, targets: Targets
) -> Problem:
    return replace(
        problem,
        sites=_Sites(context, hosts).of(blocks.members, targets),
        pairing=_pair_preferences(context, blocks.block_of, problem.blocks),
        spreads=spreads_of(context, hosts, blocks),
        allowances=allowances_of(context, blocks),
    )


class _Sites:
    """A block's row is the sum of terms, each computed once."""

    def __init__(self, context: Context, hosts: Sequence[Host]) -> None:
        self._context, self._hosts, self._costs = context, hosts, costs_of(context, HostCost)
        self._terms: dict[Hashable, Floats] = {}

    def of(self, blocks: Sequence[list[Server]], targets: Targets) -> Sites | None:
        if not (self._costs or self._context.rulebook.hard_host_rules_of or targets.last_resorts):
            return None
        keys = [[key for server in block for key in self._keys(server)] for block in blocks]
        for burden, table in (LAST_RESORT, targets.last_resorts), (_ONLY_WAITING, targets.waiting_hosts):
            for block, hosts in table.items():
                keys[block].append(key := (True, burden, hosts))
                self._terms[key] = targets.mask(hosts).astype(np.float64) * burden
        rows = list(dict.fromkeys(map(tuple, keys)))
        cost, hard = tables = np.zeros((2, len(rows), len(self._hosts)))
        for number, row in enumerate(rows):
            for each in row:
                tables[int(bool(each[0])), number] += self._terms[each]
        cheapest = cost.min(axis=1, keepdims=True, initial=np.inf)
        return Sites(numbered(map(tuple, keys)), hard.astype(np.int64), cost - cheapest)

    def _keys(self, server: Server) -> Iterator[tuple[Hashable, ...]]:
        """Each starts with whether its term is hard."""
        rulebook = self._context.rulebook
        for place in rulebook.hard_host_rules_of.get(server.id, ()):
            if (True, place) not in self._terms:
                shunned = rulebook.host_rules[place].shunned
                self._terms[True, place] = np.array([float(VIOLATION) * (host.name in shunned) for host in self._hosts])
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
