#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: role_step
short_description: Run one step of the collection's own roles
version_added: 0.1.0
description:
  - B(This is private to the collection, and can change in any release.) Use the roles or the other modules.
  - It calls several of the collection's modules in one task, as the roles' variables ask, which keeps the log short.
    C(module_defaults) still apply to each of those modules.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
extends_documentation_fragment:
  - evenkeel.cloud.attributes
options:
  step:
    description: The name of the step. Each step may take further options.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Save a small cloud
  ansible.builtin.copy:
    content: "{hosts: [{name: cmp01, vcpus: 16, memory_mb: 65536}], servers: []}\n"
    dest: cloud.yml
    mode: "0644"

- name: Plan, as the role rebalance does
  evenkeel.cloud.role_step:
    step: plan
  vars:
    rebalance_snapshot_file: cloud.yml
"""

RETURN = r"""
must_fail:
  description: Whether the role is to fail with C(msg), which it does in its next task.
  type: bool
  returned: by the steps that do a role's whole work
"""
