#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_audit
short_description: Find what is wrong with a cloud, and what to do about it
version_added: 0.1.0
description:
  - Gives ranked findings on hosts, servers, rules, failover and balance, each with its remedy.
  - Counts how many more servers of each flavor fit in each zone.
  - Only reads. It needs no cloud and no openstacksdk. The collection's C(docs/guide/audit.md) lists the findings.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - numpy
  - pygad
  - pyyaml
  - jinja2, for HTML
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
  - evenkeel.cloud.documents.policy
  - evenkeel.cloud.progress
  - ansible.builtin.files
options:
  zones:
    description: Audit only these zones. This replaces C(scope.zones) in the policy.
    type: list
    elements: str
  dest:
    description: Write the audit to this file. It is JSON, unless the name ends as under O(reports).
    type: path
  reports:
    description: Further files to write. The end of each name chooses its format, which is C(.txt), C(.html), C(.json),
      or C(.prom) for Prometheus.
    type: list
    elements: path
    default: []
  fail_on:
    description: Fail the task if a finding has this severity or a graver one. The files are written first.
    type: str
    choices: [critical, warning, note, never]
    default: never
attributes:
  check_mode:
    details: Writes no file.
seealso:
  - module: evenkeel.cloud.placement_facts
  - module: evenkeel.cloud.migration_plan
"""

EXAMPLES = r"""
- name: Audit a cloud in which a host is down
  evenkeel.cloud.placement_audit:
    snapshot:
      hosts:
        - {name: cmp01, vcpus: 8, memory_mb: 16384, up: false}
        - {name: cmp02, vcpus: 8, memory_mb: 16384}
      servers:
        - {id: s1, name: web-1, host: cmp01, vcpus: 2, memory_mb: 4096}
  register: audit

- name: Show the findings
  ansible.builtin.debug:
    msg: "{{ audit.summary }}"
"""

RETURN = r"""
findings:
  description: The findings, the gravest first.
  type: list
  elements: dict
  returned: when the snapshot and the policy could be read
  contains:
    code:
      description: A stable name for the kind of finding.
      type: str
      sample: host_down
    severity:
      description: One of V(critical), V(warning) and V(note).
      type: str
    reason:
      description: What is wrong.
      type: str
    remedy:
      description: What to do.
      type: str
    command:
      description: A command of Evenkeel's that helps, for a shell. Null if there is none.
      type: str
    hosts:
      description: The hosts concerned.
      type: list
      elements: str
    server_ids:
      description: The servers concerned.
      type: list
      elements: str
    count:
      description: How many findings it stands for. After 20 of one code and severity, one entry holds the rest.
      type: int
counts:
  description: The number of findings, by severity.
  type: dict
  returned: when the snapshot and the policy could be read
capacity:
  description: For each C(zone) and C(flavor), how many C(servers) there are, how many C(more) fit, and what
    C(runs_out) first on most hosts.
  type: list
  elements: dict
  returned: when the snapshot and the policy could be read
unchecked:
  description: What the audit could not check, and why.
  type: list
  elements: str
  returned: when the snapshot and the policy could be read
summary:
  description: The audit as lines of text, short enough for a job log.
  type: list
  elements: str
  returned: when the snapshot and the policy could be read
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.placement_audit import audit_placement
from ..module_utils._ansible.shared.options import INVENTORY_OPTIONS, REPORT_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INVENTORY_OPTIONS,
            **PROGRESS_OPTIONS,
            **REPORT_OPTIONS,
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "policy": {"type": "raw"},
            "policy_file": {"type": "path"},
            "zones": {"type": "list", "elements": "str"},
            "dest": {"type": "path"},
            "reports": {"type": "list", "elements": "path", "default": []},
            "fail_on": {"type": "str", "choices": ["critical", "warning", "note", "never"], "default": "never"},
        },
        required_one_of=[("snapshot", "snapshot_file")],
        mutually_exclusive=[("snapshot", "snapshot_file"), ("policy", "policy_file")],
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, audit_placement)


if __name__ == "__main__":
    main()
