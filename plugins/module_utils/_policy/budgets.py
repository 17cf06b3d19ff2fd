"""The limits on how much one plan may move."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._model.policy import Policy
from .._model.snapshot import Server


class Budget(NamedTuple):
    key: str  # in the policy, and the code by which plans name it
    limit: int
    unit: str
    of_server: Callable[[Server], int]


def budgets_of(policy: Policy) -> list[Budget]:
    budgets = []
    if policy.max_moves is not None:
        budgets.append(Budget("max_moves", policy.max_moves, "moves", lambda server: 1))
    if policy.max_moved_gib is not None:
        budgets.append(Budget("max_moved_gib", int(policy.max_moved_gib * 1024), "MB", lambda s: s.memory_mb))
    return budgets
