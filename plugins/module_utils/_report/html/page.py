"""A snapshot, its plan and its result as one page that needs no network."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..formatting import moment, page_counted
from ..review import Review
from ..subject import Subject
from ..verdict import verdict_of
from .effect import charts, cost_table
from .figures import tiles
from .hosts import HostData, projects
from .legend import legend
from .moves import move_tables
from .run import comparison, run_tables
from .stuck import stuck_tables
from .tables import Table
from .templates import filled_in, visible
from .timeline import timeline
from .waves import night


def render(subject: Subject, files: Mapping[str, str]) -> str:
    review, plan, result = Review(subject), subject.plan, subject.result
    keys = legend(review.context)
    return filled_in(
        "page.html.j2",
        files,
        ("page.js", "hosts.js"),
        data=_as_script_data(HostData(review, keys).data()),
        about=list(_about(review)),
        verdict=verdict_of(review),
        tiles=list(tiles(review)),
        legend=keys,
        projects=projects(review.snapshot),
        after="After the run" if result else "After the plan" if plan else None,
        measured=review.context.use.cpu_is_measured,
        charts=list(charts(review)),
        costs=cost_table(plan) if plan and plan.costs else None,
        night=night(review, plan) if plan and plan.waves else None,
        timeline=timeline(result) if result else None,
        comparison=comparison(review, result) if result else None,
        run=_filled(run_tables(review, result)) if result else [],
        moves=_filled(move_tables(review)),
        stuck=_filled(stuck_tables(review)),
    )


def _about(review: Review) -> Iterator[str]:
    snapshot, plan = review.snapshot, review.plan
    if cloud := snapshot.cloud:
        yield " ".join(filter(None, (cloud.name, cloud.region))) or cloud.id
    yield f"{page_counted(len(snapshot.hosts), 'host')}, {page_counted(len(snapshot.servers), 'server')}"
    if plan and plan.policy:
        yield f"goal: {plan.policy.goal}"
    if snapshot.taken_at:
        yield f"snapshot of {moment(snapshot.taken_at)}"


def _filled(tables: Iterable[Table]) -> list[Table]:
    return [table.without_empty_columns() for table in tables if table.rows]


def _as_script_data(data: dict[str, Any]) -> str:
    """Without a `<`, nothing can end the element that holds it."""
    return json.dumps(visible(data), separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
