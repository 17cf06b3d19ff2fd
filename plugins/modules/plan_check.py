#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: plan_check
short_description: Check that every step of a migration plan is safe
version_added: 0.1.0
description:
  - Replays a plan on a snapshot, one move at a time, under the policy that the plan carries.
  - A step is safe when the server can move and is on its source, and the target is enabled, is up and has room.
  - The step must break no zone, server group or C(never_with) rule. The plan must not leave C(always_with) partners
    apart.
  - Fails the task if the plan is unsafe. To go on instead, set C(failed_when=false) and test RV(safe).
  - Needs no cloud and no openstacksdk.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
options:
  plan:
    description: The plan, as M(evenkeel.cloud.migration_plan) returns it or as JSON or YAML text. Give this or
      O(plan_file).
    type: raw
  plan_file:
    description: A JSON or YAML file that holds the plan. Give this or O(plan).
    type: path
attributes:
  check_mode:
    details: Never changes anything.
seealso:
  - module: evenkeel.cloud.migration_plan
  - module: evenkeel.cloud.live_migrate
"""

EXAMPLES = r"""
- name: Check a move that was written by hand
  evenkeel.cloud.plan_check:
    snapshot:
      hosts:
        - {name: cmp01, vcpus: 8, memory_mb: 16384}
        - {name: cmp02, vcpus: 8, memory_mb: 2048}
      servers:
        - {id: s1, name: web-1, host: cmp01, vcpus: 2, memory_mb: 4096}
    plan:
      moves:
        - {server_id: s1, source: cmp01, target: cmp02}
  register: verdict
  failed_when: false

- name: Show why it is not safe
  ansible.builtin.debug:
    msg: "{{ verdict.problems | map(attribute='reason') }}"
  when: not verdict.safe
"""

RETURN = r"""
safe:
  description: Whether every step is safe.
  type: bool
  returned: when the snapshot and the plan could be read
problems:
  description: Each problem that was found, in the order of the moves.
  type: list
  elements: dict
  returned: when the snapshot and the plan could be read
  contains:
    code:
      description: A stable name for the kind of problem.
      type: str
      sample: no_room_memory
    reason:
      description: The problem, as text.
      type: str
    step:
      description: The number of the move, from 1. Null for a fault of the whole plan.
      type: int
    server_id:
      description: The server concerned, if there is one.
      type: str
before:
  description: The snapshot's figures, with the keys of the plan's C(before).
  type: dict
  returned: when the snapshot and the plan could be read
after:
  description: The figures once every move is made.
  type: dict
  returned: when the snapshot and the plan could be read
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.plan_check import check
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    alternatives = [("snapshot", "snapshot_file"), ("plan", "plan_file")]
    module = AnsibleModule(
        argument_spec={
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "plan": {"type": "raw"},
            "plan_file": {"type": "path"},
        },
        required_one_of=alternatives,
        mutually_exclusive=alternatives,
        supports_check_mode=True,
    )
    run(module, check)


if __name__ == "__main__":
    main()
