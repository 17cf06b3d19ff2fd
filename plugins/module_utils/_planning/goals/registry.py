"""Every goal, by its name. Ansible packs only the files that are imported, so they cannot be found at run time."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.policy import GoalName
from ..._policy.context import Context
from .consolidate import Consolidate
from .goal import Goal
from .maintenance import Maintenance
from .make_space import MakeSpace

GOALS: Mapping[GoalName, type[Goal]] = {
    "balance": Goal,
    "repair": Goal,
    "drain": Goal,
    "consolidate": Consolidate,
    "make_space": MakeSpace,
    "maintenance": Maintenance,
}


def goal_of(context: Context) -> Goal:
    return GOALS[context.policy.goal](context)
