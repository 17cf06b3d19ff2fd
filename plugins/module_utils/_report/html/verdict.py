"""The first thing on the page. It is good only if nothing is failed, unfinished, unresolved or warned of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..._model.errors import abridge
from ..._model.plan import Plan
from ..._model.result import PREVIEWED, Result
from ..formatting import ONE_WAY, duration, page_counted, page_gib, page_tally
from .review import Review

Tone = Literal["good", "warn", "bad", "plain"]
_EXAMPLES = 3


class Point(NamedTuple):
    tone: Tone
    text: str
    section: str = ""  # where the rest is


class Banner(NamedTuple):
    tone: Tone
    title: str
    lead: str
    points: list[Point]


def verdict_of(review: Review) -> Banner:
    if review.result:
        return _of_run(review, review.result)
    return _of_plan(review, review.plan) if review.plan else _of_snapshot(review)


def _of_snapshot(review: Review) -> Banner:
    broken = review.before.figures.violations
    title = f"Snapshot: {page_counted(broken, 'rule violation')}" if broken else "Snapshot: no rule violation found"
    lead = "There is no plan, and so no policy: only capacity and anti-affinity groups are checked."
    points = [*_some("warn", [each.reason for each in review.before.violations], "stuck"), *_of_hosts(review)]
    return Banner("warn" if _any_worry(points) else "plain", title, lead, points)


def _of_plan(review: Review, plan: Plan) -> Banner:
    points = [*_some("bad", [each.reason for each in review.problems], "stuck"), *_left_over(review)]
    points += [*_some("warn", review.warnings, "stuck"), *_of_moves(plan), *_of_hosts(review)]
    if review.problems:
        lead = f"Replayed on this snapshot, it fails {page_counted(len(review.problems), 'check')}."
        return Banner("bad", "Do not apply: this plan is not safe", lead, points)
    tone: Tone = "warn" if _any_worry(points) else "good"
    if plan.waves:
        lead = "Every step passes the checks on this snapshot. Carry it out with the playbook maintenance."
        waves = f"{page_counted(len(plan.waves), 'wave')}, {page_counted(len(plan.moves), 'move')}"
        return Banner(tone, f"Safe to run: {waves}{_but(review, points)}", lead, points)
    if not plan.moves:
        lead = plan.why_empty.reason if plan.why_empty else "The plan does not say why."
        held = not plan.why_empty or plan.why_empty.code not in ("well_placed", "enough_space", "none_over_used")
        return Banner("plain" if tone == "good" and held else tone, f"No moves{_but(review, points)}", lead, points)
    memory = page_gib(sum(review.context.servers[move.server_id].memory_mb for move in plan.moves))
    lead = f"Every step passes the checks on this snapshot. There are {memory} GiB of memory to copy."
    return Banner(tone, f"Safe to apply: {page_counted(len(plan.moves), 'move')}{_but(review, points)}", lead, points)


def _of_run(review: Review, result: Result) -> Banner:
    outcomes = Counter(move.outcome for move in result.moves)
    failures = [
        f"move {step}, {move.server_name or move.server_id} to {move.target}, {outcome}: "
        f"{move.reason or 'no reason is given'}"
        for outcome in ("unknown", "failed")
        for step, move in enumerate(result.moves, 1)
        if move.outcome == outcome
    ]
    points = list(_some("bad", [*failures, *(each.reason for each in result.problems)], "run"))
    failed = result.status == "failed" or bool(points)
    points += [*_of_ending(result), *_left_over(review), *_some("warn", review.warnings, "stuck")]
    points += _of_hosts(review)
    done = f"{outcomes['completed']:,} of {page_counted(len(result.moves), 'move')} completed"
    tally = page_tally((outcome.replace("_", " "), count) for outcome, count in sorted(outcomes.items()))
    lead = f"Moves: {tally}." if tally else "The plan has no moves."
    if result.started_at and result.ended_at:
        lead += f" The run took {duration((result.ended_at - result.started_at).total_seconds())}."
    if any(move.code in PREVIEWED for move in result.moves):
        title = "Check mode: nothing was moved" + ", and the run would fail" * failed
        return Banner("bad" if failed else "warn", title, lead, points)
    if failed:
        return Banner("bad", f"Run failed{'' if result.ended_at else ', and unfinished'}: {done}", lead, points)
    if result.ended_at is None:
        return Banner("warn", f"Run unfinished: {done}", lead, points)
    if result.status == "partial" or outcomes["completed"] < len(result.moves):
        return Banner("warn", f"Run partial: {done}", lead, points)
    title = f"Run complete: {page_counted(len(result.moves), 'move')}{_but(review, points)}"
    return Banner("warn" if _any_worry(points) else "good", title, lead, points)


def _of_ending(result: Result) -> Iterator[Point]:
    if result.ended_at is None:
        yield Point("warn", "The run has no end time: it is still going, or it was killed.")
    elif result.moves and not result.after:
        yield Point("warn", "The cloud was not read after the run, so its figures are not known.")
    if result.stopped_by:
        yield Point("warn", f"The run stopped early ({result.stopped_by}).", "run")


def _violations_left(review: Review) -> int:
    return ((review.result and review.result.after) or review.after.figures).violations


def _left_over(review: Review) -> Iterator[Point]:
    if left := _violations_left(review):
        known = "Judging only by the outcomes of the moves, the" if review.result and not review.result.after else "The"
        yield Point("warn", f"{known} cloud is left with {page_counted(left, 'rule violation')}.", "stuck")
    if review.plan and review.plan.unresolved:
        kinds = Counter(each.code for each in review.plan.unresolved)
        yield Point("warn", f"Unresolved by the plan: {page_tally(kinds.most_common())}.", "stuck")


def _of_moves(plan: Plan) -> Iterator[Point]:
    if cold := sum(move.kind == "cold" for move in plan.moves):
        yield Point("plain", f"The plan has {page_counted(cold, 'cold move')}, for stopped servers.", "moves")
    if one_way := sum(move.one_way for move in plan.moves):
        yield Point("warn", f"The plan has {page_counted(one_way, 'one-way move')}. {ONE_WAY}", "moves")
    if plan.moves and plan.unchecked:
        yield Point(
            "plain",
            f"Nova may still refuse a move. Not checked: {abridge(each.code for each in plan.unchecked)}.",
            "stuck",
        )
    if plan.left_in_place:
        yield Point("plain", f"{page_counted(len(plan.left_in_place), 'server')} cannot move.", "stuck")


def _of_hosts(review: Review) -> Iterator[Point]:
    if down := sum(not host.up for host in review.snapshot.hosts):
        yield Point("warn", f"Down: {page_counted(down, 'host')}.", "hosts")
    if left_out := sum(len(each.hosts) for each in review.snapshot.left_out):
        yield Point("plain", f"Left out of the snapshot: {page_counted(left_out, 'host')}.", "stuck")


def _but(review: Review, points: list[Point]) -> str:
    if left := _violations_left(review):
        return f", with {page_counted(left, 'rule violation')} left"
    if review.plan and review.plan.unresolved:
        return f", with {len(review.plan.unresolved):,} unresolved"
    return ", with warnings" if _any_worry(points) else ""


def _any_worry(points: list[Point]) -> bool:
    return any(each.tone in ("warn", "bad") for each in points)


def _some(tone: Tone, texts: Sequence[str], section: str) -> Iterator[Point]:
    yield from (Point(tone, text) for text in texts[:_EXAMPLES])
    if len(texts) > _EXAMPLES:
        yield Point(tone, f"And {len(texts) - _EXAMPLES:,} more.", section)
