"""The work of placement_audit."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.audit import SEVERITIES, Audit
from .._model.errors import InputError
from .._model.reading.records import to_data
from .._model.snapshot import Snapshot, read_snapshot
from .._policy.reading import read_policy_for
from .._report.exports.prometheus import audit_metric_lines
from .._report.formatting import audit_headline
from .._report.text.audit_text import audit_lines
from .shared.options import inventory_groups, names_in, refuse_overwriting, report_files, with_zones
from .shared.progress import progress_writer

_SUFFIXES = (".json", ".txt", ".html", ".htm", ".prom")


def audit_placement(module: AnsibleModule) -> dict[str, Any]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as for migration_plan
    from .._audit.auditor import audit
    from .._audit.commands import UNSAVED_POLICY, Commands
    from .._search.model.effort import Timer
    from .shared.documents import check_destination, load_document, save_document, save_text
    from .shared.policy import load_policy

    params = module.params
    if unknown := [path for path in params["reports"] if Path(path).suffix.lower() not in _SUFFIXES]:
        raise InputError(f"reports: {unknown[0]} names no format. End it with one of {', '.join(_SUFFIXES)}.")
    paths = [path for path in (params["dest"], *params["reports"]) if path]
    for path in paths:
        refuse_overwriting({**params, "dest": path}, "dest", "snapshot_file", "policy_file")
    # In check mode, an earlier task may only have pretended to create the folder.
    written = [path for path in paths if not module.check_mode or Path(path).parent.is_dir()]
    for path in written:
        check_destination(path, params["unsafe_writes"])
    policy_file = params["policy_file"] and str(Path(params["policy_file"]).absolute())
    commands = Commands(policy_file or (UNSAVED_POLICY if params["policy"] else None), names_in(params["zones"]))
    snapshot = load_document(module, "snapshot", read_snapshot)
    policy = load_policy(module, partial(read_policy_for, snapshot, groups=inventory_groups(params)))
    found = audit(snapshot, with_zones(policy, params["zones"]), Timer(progress=progress_writer(module)), commands)

    document, changed = to_data(found), written != paths
    for path in written:
        text = _report(module, found, snapshot, Path(path).suffix.lower())
        changed |= save_text(module, path, text) if text else save_document(module, path, document)
    params.pop("_report_files")  # or Ansible would send it back
    result = {key: document[key] for key in ("findings", "capacity", "unchecked")}
    result |= {"changed": changed, "summary": audit_lines(found, snapshot, for_a_log=True)}
    result["counts"] = {each: found.count(each) for each in SEVERITIES}
    if params["fail_on"] != "never" and any(map(found.count, SEVERITIES[: SEVERITIES.index(params["fail_on"]) + 1])):
        return {**result, "failed": True, "msg": f"The audit has {audit_headline(found)}"}
    return result


def _report(module: AnsibleModule, found: Audit, snapshot: Snapshot, suffix: str) -> str | None:
    """None for JSON."""
    if suffix in (".html", ".htm"):
        from .._report.html.audit import render_audit

        return render_audit(found, snapshot, report_files(module.params, "placement_audit"))
    if suffix in (".txt", ".prom"):
        return "\n".join(audit_lines(found, snapshot) if suffix == ".txt" else audit_metric_lines(found)) + "\n"
    return None
