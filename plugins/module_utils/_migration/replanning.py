"""Planning again after a move has failed: whether that is safe, and what is left of the policy's limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .._model.policy import Policy
from .._model.result import MoveResult, Result
from .._model.snapshot import Snapshot
from .._policy.budgets import project_limits
from .._policy.context import Context
from .._policy.scope import project_ids
from .scheduling.gate import halt_after
from .settings.limits import Limits


def can_replan(result: Result) -> bool:
    outcomes = {move.outcome for move in result.moves}
    return (
        "failed" in outcomes
        and "unknown" not in outcomes
        and not halt_after(dict(enumerate(result.moves, 1)), Limits(max_failures=len(result.moves)))
        and all(problem.code in ("drain_unfinished", "move_unfinished") for problem in result.problems)
        and result.stopped_by in (None, "failure")
    )


def policy_after(earlier: Sequence[MoveResult], policy: Policy, snapshot: Snapshot, retries: int = 0) -> Policy:
    """`earlier` holds the moves of all earlier rounds. Those that were tried count against every limit.

    A server gets `retries` other targets, and then stays.
    """
    tried = [move for move in earlier if move.outcome in ("completed", "failed", "unknown")]
    failed = [move for move in tried if move.outcome != "completed"]
    failures, targets = Counter(move.server_id for move in failed), dict(policy.failed_targets)
    must_stay = (move.server_id for move in failed if move.outcome == "unknown" or failures[move.server_id] > retries)
    for move in failed:
        targets[move.target] = tuple(dict.fromkeys((*targets.get(move.target, ()), move.server_id)))
    gib = sum(move.memory_mb or 0 for move in tried) / 1024
    return replace(
        policy,
        exclude=replace(policy.exclude, ids=tuple(dict.fromkeys((*policy.exclude.ids, *must_stay)))),
        failed_targets=targets,
        min_hours_between_runs=0.0,
        max_moves=None if policy.max_moves is None else max(0, policy.max_moves - len(tried)),
        max_moved_gib=None if policy.max_moved_gib is None else max(0.0, policy.max_moved_gib - gib),
        project_max_moves=_left_for_projects(tried, policy, snapshot),
    )


def _left_for_projects(tried: Sequence[MoveResult], policy: Policy, snapshot: Snapshot) -> dict[str, int]:
    """All by id, or an entry with a project's name could override the lowered one."""
    limits, spent = project_limits(Context(snapshot, policy)), Counter(move.project_id for move in tried)
    listed = {each for entry in policy.project_max_moves for each in project_ids(snapshot, entry, "project_max_moves")}
    return {
        project: max(0, limit - spent[project])
        for project, limit in limits.items()
        if project and (project in listed or project in spent)
    }
