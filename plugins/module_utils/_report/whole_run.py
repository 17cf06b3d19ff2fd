"""The rounds or waves of a run, each with its own plan and result, as one subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._model.errors import InputError
from .._model.plan import Move, Plan
from .._model.result import FailedCheck, MoveResult, Result, Status, given_up
from .subject import Subject, difference


def with_rounds(first: Subject, later: Sequence[tuple[Plan, Result]]) -> Subject:
    """A move that a round did not try is left out, since the next round planned anew.

    A plan without a result, such as that of a whole campaign, gives only the policy and what it left unresolved.
    """
    if first.plan is None:
        raise InputError("later_rounds: the first round's plan is missing. Give plan or plan_file too.")
    for number, (plan, result) in enumerate(later, 1):
        if why := difference(plan, result):
            raise InputError(f"later_rounds: the result of entry {number} does not belong to its plan: {why}.")
    rounds = [(first.plan, first.result), *later] if first.result else list(later)
    (last_plan, last), start = rounds[-1], rounds[0][1]
    pairs: list[tuple[Move, MoveResult]] = [
        (replace(move, after=None), made)
        for plan, result in rounds
        for move, made in zip(plan.moves, result.moves, strict=True)
        if result is last or made.outcome in ("completed", "failed", "unknown")
    ]
    warnings = [
        f"Round {number} of {len(rounds)} could not make all of its moves, so the rest was planned again."
        for number, (_, result) in enumerate(rounds[:-1], 1)
        if result.status != "complete"
    ]
    whole = replace(
        last,
        status="failed" if given_up(made for _, made in pairs) else last.status,
        started_at=start.started_at,
        before=start.before or first.check.before,
        moves=tuple(made for _, made in pairs),
        problems=tuple(replace(each, step=None) for each in last.problems),
        warnings=(*warnings, *(each for _, result in rounds for each in result.warnings)),
    )
    latest = last_plan if first.result else first.plan
    plan = replace(first.plan, moves=tuple(move for move, _ in pairs), waves=(), costs=(), search=None, hosts=())
    plan = replace(plan, after=last_plan.after, unresolved=latest.unresolved, left_in_place=latest.left_in_place)
    return replace(first, plan=replace(plan, expected_seconds=None), result=whole)


def with_ending(subject: Subject, status: Status, reason: str) -> Subject:
    """What the moves do not show, such as a task of the operator's that failed. It never makes a run look better."""
    if (result := subject.result) is None:
        raise InputError("ending: there is no run to end. Give result or result_file too.")
    if status == "failed":
        problem = FailedCheck(code="run_failed", reason=reason.rstrip("."))
        return replace(subject, result=replace(result, status=status, problems=(*result.problems, problem)))
    worst: Status = "failed" if result.status == "failed" else "partial"
    return replace(subject, result=replace(result, status=worst, warnings=(reason, *result.warnings)))
