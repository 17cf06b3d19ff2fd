"""What every report says first. It is good only if nothing is failed, unfinished, unresolved or warned of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .._model.errors import abridge
from .._model.plan import Plan
from .._model.result import PREVIEWED, Outcome, Result, given_up
from .._model.snapshot import WHAT_IF
from .._policy.remedies import FOR_FAILOVER, failover_lost
from .formatting import ONE_WAY, duration, page_counted, page_gib, page_tally
from .gist import expected_duration, fullest_host
from .review import Review

Tone = Literal["good", "warn", "bad", "plain"]
_EXAMPLES = 3
_AUDIT = "For all that is wrong with the cloud, run the playbook evenkeel.cloud.audit."
_IMAGINED = "This is a changed copy of the cloud, so nothing here can be applied."


class Point(NamedTuple):
    tone: Tone
    text: str
    section: str = ""  # where the rest is


class Verdict(NamedTuple):
    tone: Tone
    title: str
    lead: str
    points: list[Point]  # from the report's tables, for a page on which those are far down
    concerns: list[Point]  # every report shows these: what keeps a host from being empty, and what ails the cloud


class _Ailment(NamedTuple):
    brief: str
    detail: str


def verdict_of(review: Review) -> Verdict:
    ailments = list(_ailments(review))
    health = [Point("warn", each.detail) for each in ailments]
    if review.result:
        return _of_run(review, review.result, _with_audit(health))
    if review.plan:
        return _of_plan(review, review.plan, _with_audit(health))
    broken, kind = review.figures_after.violations, "What-if snapshot" if _is_what_if(review) else "Snapshot"
    found = [page_counted(broken, "rule violation")] * bool(broken) + [each.brief for each in ailments]
    title = f"{kind}: {', '.join(found) or 'no host over its limit, and no anti-affinity group broken'}"
    lead = f"Only capacity, anti-affinity groups, and the state of hosts and servers were checked. {_AUDIT}"
    reasons = [each.reason for each in review.before.violations] if broken else []
    points = [*_some("warn", reasons, "stuck"), *_left_out(review)]
    return Verdict("warn" if found else "plain", title, lead, points, health)


def _of_plan(review: Review, plan: Plan, health: list[Point]) -> Verdict:
    points = [*_some("bad", [each.reason for each in review.problems], "stuck"), *_left_over(review)]
    points += [*_some("warn", review.warnings, "stuck"), *_of_moves(plan), *_left_out(review)]
    lost = failover_lost(plan) if review.context.drained else []
    concerns = [*_stays(review), *_some("bad", [f"{each.reason} {FOR_FAILOVER}" for each in lost], "stuck"), *health]
    is_what_if, moves, but = _is_what_if(review), page_counted(len(plan.moves), "move"), _but(review, points, health)
    if review.problems:
        title = f"{'What-if' if is_what_if else 'Do not apply'}: this plan is not safe"
        lead = f"Replayed on this snapshot, it fails {page_counted(len(review.problems), 'check')}."
        return Verdict("bad", title, lead, points, concerns)
    tone: Tone = "bad" if review.not_drained or lost else "warn" if _any_worry(points + concerns) else "good"
    lead, held = _gist(review, plan), _hosts_not_drained(review)
    if review.context.drained and not held:
        lead += f" Empty afterwards: {abridge(sorted(review.context.drained))}."
    if plan.waves:
        moves = f"{page_counted(len(plan.waves), 'wave')}, {page_counted(sum(w.moves for w in plan.waves), 'move')}"
    if is_what_if:
        title = f"What-if: {held} would not be empty" if held else f"What-if: {moves}{but}"
        return Verdict("plain" if tone == "good" else tone, title, f"{lead} {_IMAGINED}", points, concerns)
    if held:
        title = f"Drain cannot finish: {held} will not be empty"
        lead += " Apply the remedies" + ", or set drain_allow_partial to move what can move" * bool(plan.moves) + "."
    elif lost:
        title = "Drain leaves too little room for failover"
    elif plan.waves:
        title, lead = f"Safe to run: {moves}{but}", f"{lead} Carry it out with the playbook maintenance."
    elif plan.moves:
        title = f"Safe to apply: {moves}{but}"
    else:
        title = f"No moves{but}"
        is_idle = plan.why_empty and plan.why_empty.code in ("well_placed", "enough_space", "none_over_used")
        tone = "plain" if tone == "good" and not is_idle else tone
    return Verdict(tone, title, lead, points, concerns)


def _gist(review: Review, plan: Plan) -> str:
    if not (plan.moves or plan.waves):
        return plan.why_empty.reason if plan.why_empty else "The plan does not say why."
    # Moves after the last wave are made only on request, and the plan's figures count them.
    moves = plan.moves[: sum(wave.moves for wave in plan.waves)] if plan.waves else plan.moves
    memory = page_gib(sum(move.memory_mb or 0 for move in moves))
    takes = expected_duration(plan)
    sentences = (
        None if plan.waves else fullest_host(plan.before, plan.after),
        f"expected duration: {takes}" if takes else None,
        f"{page_counted(len(moves), 'move')}, with {memory} GiB of memory to copy",
        "every step passes the checks on this snapshot",
    )
    return " ".join(map(_sentence, filter(None, sentences)))


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _of_run(review: Review, result: Result, health: list[Point]) -> Verdict:
    outcomes = Counter(move.outcome for move in result.moves)
    lost = set(given_up(result.moves))
    attempts = [
        (
            move.server_id in lost,
            f"move {step}, {move.server_name or move.server_id} to {move.target}, {outcome}: "
            f"{move.reason or 'no reason is given'}",
        )
        for outcome in ("unknown", "failed")
        for step, move in enumerate(result.moves, 1)
        if move.outcome == outcome
    ]
    failures, retried = ([text for is_lost, text in attempts if is_lost == wanted] for wanted in (True, False))
    points = list(_some("bad", [*failures, *(each.reason for each in result.problems)], "run"))
    failed = result.status == "failed" or bool(points)
    points += [
        *_some("warn", [f"{each}. It moved at a later attempt." for each in retried], "run"),
        *_by_others(review),
    ]
    points += [*_of_ending(result), *_left_over(review), *_some("warn", review.warnings, "stuck"), *_left_out(review)]
    lead = " ".join(_of_outcomes(result, outcomes))
    if previewed := sum(move.code in PREVIEWED for move in result.moves):
        title = "Check mode: nothing was moved" + ", and the run would fail" * failed
        lead = f"{previewed:,} of {page_counted(len(result.moves), 'move')} would be made."
        return Verdict("bad" if failed else "warn", title, lead, points, health)
    done = f"{outcomes['completed']:,} of {page_counted(len(result.moves), 'move')} completed"
    codes, held = {each.code for each in result.problems}, _hosts_not_drained(review)
    # Without the plan, only the run's own check knows of the drain, and its reason names the host.
    held = held or "a host" * ("drain_unfinished" in codes)
    is_not = f"{held} {'are' if len({host for host, _, _ in review.not_drained}) > 1 else 'is'} not empty"
    tone: Tone = "bad" if failed or (held and result.ended_at) else "warn"
    if held and result.ended_at and not failures and codes <= {"drain_unfinished"}:
        title, lead = f"Drain unfinished: {is_not}", f"Do not take a host down until it is empty. {lead}"
    elif failed or result.ended_at is None:
        state = "unfinished" if not failed else "failed" if result.ended_at else "failed, and unfinished"
        title = f"Run {state}: {done}" + f", and {is_not}" * bool(held)
    elif result.status == "partial" or outcomes["completed"] + len(retried) < len(result.moves):
        title = f"Run partial: {done}"
    elif retried:
        moves, failed_first = page_counted(outcomes["completed"], "move"), page_counted(len(retried), "failed attempt")
        title = f"Run complete: {moves}, after {failed_first}"
    else:
        title = f"Run complete: {page_counted(len(result.moves), 'move')}{_but(review, points, health)}"
        tone = "warn" if _any_worry(points + health) else "good"
    return Verdict(tone, title, lead, points, [*_stays(review), *health])


def _of_outcomes(result: Result, outcomes: Counter[Outcome]) -> Iterator[str]:
    if outcomes["completed"] and (fullest := fullest_host(result.before, result.after)):
        yield _sentence(fullest)
    tally = page_tally((outcome.replace("_", " "), count) for outcome, count in sorted(outcomes.items()))
    yield f"Moves: {tally}." if tally else "The plan has no moves."
    if forced := sum(move.forced and move.outcome == "completed" for move in result.moves):
        yield f"Forced to complete: {forced:,}."
    if result.started_at and result.ended_at:
        yield f"The run took {duration((result.ended_at - result.started_at).total_seconds())}."
    elif result.ended_at is None:
        yield "The run is still going, or was killed."


def _by_others(review: Review) -> Iterator[Point]:
    if changes := [f"{review.context.servers[key].name or key} {what}" for key, what in review.by_others.items()]:
        yield Point("plain", f"Since the snapshot: {abridge(changes, _EXAMPLES, '; ')}.", "hosts")


def _of_ending(result: Result) -> Iterator[Point]:
    if result.ended_at and result.moves and not result.after:
        yield Point("warn", "The cloud was not read after the run, so its figures are not known.")
    if result.stopped_by:
        yield Point("warn", f"The run stopped early ({result.stopped_by}).", "run")


def _left_over(review: Review) -> Iterator[Point]:
    if left := _violations_left(review):
        known = "Judging only by the outcomes of the moves, the" if review.result and not review.result.after else "The"
        noun = "other rule violation" if review.not_drained else "rule violation"
        yield Point("warn", f"{known} cloud is left with {page_counted(left, noun)}.", "stuck")
    if review.plan and (kinds := Counter(each.code for each in review.plan.unresolved if each.code != "drain")):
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
        named = abridge(each.server_name or each.server_id for each in plan.left_in_place)
        yield Point("plain", f"Left in place, as they cannot move: {named}.", "stuck")


def _violations_left(review: Review) -> int:
    """But for servers on drained hosts, which the verdict names."""
    figures = review.figures_after
    return figures.violations - figures.violations_by_kind.get("drain", 0)


def _is_what_if(review: Review) -> bool:
    return bool(review.snapshot.cloud and review.snapshot.cloud.id == WHAT_IF)


def _hosts_not_drained(review: Review) -> str:
    return abridge(dict.fromkeys(host for host, _, _ in review.not_drained), _EXAMPLES)


def _stays(review: Review) -> Iterator[Point]:
    texts = [f"{each.name} stays on {host}: {stay.reason}. {stay.remedy}" for host, each, stay in review.not_drained]
    return _some("bad", texts, "stuck")


def _ailments(review: Review) -> Iterator[_Ailment]:
    """What breaks no rule, and yet is not well."""
    if down := [host.name for host in review.snapshot.hosts if not host.up]:
        yield _Ailment(f"{page_counted(len(down), 'host')} down", f"Down: {abridge(down)}.")
    if failed := [each.name for each in review.in_error]:
        yield _Ailment(f"{page_counted(len(failed), 'server')} in ERROR", f"In ERROR: {abridge(failed)}.")
    if sharing := review.figures_after.soft_anti_affinity:
        when = " afterwards" if review.plan or review.result else ""
        detail = f"Servers that share a host against soft anti-affinity{when}: {sharing:,}."
        yield _Ailment("soft anti-affinity not met", detail)


def _with_audit(health: list[Point]) -> list[Point]:
    return [*health, Point("plain", _AUDIT)] if health else []


def _left_out(review: Review) -> Iterator[Point]:
    if left_out := sum(len(each.hosts) for each in review.snapshot.left_out):
        yield Point("plain", f"Left out of the snapshot: {page_counted(left_out, 'host')}.", "stuck")


def _but(review: Review, points: list[Point], health: list[Point]) -> str:
    unresolved = review.plan.unresolved if review.plan else ()
    if hosts := [each.host for each in unresolved if each.code == "maintenance" and each.host]:
        return f", but {abridge(hosts, _EXAMPLES)} cannot be emptied"
    if left := _violations_left(review):
        return f", with {page_counted(left, 'rule violation')} left"
    if unresolved:
        return f", with {len(unresolved):,} unresolved"
    return ", but the cloud needs attention" if health else ", with warnings" if _any_worry(points) else ""


def _any_worry(points: list[Point]) -> bool:
    return any(each.tone in ("warn", "bad") for each in points)


def _some(tone: Tone, texts: Sequence[str], section: str) -> Iterator[Point]:
    yield from (Point(tone, text) for text in texts[:_EXAMPLES])
    if len(texts) > _EXAMPLES:
        yield Point(tone, f"And {len(texts) - _EXAMPLES:,} more.", section)
