"""A plan in a few figures, for whoever approves it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..._model.plan import Plan
from ..._model.reading.records import to_data
from ..night import night_sentences

_MAX_HOSTS = 20


def plan_digest(plan: Plan) -> dict[str, Any]:
    """It holds no text from tenants: AWX hands artifacts to later jobs as variables, which can be templated."""
    moves = plan.moves
    return {
        "moves": len(moves),
        "memory_gib": round(sum(move.memory_mb or 0 for move in moves) / 1024, 1),
        "expected_seconds": plan.expected_seconds,
        "cold_moves": sum(move.kind == "cold" for move in moves),
        "one_way_moves": sum(move.one_way for move in moves),
        "reasons": dict(Counter(move.code for move in moves if move.code)),
        "hosts_touched": len({host for move in moves for host in (move.source, move.target)}),
        "hosts_emptied": len(plan.emptied_hosts),
        "hosts_to_drain": list(plan.policy.drain[:_MAX_HOSTS]) if plan.policy else [],
        **({"waves": night_sentences(plan)} if plan.waves else {}),
        "zones": list(plan.policy.scope.zones or ()) if plan.policy else [],
        "unresolved": dict(Counter(each.code for each in plan.unresolved)),
        "why_empty": plan.why_empty.code if plan.why_empty else None,
        "warnings": len(plan.warnings),
        **{key: to_data(getattr(plan, key)) for key in ("cloud", "created_at", "before", "after")},
    }
