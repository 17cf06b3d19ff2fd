"""The commands that findings suggest."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

UNSAVED_POLICY = "YOUR-POLICY.yml"  # stands for a policy that was given inline, which may hold secrets


class Commands(NamedTuple):
    """They repeat what the audit was given, since a plan without the operator's policy could break its rules."""

    policy_file: str | None = None
    zones: Sequence[str] = ()

    def plan(self, settings: object = None, **variables: object) -> str:
        """The playbook takes no `settings` beside a policy file, so a remedy must name them too."""
        policy = {"policy_file": self.policy_file} if self.policy_file else {"policy": settings}
        return playbook("plan", **policy, zones=self.zones, **variables)


def playbook(name: str, **variables: object) -> str:
    """As JSON, since Ansible would split key=value at a space in a name."""
    given = {f"evenkeel_{key}": value for key, value in variables.items() if value}
    return shlex.join(["ansible-playbook", f"evenkeel.cloud.{name}", *(["-e", json.dumps(given)] if given else [])])
