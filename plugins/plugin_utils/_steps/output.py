"""Keeping the output folder true: it holds one run, and its page claims nothing that may have ceased to hold."""

from __future__ import annotations

import contextlib
import html
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from ...module_utils._model.errors import EvenkeelError, InputError
from ...module_utils._model.packed import unpack_plan
from ...module_utils._model.plan import Plan, read_plan
from ...module_utils._model.reading.files import read_file
from ...module_utils._model.reading.records import to_data
from ...module_utils._report.formatting import moment, printable
from .history import NOTE_MARK, beginning, copy_snapshot, files_of, is_note, set_aside
from .session import Data, Session

_RUNS_KEPT = 10
_PAGES = {"run": "report.html", "audit": "audit.html", "what-if": "what-if-report.html"}
_UNFINISHED = "It is still going, or it failed or was cancelled before it could write its report. Its log says which."
_MAY_HAVE_MOVED = (
    "Servers may have moved, and Nova continues the moves that were in flight. The result files beside this page have "
    "the outcome of each move. Run the same playbook again to go on; it repeats no completed move."
)
_NOTE = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
{NOTE_MARK}
<title>{{title}} · Evenkeel</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere">
<h1>{{title}}</h1>
{{text}}
<pre style="overflow-x: auto">{{log}}</pre>
<p>Written at {{time}}.</p>
"""  # noqa: E501


def begin(session: Session, folder: str, inputs: Iterable[object] = (), kind: str = "run") -> None:
    """Before a run writes anything. `inputs` are the files that it was given."""
    if session["ansible_check_mode"] or not (local := session.local_path(folder)):
        return
    keep = str(_RUNS_KEPT if session["evenkeel_keep_runs"] is None else session["evenkeel_keep_runs"]).strip()
    if not keep.isdecimal():
        raise InputError(f"evenkeel_keep_runs: expected a whole number from 0 up, found {keep!r}.")
    given = [path for each in inputs if each and (path := session.local_path(str(each)))]
    with _explained(local):
        local.mkdir(parents=True, exist_ok=True)
        set_aside(kind, local, given, int(keep))
    if kind in _PAGES and (kind != "run" or session["rebalance_report_name"] == "report"):
        unfinished(session, f"{folder}/{_PAGES[kind]}", "Not finished")


def keep_snapshot(session: Session, given: str, copy: str) -> None:
    """`apply` draws its run on the snapshot that is in the folder."""
    if (source := session.local_path(given)) and (dest := session.local_path(copy)):
        with _explained(dest):
            copy_snapshot(source, dest)


def begin_apply(session: Session, folder: str, plan_file: str | None = None, packed_plan: str | None = None) -> None:
    """Goes on with the folder's run if the plan is that run's, and else begins a new one."""
    if session["ansible_check_mode"] or not (local := session.local_path(folder)):
        return None
    own_plan, snapshot, given = local / "plan.json", local / "snapshot.json", session.local_path(plan_file or "")
    try:
        plan = unpack_plan(packed_plan) if packed_plan else read_plan(read_file(str(given)))
    except InputError:  # a later step says so, and a mistyped path must not cost the plan that awaits approval
        return begin(session, folder, [own_plan, snapshot, plan_file])
    is_own = not packed_plan and given is not None and given.resolve() == own_plan.resolve()
    found = re.search(r'^ "taken_at": "(.*)",$', beginning(snapshot), re.MULTILINE)
    has_facts = found[1] == to_data(plan.created_at) if found and plan.created_at else is_own
    names = {file.relative_to(local).as_posix() for file in files_of("run", local)}
    if (
        any("-replan-" in name or name.startswith("hosts/") for name in names)
        or ("snapshot.json" in names and not has_facts)
        or ("plan.json" in names and not (is_own or _has_moves_of(plan, own_plan)))
        or ("result.json" in names and not _has_moves_of(plan, local / "result.json"))
    ):
        return begin(session, folder, [plan_file, has_facts and snapshot])
    return begin(session, folder, [plan_file], "campaign")  # an earlier night of the same plan, if there is one


def _has_moves_of(plan: Plan, file: Path) -> bool:
    with contextlib.suppress(InputError, KeyError, TypeError):
        document: Data = read_file(str(file))
        routes = [(move["server_id"], move["source"], move["target"]) for move in document["moves"]]
        return routes == [(move.server_id, move.source, move.target) for move in plan.moves]
    return False


def unfinished(session: Session, page: str, title: str, *more: str) -> None:
    """Written ahead, since no code of ours runs after a kill."""
    session.pages.append(page)
    note(session, page, title, [f"This run has not finished. {_UNFINISHED}", *more])


def moving(session: Session, page: str) -> None:
    unfinished(session, page, "Run unfinished", _MAY_HAVE_MOVED)


def explain(session: Session, title: str, *text: str) -> None:
    """Says how the step ended, on the page that it began last, unless that has become a full report."""
    if session.pages and (local := session.local_path(session.pages[-1])) and is_note(local):
        with contextlib.suppress(InputError):  # the earlier note still holds
            note(session, session.pages[-1], title, text, session.log)


def note(session: Session, page: str, title: str, text: Sequence[str], log: Sequence[str] = ()) -> None:
    if session["ansible_check_mode"] or not (local := session.local_path(page)) or not local.parent.is_dir():
        return
    content = _NOTE.format(
        title=_escaped(title),
        text="\n".join(f"<p>{_escaped(each)}</p>" for each in text),
        log="\n".join(map(_escaped, log)),
        time=moment(datetime.now(UTC)),
    )
    # A page that cannot be written must not stop a run, unless an earlier one would stay in its place.
    if local.is_file() or not local.exists():
        with _explained(local) if local.exists() else contextlib.suppress(OSError):
            local.write_text(content, encoding="utf-8")


def report(session: Session, page: str, files: Data, later: Sequence[Data] = (), ending: Data | None = None) -> str:
    """Writes the page of a whole run, and gives a line for the log."""
    options = files | {"later_rounds": list(later) or None, "ending": ending, "dest": page, "format": "html"}
    try:
        session.call("placement_report", options, changes=False)
    except EvenkeelError as error:
        return f"No report of the run: {error}"
    return f"Report: {page}"


def report_campaign(session: Session, folder: str, status: str, summary: Sequence[str]) -> None:
    """`folder` is the output folder. The campaign's own is inside it."""
    if not (local := session.local_path(f"{folder}/campaign")):
        return
    results = sorted(local.glob("wave-*-result.json"), key=lambda file: (len(file.name), file.name))
    waves = [
        {"plan_file": str(file.with_name(file.name.replace("result", "plan"))), "result_file": str(file)}
        for file in results
    ]
    page, files = local / "report.html", {f"{name}_file": str(local / f"{name}.json") for name in ("snapshot", "plan")}
    note(session, str(page), f"Campaign {status}", summary)
    if waves:
        ending = None if status == "complete" else {"status": "partial", "reason": " ".join(summary)}
        session.say(report(session, str(page), files, waves, ending))
    note(session, f"{folder}/report.html", f"Campaign {status}", [*summary, "Its moves are in campaign/report.html."])


def begin_campaign(session: Session, folder: str, runs: bool, **plan: str) -> None:
    if any(plan.values()):
        begin_apply(session, folder, **plan)
    else:
        begin(session, folder)
    if runs and (local := session.local_path(f"{folder}/campaign")):
        with _explained(local):
            local.mkdir(exist_ok=True)
        for page in (f"{folder}/report.html", str(local / "report.html")):
            moving(session, page)


def _escaped(text: str) -> str:
    return html.escape(printable(text))


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Correct its permissions, or choose another output folder."
        raise InputError(f"{error.filename or path}: cannot be written: {error.strerror}. {cure}") from None
