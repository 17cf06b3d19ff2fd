"""What is unsafe, stays broken, cannot move or was not checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.errors import abridge
from ..._model.plan import Plan
from ..._model.result import FailedCheck
from ..formatting import page_tally
from ..review import Review
from .tables import Badge, Row, Table

_MOST_VIOLATIONS = 5_000  # they grow with the square of a host's servers
_WHO_COLUMNS = {"Server": "name", "Project": "name", "Host": "name"}
_STUCK_COLUMNS = {**_WHO_COLUMNS, "Nearest host": "name", "Why": "prose", "Remedy": "prose"}


def problem_table(title: str, problems: Sequence[FailedCheck]) -> Table:
    rows = [Row((Badge("bad", each.code), each.reason), each.server_id) for each in problems]
    return Table(title, {"Code": "code", "Why": "prose"}, rows)


def stuck_tables(review: Review) -> Iterator[Table]:
    plan = review.plan
    yield problem_table("Failed checks of the plan", review.problems)
    yield _not_drained(review)
    yield Table("Warnings", {"Warning": "prose"}, [Row((each,)) for each in review.warnings])
    if review.result or review.problems or not (plan and plan.unresolved):
        yield _violations(review)
    if plan:
        yield from _of_plan(review, plan)
    rows = [
        Row((each.code, abridge(each.hosts, 20), f"{each.servers:,}", each.reason)) for each in review.snapshot.left_out
    ]
    yield Table("Hosts left out", {"Code": "code", "Hosts": "prose", "Servers": "num", "Why": "prose"}, rows)


def _violations(review: Review) -> Table:
    found = [each for each in review.after.violations if each.kind != "drain"]
    rows = [
        Row((Badge("warn", each.kind), each.host, each.reason), next(iter(each.server_ids), None))
        for each in found[:_MOST_VIOLATIONS]
    ]
    note = (
        f"These are the first {len(rows):,} of {len(found):,}. The section Hosts marks them all."
        if len(found) > len(rows)
        else ""
    )
    title = "Broken afterwards" if review.plan or review.result else "Broken rules"
    return Table(title, {"Kind": "code", "Host": "name", "What": "prose"}, rows, note)


def _not_drained(review: Review) -> Table:
    nearest = {each.server_id: each.nearest_host for each in review.plan.unresolved} if review.plan else {}
    rows = [
        Row((*_who(review, server.id), host, nearest.get(server.id) or "", stay.reason, stay.remedy), server.id)
        for host, server, stay in review.not_drained
    ]
    return Table("Servers that keep a host from being empty", _STUCK_COLUMNS, rows)


def _who(review: Review, server_id: str | None) -> tuple[str, str]:
    server = review.context.servers.get(server_id or "")
    return (server.name or server.id, review.snapshot.project_of(server)) if server else ("", "")


def _of_plan(review: Review, plan: Plan) -> Iterator[Table]:
    rows = [
        Row(
            (
                Badge("warn", each.code),
                *_who(review, each.server_id),
                each.host or "",
                each.nearest_host or "",
                each.reason.removesuffix(each.remedy or ""),
                each.remedy or "",
            ),
            each.server_id,
        )
        for each in plan.unresolved
        if not (each.code == "drain" and each.host in review.context.drained)
    ]
    yield Table("Unresolved", {"Code": "code", **_STUCK_COLUMNS}, rows)
    if idle := plan.why_empty:
        held = page_tally((f"by {code}", count) for code, count in idle.blocked_by.items())
        columns = {"Code": "code", "Servers held back": "prose", "Why": "prose"}
        yield Table("Why there are no moves", columns, [Row((idle.code, held or "none", idle.reason))])
    rows = [
        Row((*_who(review, server.id), server.host, each.code, each.reason), server.id)
        for each in plan.left_in_place
        if (server := review.context.servers.get(each.server_id))
    ]
    yield Table("Left in place", {**_WHO_COLUMNS, "Code": "code", "Why": "prose"}, rows)
    rows = [Row((each.code, each.reason)) for each in plan.unchecked]
    yield Table("Not checked", {"Code": "code", "Why": "prose"}, rows, "Nova may check these; the plan could not.")
