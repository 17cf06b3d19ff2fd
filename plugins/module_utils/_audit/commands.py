"""The commands that findings suggest."""

from __future__ import annotations

import json
import shlex


def playbook(name: str, **variables: object) -> str:
    """As JSON, since Ansible would split key=value at a space in a name."""
    given = {f"evenkeel_{key}": value for key, value in variables.items()}
    return shlex.join(["ansible-playbook", f"evenkeel.cloud.{name}", *(["-e", json.dumps(given)] if given else [])])
