"""What pools mean for a search that follows the costs."""

from __future__ import annotations

import numpy as np

from ..._policy.costs.definition import BalanceCost
from ..._policy.costs.weighting import costs_of
from ..._policy.filters.numa import huge_page_hosts
from ..._policy.pools import pools_of
from ..._search.model.bounds import least_deviation
from ..._search.model.problem import Problem
from ..compile.compiler import Compiled
from ..compile.costs import balances

_ROUNDING = 1e-3


def within_pools(compiled: Compiled, problem: Problem) -> Problem:
    """A server leaves its pool only for a rule or a preference. Any other such move would go to a fuller host."""
    context = compiled.grouping.context
    pools = context.shared(pools_of)
    # Each host that is in no pool has a number of its own.
    pool = np.array([pools.get(host.name, -1 - number) for number, host in enumerate(compiled.hosts)])
    takes = np.array([context.takes_servers(host) for host in compiled.hosts], dtype=bool)
    kept = problem.movable & takes[problem.home] & ~compiled.troubled
    if problem.sites:
        kept &= problem.sites.cost.max(axis=1)[problem.sites.row] == 0
    for memberships in (problem.pairing and problem.pairing.links), (problem.spreads and problem.spreads.shares):
        kept &= ~np.array(list(map(bool, memberships))) if memberships else True
    for each in np.unique(pool[problem.home[kept]]).tolist():
        leaves = np.asarray(problem.allowed[:, pool != each].any(axis=1))[problem.kind]
        problem = problem.narrowed(kept & leaves & (pool[problem.home] == each), pool == each)
    return problem


def has_uneven_zone(compiled: Compiled) -> bool:
    """Whether the hosts of a zone could be more even, if every server could go to each of them.

    Hosts with huge pages are kept apart on purpose, so they count as a zone of their own.
    """
    problem, context = compiled.problem, compiled.grouping.context
    special = context.shared(huge_page_hosts)
    zones = {host.name: (host.zone, host.name in special) for host in compiled.hosts if context.takes_servers(host)}
    return any(
        each.cost_at(each.levels(problem.home)) / each.factor
        > least_deviation(problem, each, np.ones(problem.blocks, dtype=bool)) + _ROUNDING
        for each in balances(compiled.grouping, costs_of(context, BalanceCost), zones)
    )
