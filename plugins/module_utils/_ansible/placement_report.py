"""The work of placement_report."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ansible.module_utils.basic import AnsibleModule

from .._model.plan import read_plan
from .._model.result import read_result
from .._model.snapshot import read_snapshot
from .._report.formats import render
from .._report.subject import Subject, subject_of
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
    timer.report("writing the report")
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
