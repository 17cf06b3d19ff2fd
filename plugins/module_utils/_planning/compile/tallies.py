"""The search's view of spread rules, and of the limits on each project's moves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ..._model.snapshot import Host
from ..._policy.budgets import project_limits
from ..._policy.context import Context
from ..._policy.spreads import spread_limits
from ..._search.model.problem import Ints
from ..._search.model.tallies import UNLIMITED, Allowances, Spreads
from .blocks import Blocks, numbered


def spreads_of(context: Context, hosts: Sequence[Host], blocks: Blocks) -> Spreads | None:
    if not (groups := context.rulebook.spreads):
        return None
    distinct = {id(group.domain_of): group.domain_of for group in groups}  # the groups of one rule share theirs
    layouts = {key: [None, *(domain_of.get(host.name) for host in hosts)] for key, domain_of in distinct.items()}
    shares: dict[int, Counter[int]] = defaultdict(Counter)
    cells, known = [], dict[int, Ints]()  # many groups share their limits too
    for number, (group, limits) in enumerate(zip(groups, context.shared(spread_limits), strict=True)):
        for member, count in group.members.items():
            shares[blocks.block_of[member]][number] += count
        if id(limits) not in known:
            names = dict.fromkeys(layouts[id(group.domain_of)])
            known[id(limits)] = np.array([limits[name] if name else (-UNLIMITED, UNLIMITED) for name in names])
        cells.append(known[id(limits)])
    least, most = np.vstack(cells).T.copy()
    return Spreads(
        shares=[shares.get(block, {}) for block in range(len(blocks.members))],
        domain=np.array([numbered(each)[1:] for each in layouts.values()]),
        layout=numbered(id(group.domain_of) for group in groups),
        first_cell=np.cumsum([0, *map(len, cells[:-1])]),
        weight=np.array([group.rule.weight or 0.0 for group in groups]),
        least=least,
        most=most,
        guarded=np.array([bool(group.workloads and group.rule.weight) for group in groups]),
    )


def allowances_of(context: Context, blocks: Blocks) -> Allowances | None:
    if not (limits := project_limits(context)):
        return None
    numbers = {project: number for number, project in enumerate(sorted(limits, key=lambda each: each or ""))}
    shares = [Counter(numbers[s.project_id] for s in block if s.project_id in numbers) for block in blocks.members]
    return Allowances(shares, np.array([limits[project] for project in numbers], dtype=np.int64))
