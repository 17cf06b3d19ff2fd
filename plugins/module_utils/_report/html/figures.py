"""The headline figures under the verdict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._model.plan import LowerBounds
from ..formatting import FIGURE_LABELS, number, page_counted, page_tally
from ..gist import expected_duration
from ..review import Review


class Tile(NamedTuple):
    label: str
    before: str | None
    value: str
    note: str


def tiles(review: Review) -> Iterator[Tile]:
    plan, result = review.plan, review.result
    before = (result and result.before) or review.before.figures
    after = result.after if result else review.after.figures
    bounds = (plan and plan.lower_bounds) or LowerBounds(repair_moves=0)
    for label, key in (("Fullest host, vCPUs", "fullest_vcpus"), ("Fullest host, memory", "fullest_memory")):
        if (old := getattr(before, key)) is not None:
            value = "not known" if (new := after and getattr(after, key)) is None else f"{new:.0%}"
            yield Tile(label, f"{old:.0%}" if plan or result else None, value, "allocated")
    if plan and not result and (takes := expected_duration(plan)):
        yield Tile("Expected duration", None, takes, page_counted(len(plan.waves), "wave") if plan.waves else "")
    for key, label in FIGURE_LABELS.items():
        note = ""
        if key == "violations" and after:
            note = page_tally(after.violations_by_kind.items())
        elif key == "hosts_in_use":
            note = f"of {page_counted(len(review.context.in_scope), 'host')} in scope"
        elif (least := getattr(bounds, key, None)) is not None:
            note = f"lower bound {number(least)}"
        value = number(getattr(after, key)) if after else "not known"
        yield Tile(label, number(getattr(before, key)) if plan or result else None, value, note)
    if plan and plan.slots and not result:
        slots = plan.slots
        yield Tile("Room for new servers", number(slots.before), number(slots.after), f"of {slots.wanted:,} wanted")
