#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_report
short_description: Report on a cloud's placement, a migration plan or a run
version_added: 0.1.0
description:
  - Turns a snapshot, with or without a plan and a result, into a page, a table, metrics or a script.
  - Fails if the plan or the result does not belong to the snapshot. Give the snapshot from which the plan was made.
  - Checks the plan as M(evenkeel.cloud.plan_check) does. A report says if it is unsafe, and a script is refused.
  - Needs no cloud and no openstacksdk.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
  - evenkeel.cloud.progress
  - ansible.builtin.files
options:
  plan:
    description: The plan, as M(evenkeel.cloud.migration_plan) returns it or written by hand. Or give O(plan_file).
    type: raw
  plan_file:
    description: A JSON or YAML file that holds the plan.
    type: path
  result:
    description: The result of a run, as M(evenkeel.cloud.live_migrate) saves it. Or give O(result_file).
    type: raw
  result_file:
    description: A JSON or YAML file that holds the result.
    type: path
  later_rounds:
    description: The rounds that followed O(plan) and O(result), in order. The report then tells the whole run.
    type: list
    elements: dict
    suboptions:
      plan_file: {description: The round's plan., type: path, required: true}
      result_file: {description: The round's result., type: path, required: true}
  ending:
    description: How the run ended, if its result does not show that, as when a task of your own failed afterwards.
    type: dict
    suboptions:
      status: {description: The status of the whole run., type: str, choices: [failed, partial], required: true}
      reason: {description: A sentence for the report., type: str, required: true}
  format:
    description:
      - What to write.
      - By default it follows the ending of O(dest), which is C(.html), C(.md), C(.csv), C(.sh) or C(.prom).
        With another ending or no O(dest), it is V(text).
    type: str
    choices:
      html: One page that needs no network.
      markdown: The verdict and short tables, for a ticket.
      text: The verdict and short tables, for a job log.
      csv: A row for each server or move.
      shell: The plan as C(openstack server migrate) commands that check each move and stop at the first failure.
      prometheus: Gauges for node_exporter's textfile collector.
      notices: A letter to each project, of which of its servers will move and when. O(dest) is their folder, from
        which earlier notices are removed. It needs a plan and O(starts_at).
  starts_at:
    description: For V(notices), when you will start the run, with the time zone, such as C(2026-03-01T02:00+01:00).
    type: str
  view:
    description:
      - What the formats V(text), V(markdown) and V(csv) show.
    type: str
    choices:
      summary: The default of V(text) and V(markdown). It stays short on a large cloud.
      map: For V(text) and V(markdown), every host of the snapshot with its servers, their sizes and measured load.
      servers: For V(csv), and its default with a snapshot alone.
      moves: For V(csv), and its default with a plan or a result.
  sort_by:
    description:
      - The order of the snapshot's hosts in V(text), V(markdown) and V(csv), lowest first.
      - V(load), V(disk) and V(network) need measured load. Hosts without that figure come last.
    type: str
    choices: [name, servers, vcpus_used, memory_used, memory_free, load, disk, network]
    default: name
  reverse:
    description: Put the highest first.
    type: bool
    default: false
  dest:
    description:
      - The file to write. It is replaced in one step, and only if its content differs. Its folder must exist.
      - Without it, the report is returned as RV(content).
    type: path
attributes:
  check_mode:
    details: Says whether O(dest) would change, and writes nothing.
seealso:
  - module: evenkeel.cloud.placement_facts
  - module: evenkeel.cloud.migration_plan
  - module: evenkeel.cloud.live_migrate
"""

EXAMPLES = r"""
- name: Describe a small cloud and a move
  ansible.builtin.set_fact:
    small_cloud:
      hosts:
        - {name: cmp01, vcpus: 8, memory_mb: 16384}
        - {name: cmp02, vcpus: 8, memory_mb: 16384}
      servers:
        - {id: s1, name: web-1, host: cmp01, vcpus: 2, memory_mb: 4096}
        - {id: s2, name: web-2, host: cmp01, vcpus: 2, memory_mb: 4096}
    one_move:
      moves:
        - {server_id: s1, source: cmp01, target: cmp02}

- name: Describe the plan for a ticket
  evenkeel.cloud.placement_report:
    snapshot: "{{ small_cloud }}"
    plan: "{{ one_move }}"
    format: markdown
  register: ticket

- name: Show it
  ansible.builtin.debug:
    msg: "{{ ticket.content.splitlines() }}"

- name: Save the plan as openstack commands
  evenkeel.cloud.placement_report:
    snapshot: "{{ small_cloud }}"
    plan: "{{ one_move }}"
    format: shell
    dest: moves.sh
    mode: "0750"
"""

RETURN = r"""
content:
  description: The report.
  type: str
  returned: without O(dest)
dest:
  description: The file that holds the report.
  type: str
  returned: with O(dest)
format:
  description: The format that was written.
  type: str
  returned: success
  sample: markdown
notices:
  description: For each project, its C(project_id), C(project_name), number of C(servers), C(file) and C(text).
  type: list
  elements: dict
  returned: with O(format=notices)
summary:
  description:
    - Lines for a job log, the verdict first, whatever the format.
    - With O(view=map), the map of a small cloud, or else the first 20 hosts without their servers.
  type: list
  elements: str
  returned: success
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.shared.options import REPORT_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run

_SORT_KEYS = ["name", "servers", "vcpus_used", "memory_used", "memory_free", "load", "disk", "network"]
_ROUND = {name: {"type": "path", "required": True} for name in ("plan_file", "result_file")}
_ENDING = {
    "status": {"type": "str", "choices": ["failed", "partial"], "required": True},
    "reason": {"type": "str", "required": True},
}


def report(module: AnsibleModule) -> dict[str, Any]:
    from ..module_utils._ansible.placement_report import write_report

    return write_report(module)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **PROGRESS_OPTIONS,
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "plan": {"type": "raw"},
            "plan_file": {"type": "path"},
            "result": {"type": "raw"},
            "result_file": {"type": "path"},
            "later_rounds": {"type": "list", "elements": "dict", "options": _ROUND},
            "ending": {"type": "dict", "options": _ENDING},
            "format": {"type": "str", "choices": ["html", "markdown", "text", "csv", "shell", "prometheus", "notices"]},
            "starts_at": {"type": "str"},
            "view": {"type": "str", "choices": ["summary", "map", "servers", "moves"]},
            "sort_by": {"type": "str", "choices": _SORT_KEYS, "default": "name"},
            "reverse": {"type": "bool", "default": False},
            "dest": {"type": "path"},
            **REPORT_OPTIONS,
        },
        required_one_of=[("snapshot", "snapshot_file")],
        mutually_exclusive=[("snapshot", "snapshot_file"), ("plan", "plan_file"), ("result", "result_file")],
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, report)


if __name__ == "__main__":
    main()
