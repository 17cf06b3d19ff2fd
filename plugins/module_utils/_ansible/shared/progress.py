"""The module's side of live progress: lines appended to a file, which the action plugin shows as they come."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.parameters import remove_values

from ..._report.formatting import printable

PROGRESS_OPTIONS = {"progress_file": {"type": "path"}}


def progress_writer(module: AnsibleModule) -> Callable[[str], None]:
    """A callback that reports one line, and never interrupts the work."""
    path = module.params["progress_file"]

    def write(line: str) -> None:
        if path:
            with contextlib.suppress(OSError), Path(path).open("a", encoding="utf-8") as file:
                file.write(printable(remove_values(line, module.no_log_values)) + "\n")

    return write
