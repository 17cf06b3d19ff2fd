"""A run's result on its way to its file and back to Ansible."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._migration.apply import Applied
from .._model.errors import InputError
from .._model.files import read_file
from .._model.records import to_data
from .._model.result import Result, read_result
from .._report.result_text import failure_message, headline, host_diff, result_lines
from .._report.table import printable
from .documents import check_destination, save_document


def result_saver(module: AnsibleModule) -> Callable[[Result], object]:
    """Refuses a bad `result_file` at once, before anything moves."""
    path, plan_file = module.params["result_file"], module.params["plan_file"]
    if not path or module.check_mode:
        return lambda result: None
    check_destination(path)
    if plan_file and Path(path).resolve() == Path(plan_file).resolve():
        raise InputError(f"{path}: result_file would overwrite the plan. Name another file.")

    def save(result: Result) -> None:
        try:
            save_document(module, path, to_data(result))
        except InputError:
            raise
        except Exception as error:  # Ansible's atomic_move raises nothing narrower
            raise InputError(f"{path}: cannot be written: {error}") from None

    return save


def has_earlier_result(module: AnsibleModule) -> bool:
    """Anything else in `result_file`, such as the plan when two options are swapped, must outlive a false start."""
    if not (path := module.params["result_file"]):
        return False
    try:
        read_result(read_file(path))
    except InputError:
        return False
    return True


def module_result(module: AnsibleModule, applied: Applied) -> dict[str, Any]:
    result, data = applied.result, to_data(applied.result)
    for warning in result.warnings:
        module.warn(printable(warning))
    returned = {
        key: data[key]
        for key in ("status", "moves", "problems", "before", "after", "predicted", "stopped_by", "statistics")
    }
    returned["next_batch"] = [data["moves"][step - 1] for step in applied.next_batch]
    returned |= {"changed": applied.changed, "remaining": applied.remaining, "summary": result_lines(result)}
    if module._diff and applied.changed:
        returned["diff"] = host_diff(result.moves[step - 1] for step in applied.steps)
    if result.status == "failed":
        return {**returned, "failed": True, "msg": failure_message(result)}
    if result.status == "partial" and not applied.remaining and not module.check_mode:
        module.warn(f"Not every move of the plan was made. {headline(result)}")
    return returned
