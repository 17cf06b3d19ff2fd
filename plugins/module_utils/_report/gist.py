"""What a plan or a run comes to, in an operator's terms, for every report to lead with."""

from __future__ import annotations

from .._model.plan import Figures, Plan
from .night import about, slots


def fullest_host(before: Figures | None, after: Figures | None) -> str | None:
    """Such as "fullest host 61% to 44% for vCPUs, 50% to 41% for memory". None for older figures."""
    if not (before and after):
        return None
    shares = [
        (old, new, name)
        for name, old, new in (
            ("vCPUs", before.fullest_vcpus, after.fullest_vcpus),
            ("memory", before.fullest_memory, after.fullest_memory),
        )
        if old is not None and new is not None and (old or new)
    ]
    parts = (f"{old:.0%} to {new:.0%} for {name}" for old, new, name in sorted(shares, reverse=True))
    return f"fullest host {', '.join(parts)}" if shares else None


def expected_duration(plan: Plan) -> str | None:
    """Such as "about 12 min". With waves, it includes the operator's tasks."""
    seconds = slots(plan)[-1].ends if plan.waves and plan.expected_seconds is not None else plan.expected_seconds
    return f"about {about(seconds)}" if seconds else None
