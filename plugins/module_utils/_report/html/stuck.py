"""What is unsafe, stays broken, cannot move or was not checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.errors import abridge
from ..._model.plan import Plan, Unresolved
from ..._model.result import FailedCheck
from ..formatting import page_counted, page_tally
from ..review import Review
from .tables import Badge, Row, Table

_WITH_EXAMPLES = 200  # past these, examples would make up most of the page's size
_MOST_VIOLATIONS = 5_000  # they grow with the square of a host's servers


def problem_table(title: str, problems: Sequence[FailedCheck]) -> Table:
    rows = [Row((Badge("bad", each.code), each.reason), each.server_id) for each in problems]
    return Table(title, {"Code": "code", "Why": "prose"}, rows)


def stuck_tables(review: Review) -> Iterator[Table]:
    plan = review.plan
    yield problem_table("Failed checks of the plan", review.problems)
    yield Table("Warnings", {"Warning": "prose"}, [Row((each,)) for each in review.warnings])
    if review.result or review.problems or not (plan and plan.unresolved):
        yield _violations(review)
    if plan:
        yield from _of_plan(plan)
    rows = [
        Row((each.code, abridge(each.hosts, 20), f"{each.servers:,}", each.reason)) for each in review.snapshot.left_out
    ]
    yield Table("Hosts left out", {"Code": "code", "Hosts": "prose", "Servers": "num", "Why": "prose"}, rows)


def _violations(review: Review) -> Table:
    found = review.after.violations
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


def _of_plan(plan: Plan) -> Iterator[Table]:
    rows = [
        Row(
            (Badge("warn", each.code), each.cause or "", each.host or "", _why(each, place < _WITH_EXAMPLES)),
            each.server_id,
        )
        for place, each in enumerate(plan.unresolved)
    ]
    yield Table("Unresolved", {"Code": "code", "Cause": "code", "Host": "name", "Why": "prose"}, rows)
    if idle := plan.why_empty:
        held = page_tally((f"by {code}", count) for code, count in idle.blocked_by.items())
        columns = {"Code": "code", "Servers held back": "prose", "Why": "prose"}
        yield Table("Why there are no moves", columns, [Row((idle.code, held or "none", idle.reason))])
    rows = [Row((each.server_name, each.code, each.reason), each.server_id) for each in plan.left_in_place]
    yield Table("Left in place", {"Server": "name", "Code": "code", "Why": "prose"}, rows)
    rows = [Row((each.code, each.reason)) for each in plan.unchecked]
    yield Table("Not checked", {"Code": "code", "Why": "prose"}, rows, "Nova may check these; the plan could not.")


def _why(entry: Unresolved, with_examples: bool) -> str:
    refusals = [
        f"{each.filter} refuses {page_counted(each.hosts, 'host')}" + f": {each.example}" * with_examples
        for each in entry.refusals
        if each.example not in entry.reason
    ]
    return " · ".join([entry.reason, *entry.rules, *refusals])
