"""A run's result on its way to its file and back to Ansible."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..._migration.apply import Applied, never_began
from ..._migration.clock import Clock
from ..._migration.replanning import can_replan
from ..._model.errors import EvenkeelError, InputError
from ..._model.plan import Plan
from ..._model.reading.files import read_file
from ..._model.reading.records import to_data
from ..._model.result import PREVIEWED, MoveResult, Result, read_result
from ..._report.formatting import printable
from ..._report.text.result_text import digest, failure_message, headline, host_diff, result_lines
from .documents import check_destination, save_document

_MAX_WARNINGS = 20


def result_saver(module: AnsibleModule) -> Callable[[Result], object]:
    """Refuses a bad `result_file` at once, before anything moves."""
    path, plan_file = module.params["result_file"], module.params["plan_file"]
    if not path or module.check_mode:
        return lambda result: None
    check_destination(path)
    if plan_file and Path(path).resolve() == Path(plan_file).resolve():
        raise InputError(f"{path}: result_file would overwrite the plan. Name another file.")

    def save(result: Result) -> None:
        save_document(module, path, to_data(result))

    return save


def _has_earlier_result(module: AnsibleModule) -> bool:
    """Anything else in `result_file`, such as the plan when two options are swapped, must outlive a false start."""
    if not (path := module.params["result_file"]):
        return False
    try:
        read_result(read_file(path))
    except InputError:
        return False
    return True


def earlier_moves(module: AnsibleModule) -> tuple[MoveResult, ...]:
    given, module.params["earlier_moves"] = module.params["earlier_moves"] or [], None  # or Ansible would send it back
    moves = [{key: value for key, value in move.items() if key != "step"} for move in given]
    # A preview announces a batch, just as a batch announces the next.
    moves = [{**move, "code": "later_batch"} if move.get("code") in PREVIEWED else move for move in moves]
    return read_result({"status": "partial", "moves": moves}, "earlier_moves").moves


def false_start(
    module: AnsibleModule, plan: Plan, earlier: Sequence[MoveResult], error: EvenkeelError
) -> dict[str, Any]:
    """The result of a call that got no facts. What earlier batches did stays on record."""
    drafts: list[Result] = []
    never_began(plan, error, Clock(), drafts.append)
    result = drafts[-1]
    if [(each.server_id, each.target) for each in earlier] == [(each.server_id, each.target) for each in plan.moves]:
        pairs = zip(earlier, result.moves, strict=True)
        result = replace(result, moves=tuple(new if old.outcome == "not_started" else old for old, new in pairs))
    if _has_earlier_result(module):
        with contextlib.suppress(InputError):  # the first error is the one to report
            result_saver(module)(result)
    return {**module_result(module, Applied(result)), "msg": str(error)}


def module_result(module: AnsibleModule, applied: Applied) -> dict[str, Any]:
    result, data = applied.result, to_data(replace(applied.result, servers=None))
    for warning in result.warnings[:_MAX_WARNINGS]:
        module.warn(printable(warning))
    if (unshown := len(result.warnings) - _MAX_WARNINGS) > 0:
        module.warn(f"{unshown} more warnings are not shown. A result file lists them all.")
    returned = {
        key: data[key]
        for key in ("status", "moves", "problems", "before", "after", "predicted", "stopped_by", "statistics")
    }
    returned["emptied_hosts"] = list(result.emptied_hosts)
    returned["moves"] = [{"step": step, **move} for step, move in enumerate(data["moves"], 1)]
    returned["next_batch"] = [returned["moves"][step - 1] for step in applied.next_batch]
    returned |= {"digest": digest(result), "can_replan": can_replan(result)}
    returned |= {"changed": applied.changed, "remaining": applied.remaining, "summary": result_lines(result)}
    if module._diff and applied.changed:
        returned["diff"] = host_diff(result.moves[step - 1] for step in applied.steps)
    if result.status == "failed":
        return {**returned, "failed": True, "msg": failure_message(result)}
    if result.status == "partial" and not applied.remaining and not module.check_mode:
        module.warn(f"Not every move of the plan was made. {headline(result)}")
    return returned
