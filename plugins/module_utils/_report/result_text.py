"""A run's result in a few lines, for job logs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from .._model.errors import abridge
from .._model.plan import Figures
from .._model.result import MoveResult, Result
from .table import printable, table

_MAX_PROBLEMS = 10


def result_lines(result: Result) -> list[str]:
    lines = [headline(result)]
    if result.before and result.after and result.before != result.after:
        lines += ["", *_figures(result.before, result.after)]
    if unfinished := _unfinished(result):
        lines += ["", *unfinished]
    if result.problems:
        lines += [
            "",
            *table([("Problem", "why"), *((each.code, each.reason) for each in result.problems)], _MAX_PROBLEMS),
        ]
    return lines


def headline(result: Result) -> str:
    counts = Counter(move.outcome for move in result.moves)
    if not counts:
        return f"Result: {result.status}. The plan has no moves."
    if checked := sum(move.code == "check_mode" for move in result.moves):
        return f"Check mode: the plan passes its checks, and {checked} of {counts.total()} moves would be made."
    tally = ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in sorted(counts.items()))
    return f"Result: {result.status}. Moves: {tally}."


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
    if any(move.code == "pre_check_failed" for move in result.moves):
        further = "further " if any(move.outcome == "completed" for move in result.moves) else ""
        return f"The plan does not fit the cloud as it is now, so no {further}move was started. Plan again."
    return "Look at what is named here before you run again. Applying the same plan again repeats no completed move."


def _figures(before: Figures, after: Figures) -> list[str]:
    return table(
        [
            ("", "before", "now"),
            ("Rule violations", before.violations, after.violations),
            ("vCPU deviation", f"{before.vcpu_deviation:.3f}", f"{after.vcpu_deviation:.3f}"),
            ("Memory deviation (GiB)", f"{before.memory_deviation_gib:.3f}", f"{after.memory_deviation_gib:.3f}"),
            ("Hosts in use", before.hosts_in_use, after.hosts_in_use),
        ]
    )


def _unfinished(result: Result) -> list[str]:
    """Completed moves have had their lines of progress, and those that never started share one reason."""
    rows = [
        (step, move.outcome, move.server_name, move.source, move.target, move.reason)
        for outcome in ("unknown", "failed", "skipped")
        for step, move in enumerate(result.moves, 1)
        if move.outcome == outcome
    ]
    return table([("#", "outcome", "server", "from", "to", "why"), *rows]) if rows else []
