# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..plugin_utils._action import ModuleAction

_FOLDER = Path(__file__).parents[1] / "plugin_utils/report"


def report_files() -> dict[str, str]:
    """The text of the report's templates, styles and scripts, by file name."""
    return {path.name: path.read_text(encoding="utf-8") for path in _FOLDER.glob("[a-z]*.*")}


class ActionModule(ModuleAction):
    """Ansible sends a module only its Python files, so the report's other files travel as an argument."""

    reports_progress = True

    def own_arguments(self) -> dict[str, Any]:
        # As one text. Ansible blanks out each no_log value wherever it is returned, and a report contains these files.
        return {"_report_files": json.dumps(report_files())}
