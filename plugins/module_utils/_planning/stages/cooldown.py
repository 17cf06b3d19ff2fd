"""Lets servers rest after a migration, and the cloud between runs, unless a rule or a drain needs them."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

import numpy as np

from ..._model.errors import InputError
from ..._policy.context import Context, Refusal
from ..._search.model.problem import Mask, Problem
from ..._search.model.walk import Step
from ..searching import Searcher

_RESTING_PRICE = 3.0  # in moves: a repair prefers a server that is not resting


def resting_servers(context: Context) -> dict[str, Refusal]:
    snapshot, policy = context.snapshot, context.policy
    longest = max(policy.cooldown_hours, policy.min_hours_between_runs)
    if not longest:
        return {}
    if snapshot.taken_at is None or longest > (np.inf if snapshot.history_hours is None else snapshot.history_hours):
        raise InputError(
            f"policy: cooldown_hours and min_hours_between_runs need a snapshot with taken_at and {longest:g} hours "
            "of history. Gather it again, with history_hours at least that."
        )
    ages = {
        server.id: (snapshot.taken_at - server.last_migration.at) / timedelta(hours=1)
        for server in snapshot.servers
        if server.last_migration
    }
    resting = {}
    latest = min((age for each, age in ages.items() if context.servers[each].host in context.in_scope), default=np.inf)
    if max(latest, 0) < policy.min_hours_between_runs and not snapshot.waited_for_migrations:
        reason = f"the last migration was {max(latest, 0):.1f} hours ago, within min_hours_between_runs"
        resting = dict.fromkeys(context.servers, Refusal("min_gap", reason))
    for server in snapshot.servers:
        if server.last_migration and (age := max(ages[server.id], 0)) < policy.cooldown_hours:
            what = "it moved" if server.last_migration.completed else "its move failed"
            resting[server.id] = Refusal("cooldown", f"{what} {age:.1f} hours ago, within cooldown_hours")
    return resting


def at_rest(searcher: Searcher, problem: Problem, rests: Mask, *, parts: bool) -> tuple[Problem, list[Step]]:
    """The problem with resting blocks pinned, but for those that a repair moves; and the steps of that repair.

    With `parts`, it counts as a repair to part a soft group.
    """
    if not rests.any():
        return problem, []
    repair = replace(problem.only_rules().parting(parts), price=np.where(rests, _RESTING_PRICE, 1) * problem.price)
    steps = searcher.solve(repair).route.steps
    return problem.narrowed(rests & ~np.isin(np.arange(problem.blocks), [step.block for step in steps])), steps
