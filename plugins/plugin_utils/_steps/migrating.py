"""Carrying out a plan, as the migrate_* variables ask."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...module_utils._ansible.live_migrate import limit_options
from ...module_utils._model.errors import EvenkeelError, abridge
from .labelling import with_labels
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


def has_task_files(session: Session) -> bool:
    """Only Ansible can run them, so the roles' own task files then take over."""
    return any(session[f"migrate_tasks_{when}"] for when in ("before_run", "before_batch", "after_batch", "after_run"))


def batch(session: Session, earlier: Data, only_steps: Sequence[int] | None = None) -> Data:
    options = {name: session[f"migrate_{name}"] for name in limit_options()}
    for name in ("cloud", "plan", "plan_file", "packed_plan", "result_file", "priority", "windows"):
        options[name] = session[f"migrate_{name}"] or None
    if file := options["control_file"]:
        options["control_file"] = str(Path(session["migrate_base_dir"] or "").expanduser() / Path(file).expanduser())
    options["max_parallel"] = session.answer("migrate_max_parallel").strip() or None
    options |= {"earlier_moves": earlier["moves"] if earlier["next_batch"] else None, "only_steps": only_steps}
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
    report = _report(session, result)
    if not (brief and goes_on):
        session.say(*result["summary"][: 1 if brief else None], *report)
    lost = _given_up([*earlier_moves, *result["moves"]])
    failed = has_failed(result) or bool(lost if earlier_moves else rounds)
    digest = result["digest"] | ({"status": "failed"} if failed else {}) | {"earlier_rounds": rounds}
    published = {f"evenkeel_result{session['migrate_artifact_suffix'] or ''}": digest}
    session.outcome["ansible_stats"] = {"data": published, "per_host": False, "aggregate": False}
    if goes_on:
        session.say("A move failed without harm to its server. Planning again.")
    elif has_failed(result):
        others = "Moves are left after the last batch, so someone else is moving these servers."
        raise EvenkeelError(result.get("msg") or others)
    elif lost and earlier_moves:
        raise EvenkeelError(
            f"The moves of {abridge(lost)} failed, and the rest was planned again without them. "
            f"Each round's result is in {session['rebalance_output_dir']}."
        )


def _given_up(moves: Sequence[Data]) -> list[str]:
    """The servers whose last attempt failed."""
    last = {move["server_id"]: move["outcome"] for move in moves if move["outcome"] not in ("skipped", "not_started")}
    return [server for server, outcome in last.items() if outcome != "completed"]


def _report(session: Session, result: Data) -> list[str]:
    files = {name: session[f"migrate_{name}"] for name in ("snapshot_file", "result_file")}
    files["dest"] = session["migrate_report_file"]
    # A run that ended before its first batch leaves an earlier run's result in the file.
    if not (all(files.values()) and result["moves"]) or session.check_mode:
        return []
    plan = {name: session[f"migrate_{name}"] or None for name in ("plan", "plan_file")}
    try:
        session.call("placement_report", files | plan | {"format": "html"}, changes=False)
    except EvenkeelError as error:
        return [f"No report of the run: {error}"]
    return [f"Report: {files['dest']}"]


def migrate(session: Session) -> None:
    if not has_task_files(session):
        session.outcome.update(result := batches(session), changed=session.outcome["changed"])
        conclude(session, result)
