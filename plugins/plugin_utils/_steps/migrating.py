"""Carrying out a plan, as the migrate_* variables ask."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...module_utils._ansible.live_migrate import limit_options
from ...module_utils._model.errors import EvenkeelError, abridge
from . import output
from .labelling import with_labels
from .planning import Round
from .session import Data, Session

NO_RESULT: Data = {
    "status": "failed",
    "moves": [],
    "next_batch": [],
    "remaining": 0,
    "emptied_hosts": [],
    "summary": [],
    "digest": {"status": "failed"},
    "can_replan": False,
}


def batch(session: Session, earlier: Data, only_steps: Sequence[int] | None = None) -> Data:
    options = {name: session[f"migrate_{name}"] for name in limit_options()}
    for name in ("cloud", "plan", "plan_file", "packed_plan", "result_file", "priority", "windows"):
        options[name] = session[f"migrate_{name}"] or None
    if file := options["control_file"]:
        options["control_file"] = str(Path(session["migrate_base_dir"] or "").expanduser() / Path(file).expanduser())
    options["max_parallel"] = session.answer("migrate_max_parallel").strip() or None
    options |= {"earlier_moves": earlier["moves"] if earlier["next_batch"] else None, "only_steps": only_steps}
    if session["migrate_report_file"] and not session.check_mode:
        output.moving(session, session["migrate_report_file"])
    return session.call("live_migrate", options)


def batches(session: Session) -> Data:
    try:
        result = batch(session, NO_RESULT)
        for _ in range(0, result["remaining"], int(session["migrate_batch_size"] or 0) or 1):
            if result["remaining"]:
                result = batch(session, result)
    except EvenkeelError as error:
        raise EvenkeelError(with_labels(session, NO_RESULT | {"msg": str(error)})["msg"]) from None
    return with_labels(session, result)


def has_failed(result: Data) -> bool:
    # Not == "failed": Ansible masks a short password wherever it occurs, even inside that word.
    return result["status"] not in ("complete", "partial") or result["remaining"] > 0


def conclude(session: Session, result: Data, earlier_moves: Sequence[Data] = (), brief: bool = False) -> None:
    """Shows, reports and publishes the result. Raises if the run has failed, unless it is to be planned again."""
    rounds, goes_on = session["migrate_earlier_rounds"] or [], session.flag("migrate_will_replan")
    goes_on = goes_on and bool(result.get("can_replan"))
    if not (brief and goes_on):
        session.say(*result["summary"][: 1 if brief else None])
    if not goes_on:
        _report(session, result)
    lost = _given_up([*earlier_moves, *result["moves"]])
    failed = has_failed(result) or bool(lost if earlier_moves else rounds)
    digest = result["digest"] | ({"status": "failed"} if failed else {}) | {"earlier_rounds": rounds}
    published = {f"evenkeel_result{session['migrate_artifact_suffix'] or ''}": digest}
    session.outcome["ansible_stats"] = {"data": published, "per_host": False, "aggregate": False}
    if goes_on:
        session.say("A move failed without harm to its server. Planning again.")
    elif has_failed(result):
        raise EvenkeelError(_why_failed(result))
    elif lost and earlier_moves:
        raise EvenkeelError(
            f"The moves of {abridge(lost)} failed, and the rest was planned again without them. "
            f"Each round's result is in {session['rebalance_output_dir']}."
        )


def _given_up(moves: Sequence[Data]) -> list[str]:
    """The servers whose last attempt failed."""
    last = {move["server_id"]: move["outcome"] for move in moves if move["outcome"] not in ("skipped", "not_started")}
    return [server for server, outcome in last.items() if outcome != "completed"]


def _report(session: Session, result: Data) -> None:
    if not (page := session["migrate_report_file"]) or session.check_mode:
        return
    output.moving(session, page)
    files = {name: session[f"migrate_{name}"] for name in ("snapshot_file", "result_file")}
    number, digest = session["__rebalance_round"] or 0, result["digest"]
    is_in_file = digest["status"] == "failed" and digest.get("stopped_by") != "task"
    ending = {"status": "failed", "reason": _why_failed(result)} if has_failed(result) and not is_in_file else None
    # A run that ended before its first batch leaves an earlier attempt's result in the file.
    if all(files.values()) and (result["moves"] or not has_failed(result) or number):
        if number and files["result_file"] == Round(session, number).result_file:
            session.say(report_rounds(session, page, number + 1, ending))
        else:
            if number and not ending:  # one file was named for all results, so the earlier ones are gone
                ending = {"status": "partial", "reason": "This is only the last round. The log has those that failed."}
            plan = {name: session[f"migrate_{name}"] or None for name in ("plan", "plan_file")}
            session.say(output.report(session, page, files | plan, ending=ending))
    output.explain(session, f"Run {result['status']}")


def report_rounds(session: Session, page: str, rounds: int, ending: Data | None) -> str:
    first, *later = (Round(session, number) for number in range(rounds))
    files = first.documents | {"snapshot_file": first.snapshot_file}
    return output.report(session, page, files, [each.documents for each in later], ending)


def _why_failed(result: Data) -> str:
    return result.get("msg") or "Moves are left after the last batch, so someone else is moving these servers."


def migrate(session: Session) -> None:
    if not session.has_task_files:
        session.outcome.update(result := batches(session), changed=session.outcome["changed"])
        conclude(session, result)
