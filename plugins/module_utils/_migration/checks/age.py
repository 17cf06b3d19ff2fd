"""Refusing a plan that has waited too long to begin."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.plan import Plan
from ..._model.result import FailedCheck
from ..compute import Compute
from ..ledger import Ledger
from .resume import failed_attempts


def too_old(plan: Plan, max_age: int, compute: Compute, ledger: Ledger) -> Iterator[FailedCheck]:
    """`ledger` shows the moves that were made. A plan that has begun is never too old: servers may be parked."""
    if not (max_age and plan.created_at and plan.moves) or ledger.steps("completed", "failed", "unknown"):
        return
    age = (compute.now() - plan.created_at).total_seconds()
    if age > max_age and not failed_attempts(plan, ledger.moves, compute):
        reason = f"the plan is {_span(age)} old by the cloud's clock, and max_plan_age allows {_span(max_age)}"
        yield FailedCheck(code="plan_too_old", reason=reason)


def _span(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds >= 2 * 3600 else f"{seconds:.0f} s"
