"""The work of snapshot_edit."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import InputError
from .._model.reading.records import to_data
from .._model.snapshot import read_snapshot
from .._policy.reading import read_policy_for
from .._report.formatting import printable
from .._what_if.anonymising import anonymised
from .._what_if.changes import read_changes
from .._what_if.editing import doubts, edited
from .shared.options import inventory_groups, refuse_overwriting

_INPUTS = ("snapshot_file", "changes_file", "policy_file")


def edit_snapshot(module: AnsibleModule) -> dict[str, Any]:
    from .shared.documents import check_destination, load_document, save_document, snapshot_summary

    params, dest, groups = module.params, module.params["dest"], inventory_groups(module.params)
    _check_options(params)
    destinations = [path for path in (dest, params["policy_dest"]) if path]
    for path in destinations if not module.check_mode else ():
        check_destination(path, params["unsafe_writes"])
    changes = load_document(module, "changes", read_changes)
    snapshot = edited(load_document(module, "snapshot", read_snapshot), changes, groups)
    for doubt in doubts(snapshot, changes):
        module.warn(printable(doubt))
    result: dict[str, Any] = {"crashes": bool(changes.crash)}
    if params["anonymise"]:
        snapshot, policy = anonymised(
            snapshot, load_document(module, "policy", partial(read_policy_for, snapshot, groups=groups))
        )
        result["policy"] = to_data(policy)
    document = to_data(snapshot)

    def save(path: str | None, data: Any) -> bool:
        if not path:
            return False
        # In check mode, the task that would create the folder has not.
        return (module.check_mode and not Path(path).parent.is_dir()) or save_document(module, path, data)

    changed = [save(dest, document), save(params["policy_dest"], result.get("policy"))]
    fact = snapshot_summary(document, dest) if dest else document
    return {**result, "changed": any(changed), "ansible_facts": {"evenkeel_snapshot": fact}}


def _check_options(params: dict[str, Any]) -> None:
    for option in ("policy", "policy_file", "policy_dest"):
        if params[option] and not params["anonymise"]:
            raise InputError(f"{option}: a policy is read only to be anonymised. Set anonymise, or leave it out.")
    refuse_overwriting(params, "dest", *_INPUTS)
    refuse_overwriting(params, "policy_dest", *_INPUTS, "dest")
