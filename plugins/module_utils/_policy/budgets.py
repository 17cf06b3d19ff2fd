"""The limits on how much one plan may move."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._model.policy import Policy
from .._model.snapshot import Server
from .context import Context
from .scope import project_ids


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


def project_limits(context: Context) -> dict[str | None, int]:
    """The most moves for each project that has a limit. Servers with no project count as one."""
    policy, usual = context.policy, context.policy.max_moves_per_project
    limits = {} if usual is None else {server.project_id: usual for server in context.snapshot.servers}
    for entry, limit in policy.project_max_moves.items():
        limits |= dict.fromkeys(project_ids(context.snapshot, entry, "project_max_moves"), limit)
    return limits
