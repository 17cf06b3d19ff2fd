#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: drain_check
short_description: Tell whether hosts are empty, or would be after a plan
version_added: 0.1.0
description:
  - Names each server that keeps the hosts from being empty, with a remedy. Changes nothing, and does not fail if they
    are not empty.
  - Asks Nova and Placement directly, so it also sees servers that are being built there or migrated there, those that
    are soft-deleted, and moves off the hosts that await confirmation.
  - An allocation that no guest uses causes a warning, but the host still counts as empty.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.connection
  - evenkeel.cloud.progress
options:
  hosts:
    description: The hosts, by their own names, or by hypervisor name, inventory group, aggregate or pattern.
    type: list
    elements: str
    required: true
  plan:
    description: A plan that drains the hosts, which says why a server cannot move. Give this, O(plan_file) or neither.
    type: raw
  plan_file:
    description: A JSON or YAML file that holds that plan.
    type: path
  preview:
    description:
      - Whether to judge the hosts as the plan would leave them. Needs O(plan) or O(plan_file).
      - If the plan would break the policy's C(failover) rule where it holds now, that is a blocker too.
    type: bool
    default: false
  wait:
    description: The seconds to wait first for builds and migrations that involve the hosts. Any that have not ended by
      then are blockers.
    type: float
    default: 0
seealso:
  - module: evenkeel.cloud.compute_service
  - module: evenkeel.cloud.migration_plan
"""

EXAMPLES = r"""
- name: Look at a host before switching it off
  evenkeel.cloud.drain_check:
    hosts: [cmp02]
    wait: 60
  register: looked

- name: Go on only if it is empty
  ansible.builtin.assert:
    that: looked.empty
    fail_msg: "{{ looked.summary }}"
"""

RETURN = r"""
empty:
  description: Whether there are no RV(blockers).
  type: bool
  returned: success
blockers:
  description: What keeps the hosts from being empty.
  type: list
  elements: dict
  returned: success
  sample:
    - {code: server_locked, reason: it is locked, remedy: "Unlock it, or set drain_locked.", host: cmp02,
       server_id: 6f1c0d6e, server_name: db-1}
services:
  description: The hosts' services, with the keys of RV(evenkeel.cloud.compute_service#module:services).
  type: list
  elements: dict
  returned: success
confirmation_plan:
  description:
    - A plan with which M(evenkeel.cloud.live_migrate) confirms the cold migrations of stopped servers off the hosts,
      as a killed drain leaves them. Null if none awaits confirmation.
  type: dict
  returned: success
summary:
  description: One line that says whether the hosts are empty, and a line for each of up to 50 blockers.
  type: list
  elements: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.drain_check import check_drain
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.shared.options import INVENTORY_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INVENTORY_OPTIONS,
            **CONNECTION_OPTIONS,
            **PROGRESS_OPTIONS,
            "hosts": {"type": "list", "elements": "str", "required": True},
            "plan": {"type": "raw"},
            "plan_file": {"type": "path"},
            "preview": {"type": "bool", "default": False},
            "wait": {"type": "float", "default": 0},
        },
        mutually_exclusive=[("plan", "plan_file")],
        supports_check_mode=True,
    )
    run(module, check_drain)


if __name__ == "__main__":
    main()
