"""Planning and migrating, and doing so again after a harmless failure."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from ...module_utils._model.errors import EvenkeelError
from .migrating import batches, conclude, report_rounds
from .planning import Round, plan_round
from .session import Data, Session


def most_rounds(session: Session, moves: Sequence[Data]) -> int:
    """After the first. A canary that fails is meant to end the run."""
    unproven = session.flag("migrate_canary") and all(move["outcome"] != "completed" for move in moves)
    return int(session["rebalance_replans"] or 0) + (0 if unproven else int(session["rebalance_retries"] or 0))


def rounds(session: Session, preview: Round | None = None, brief: bool = False) -> None:
    """With a `preview`, the first round takes its plan, which is the fact evenkeel_plan."""
    earlier: list[Data] = []
    digests: list[Data] = []
    spare = 0
    for number in count():
        files, previewed = Round(session, number), None if number else preview
        if previewed:
            files.copy_from(previewed)
        else:
            plan_or_report(session, number, earlier, brief)
        run = _for_migrate(files).setting(migrate_earlier_rounds=list(digests), __rebalance_round=number)
        session.outcome.update(result := batches(run), changed=session.outcome["changed"])
        if previewed and _was_stale(result):
            spare = 1
            session.say("The cloud has changed since the preview. Planning again.")
        else:
            goes_on = result["can_replan"] and number - spare < most_rounds(session, earlier + result["moves"])
            conclude(run.setting(migrate_will_replan=goes_on), result, earlier, brief)
            if not goes_on:
                return
        session.outcome.pop("msg", None)
        earlier += result["moves"]
        digests.append(result["digest"])


def plan_or_report(session: Session, number: int, earlier: Sequence[Data], brief: bool = False) -> None:
    """If a later round cannot be planned, the run ends with those that it has made."""
    try:
        plan_round(session, number, earlier, brief)
    except EvenkeelError as error:
        if number and (page := Round(session).report_file):
            session.pages.append(page)
            session.say(report_rounds(session, page, number, {"status": "failed", "reason": str(error)}))
        raise


def _for_migrate(files: Round) -> Session:
    session = files.session
    return session.setting(
        migrate_cloud=session["rebalance_cloud"],
        migrate_kubernetes=session["rebalance_kubernetes"],
        migrate_plan=session.fact("evenkeel_plan"),
        migrate_plan_file=None,
        migrate_packed_plan=None,
        migrate_max_plan_age=0,
        migrate_result_file=session["migrate_result_file"] or files.result_file,
        migrate_snapshot_file=files.snapshot_file,
        migrate_report_file=session["migrate_report_file"] or files.report_file,
    )


def _was_stale(result: Data) -> bool:
    """The checks on fresh facts refused the plan or skipped some of it, and nothing else went wrong."""
    moves = result["moves"]
    if moves and all(move["code"] == "pre_check_failed" for move in moves):
        return True
    is_sound = not result["stopped_by"] and all(each["code"] == "drain_unfinished" for each in result["problems"])
    return is_sound and {move["outcome"] for move in moves} - {"completed"} == {"skipped"}


def rebalance(session: Session) -> None:
    if not session.has_task_files:
        Round(session).begin()
        rounds(session)
