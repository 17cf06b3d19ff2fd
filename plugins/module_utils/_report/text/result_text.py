"""A run's result in a few lines, for job logs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ..._model.errors import abridge
from ..._model.plan import Figures
from ..._model.reading.records import to_data
from ..._model.result import PREVIEWED, MoveResult, Result, Statistics
from ..formatting import printable, table
from .plan_text import MOVE_HEADINGS, fullest_sentence, move_cells

_MAX_PROBLEMS = 10
_MAX_IN_DIGEST = 20


def result_lines(result: Result) -> list[str]:
    moved = any(move.outcome == "completed" for move in result.moves)
    lines = [" ".join((headline(result), *(fullest_sentence(result.before, result.after) if moved else ())))]
    if result.stopped_by:
        lines.append(_why_stopped(result))
    if result.statistics and result.statistics.completed:
        lines.append(_statistics(result.statistics))
    if result.emptied_hosts:
        lines.append(printable(f"Emptied hosts: {abridge(result.emptied_hosts, _MAX_IN_DIGEST)}."))
    if result.before and result.after and result.moves:
        last = "now" if any(move.code in PREVIEWED for move in result.moves) else "achieved"
        lines += ["", *_figures({"before": result.before, "predicted": result.predicted, last: result.after})]
    if unfinished := _unfinished(result):
        lines += ["", *unfinished]
    if result.problems:
        lines += [
            "",
            *table([("Problem", "why"), *((each.code, each.reason) for each in result.problems)], _MAX_PROBLEMS),
        ]
    return lines


def digest(result: Result) -> dict[str, Any]:
    """Small, and free of tenants' words: AWX hands artifacts to later jobs as variables, which can be templated."""
    lost = [move for _, move in not_made(result)]
    return {
        "status": result.status,
        "stopped_by": result.stopped_by,
        "outcomes": dict(Counter(move.outcome for move in result.moves)),
        "not_made": [
            {"server_id": move.server_id, "outcome": move.outcome, "code": move.code} for move in lost[:_MAX_IN_DIGEST]
        ],
        **{key: sum(getattr(move, key) for move in result.moves) for key in ("aborted", "forced", "state_restored")},
        "problems": dict(Counter(problem.code for problem in result.problems)),
        "emptied_hosts": list(result.emptied_hosts),
        **{key: to_data(getattr(result, key)) for key in ("before", "predicted", "after", "statistics")},
    }


def not_made(result: Result) -> list[tuple[int, MoveResult]]:
    """With their steps, the most serious first. Those that never started are left out, as they share one reason."""
    steps = list(enumerate(result.moves, 1))
    return [each for outcome in ("unknown", "failed", "skipped") for each in steps if each[1].outcome == outcome]


def headline(result: Result) -> str:
    counts = Counter(move.outcome for move in result.moves)
    if not counts:
        return f"Result: {result.status}. The plan has no moves."
    if checked := sum(move.code in PREVIEWED for move in result.moves):
        if result.status == "failed":
            return f"Check mode: {checked} of {counts.total()} moves would be made, and the run would fail."
        return f"Check mode: the plan passes its checks, and {checked} of {counts.total()} moves would be made."
    tally = ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in sorted(counts.items()))
    forced = sum(move.forced and move.outcome == "completed" for move in result.moves)
    return f"Result: {result.status}. Moves: {tally}." + f" Forced to complete: {forced}." * bool(forced)


def failure_message(result: Result) -> str:
    reasons = [
        f"move {step}, {move.server_name} to {move.target}, {move.outcome}: {move.reason}"
        for step, move in enumerate(result.moves, 1)
        if move.outcome in ("failed", "unknown")
    ]
    listed = abridge([*reasons, *(problem.reason for problem in result.problems)], 3, "; ")
    return printable(f"The run failed: {listed}. {_advice(result)}")


def host_diff(moves: Iterable[MoveResult]) -> dict[str, str]:
    """The servers that leave and reach each host, in the form that Ansible prints under --diff."""
    changes: dict[str, list[str]] = defaultdict(list)
    for move in moves:
        changes[move.source].append(f"- {move.server_name} (to {move.target})")
        changes[move.target].append(f"+ {move.server_name} (from {move.source})")
    return {"prepared": "\n".join(printable(line) for host in sorted(changes) for line in (host, *changes[host]))}


def _advice(result: Result) -> str:
    if result.stopped_by == "cancelled":
        return "It was cancelled, and Nova continues the moves in flight. Apply the same plan again to watch them."
    if any(problem.code == "plan_too_old" for problem in result.problems):
        return "No move was started. Plan again, or raise max_plan_age (migrate_max_plan_age in the playbooks)."
    if any(move.code == "pre_check_failed" for move in result.moves):
        further = "further " if any(move.outcome == "completed" for move in result.moves) else ""
        return f"The plan does not fit the cloud as it is now, so no {further}move was started. Plan again."
    if any(move.server_status == "ERROR" and move.guest_running for move in result.moves):
        return (
            "Do not reboot a server in ERROR whose guest runs. Check that no copy of it runs on the other host and "
            "that Placement charges only its own, then run: openstack server set --state active ID"
        )
    return "Check what is named here before you run again. Applying the same plan again repeats no completed move."


def _why_stopped(result: Result) -> str:
    stopped = [move for move in result.moves if move.code == "run_stopped"]
    reasons = [move.stop_reason for move in stopped if move.stopped_by == result.stopped_by]
    why = next(iter(reasons or [move.reason for move in stopped]), None) or ""  # an older result has no stop_reason
    return printable(f"Stopped ({result.stopped_by}){': ' if why else ''}{why}.")


def _statistics(latest: Statistics) -> str:
    return (
        f"Last batch: {latest.completed} completed in {latest.seconds} s, {latest.mean_seconds:g} s each on average, "
        f"{latest.gib_per_minute:g} GiB a minute."
    )


def _figures(stages: dict[str, Figures | None]) -> list[str]:
    columns = [("", "Rule violations", "vCPU deviation", "Memory deviation (GiB)", "Hosts in use")]
    for name, each in stages.items():
        if each:
            deviations = f"{each.vcpu_deviation:.3f}", f"{each.memory_deviation_gib:.3f}"
            columns.append((name, str(each.violations), *deviations, str(each.hosts_in_use)))
    return table(list(zip(*columns, strict=True)))


def _unfinished(result: Result) -> list[str]:
    rows = [(step, m.outcome, *move_cells(m), m.reason or "") for step, m in not_made(result)]
    return table([("#", "outcome", *MOVE_HEADINGS, "why"), *rows]) if rows else []
