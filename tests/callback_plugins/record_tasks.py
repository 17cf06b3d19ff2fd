"""An Ansible callback that appends each task's result to a file, leaving the default output as it is."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record_tasks"

    def v2_runner_on_ok(self, result: Any) -> None:
        _record("ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        _record("failed", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        _record("skipped", result)


def _record(status: str, result: Any) -> None:
    # ansible-core 2.19 made these attributes public.
    task, data = (result.task, result.result) if hasattr(result, "task") else (result._task, result._result)
    entry = {"name": task.name or task.action, "action": task.action, "status": status, "result": data}
    with Path(os.environ["RECORD_TASKS_FILE"]).open("a") as file:
        print(json.dumps(entry, default=_plain), file=file)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.event.msg if hasattr(value, "event") else str(value)  # warnings are objects from 2.19
