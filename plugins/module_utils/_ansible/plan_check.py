"""The work of plan_check."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._model.errors import abridge
from .._model.plan import read_plan
from .._model.reading.records import to_data
from .._model.snapshot import read_snapshot


def check(module: AnsibleModule) -> dict[str, Any]:
    from .._checking.plan_check import check_plan
    from .shared.documents import load_document

    checked = check_plan(load_document(module, "snapshot", read_snapshot), load_document(module, "plan", read_plan))
    result = to_data(checked)
    for warning in result.pop("warnings"):
        module.warn(warning)
    if checked.problems:
        reasons = abridge((problem.reason for problem in checked.problems), separator="; ")
        return {**result, "safe": False, "failed": True, "msg": f"The plan is not safe: {reasons}. Plan again."}
    return {**result, "safe": True, "changed": False}
