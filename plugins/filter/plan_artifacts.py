# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: plan_artifacts
short_description: Turn a plan into artifacts for an AWX workflow
version_added: 0.1.0
description:
  - Packs a plan for a later job, which shares no disk with this one, and adds a digest for whoever approves it.
  - Neither shows any text that tenants chose, so both are safe as extra variables.
author:
  - The Evenkeel maintainers
positional: suffix
options:
  _input:
    description: The plan, as M(evenkeel.cloud.migration_plan) returns it.
    type: dict
    required: true
  suffix:
    description: Text to add to the name of each artifact. AWX merges the artifacts of parallel jobs by name, so give
      each job its own suffix.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Publish the plan
  ansible.builtin.set_stats:
    data: "{{ ansible_facts.evenkeel_plan | evenkeel.cloud.plan_artifacts }}"
    aggregate: false
"""

RETURN = r"""
_value:
  description:
    - C(evenkeel_packed_plan), for O(evenkeel.cloud.live_migrate#module:packed_plan), and C(evenkeel_plan_digest).
  type: dict
"""

import json
from collections.abc import Callable
from typing import Any

from ..module_utils._model.packed import pack_plan
from ..module_utils._model.plan import read_plan
from ..module_utils._report.exports.plan_digest import plan_digest


def plan_artifacts(data: object, suffix: str = "") -> dict[str, Any]:
    plan = read_plan(json.loads(json.dumps(data, default=str)))  # plain values, in place of Ansible's own types
    return {f"evenkeel_packed_plan{suffix}": pack_plan(plan), f"evenkeel_plan_digest{suffix}": plan_digest(plan)}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"plan_artifacts": plan_artifacts}
