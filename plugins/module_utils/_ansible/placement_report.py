"""The work of placement_report."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError, counted
from .._model.plan import read_plan
from .._model.reading.files import read_file
from .._model.result import read_result
from .._model.snapshot import read_snapshot
from .._report.exports.notices import is_notice, notices
from .._report.formats import render
from .._report.subject import Subject, subject_of
from .._report.whole_run import with_ending, with_rounds
from .._search.model.effort import Timer
from .shared.documents import load_document, save_text
from .shared.options import refuse_overwriting, report_files
from .shared.progress import progress_writer

Document = TypeVar("Document")

_FORMAT_OF_SUFFIX = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".csv": "csv",
    ".sh": "shell",
    ".prom": "prometheus",
}


def write_report(module: AnsibleModule) -> dict[str, Any]:
    params, dest = module.params, module.params["dest"]
    form = params["format"] or _FORMAT_OF_SUFFIX.get(Path(dest or "").suffix.lower(), "text")
    refuse_overwriting(params, "dest", "snapshot_file", "plan_file", "result_file")
    timer = Timer(progress=progress_writer(module))
    snapshot = load_document(module, "snapshot", read_snapshot)
    timer.report("checking the report's figures")
    subject = subject_of(snapshot, _optional(module, "plan", read_plan), _optional(module, "result", read_result))
    if later := params["later_rounds"]:
        paths = [(each["plan_file"], each["result_file"]) for each in later]
        for file in (file for pair in paths for file in pair):
            refuse_overwriting({"dest": dest, "later_rounds": file}, "dest", "later_rounds")
        subject = with_rounds(subject, [(read_plan(read_file(p), p), read_result(read_file(r), r)) for p, r in paths])
    if params["ending"]:
        subject = with_ending(subject, **params["ending"])
    timer.report("writing the report")
    if form == "notices":
        params.pop("_report_files", None)
        return _write_notices(module, subject)
    files = report_files(params, "placement_report") if form in ("html", "shell") else {}
    params.pop("_report_files")  # or Ansible would send it back
    report = render(subject, form, files, params["view"], params["sort_by"], params["reverse"])
    if form == "shell":
        _warn_about_script(module, subject)
    returned = {"format": form, "summary": report.summary}
    if not dest:
        return {**returned, "changed": False, "content": report.content}
    # In check mode, an earlier task may only have pretended to create the folder.
    no_folder_yet = module.check_mode and not Path(dest).parent.exists()
    return {**returned, "changed": no_folder_yet or save_text(module, dest, report.content), "dest": dest}


def _write_notices(module: AnsibleModule, subject: Subject) -> dict[str, Any]:
    if not module.params["dest"]:
        raise InputError("dest: notices are files. Name a folder for them.")
    folder, letters = Path(module.params["dest"]), notices(subject, _start(module.params["starts_at"]))
    current = {each.file for each in letters}
    try:
        stale = [file for file in folder.glob("*.txt") if file.name not in current and is_notice(file)]
        if not module.check_mode:
            folder.mkdir(exist_ok=True)
            for file in stale:
                file.unlink()
    except OSError as error:
        raise InputError(f"{folder}: cannot hold the notices: {error.strerror}. Choose another folder.") from None
    saved = [not folder.is_dir() or save_text(module, str(folder / each.file), each.text) for each in letters]
    listed = [each._asdict() | {"file": str(folder.absolute() / each.file)} for each in letters]
    summary = [f"{counted(len(letters), 'notice')} for projects in {folder}"]
    return {"format": "notices", "summary": summary, "changed": bool(stale) or any(saved), "notices": listed}


def _start(text: str | None) -> datetime:
    with contextlib.suppress(ValueError):
        if (start := datetime.fromisoformat((text or "").strip())).tzinfo:
            return start
    raise InputError(f"starts_at: expected a time with its zone, such as 2026-03-01T02:00+01:00, found {text!r}.")


def _optional(module: AnsibleModule, option: str, read: Callable[[object, str], Document]) -> Document | None:
    given = module.params[option] is not None or module.params[f"{option}_file"]
    return load_document(module, option, read) if given else None


def _warn_about_script(module: AnsibleModule, subject: Subject) -> None:
    if subject.plan is None:
        module.warn("No plan was given, so the script makes no move.")
        return
    for warning in subject.check.warnings:
        module.warn(warning)
    if subject.result:
        module.warn("The script has every move of the plan, even those that the result lists as completed.")
