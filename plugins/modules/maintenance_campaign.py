#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: maintenance_campaign
short_description: Plan, run, list or close a maintenance campaign
version_added: 0.1.0
description:
  - The role C(evenkeel.cloud.maintenance) calls this module for each step of a campaign. The moves and your tasks come
    between the steps.
  - A campaign records its hosts in Nova, in the metadata of an aggregate that has no hosts.
  - Give the settings to the step V(preview) or V(plan). The steps of a wave read them from O(folder).
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - numpy
  - openstacksdk
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.connection
  - evenkeel.cloud.kubernetes
  - evenkeel.cloud.progress
options:
  step:
    description: What to do.
    type: str
    required: true
    choices:
      preview: Plan what is left of the campaign, and change nothing.
      plan: The same, as the first step of a run. It locks the campaign until the step report, or a step that fails.
      begin_wave: Choose the next wave on fresh facts, disable its hosts, and save its moves as a plan.
      clear_wave: After the moves, verify that the hosts are disabled and empty, and stop the servers that stay.
      await_wave: After your tasks, wait for the compute services.
      end_wave: After your check, record the hosts as done, start the stopped servers, and enable the hosts.
      report: Say what the run has done and left.
      give_up: End a run whose moves have failed, so that another run may begin.
      list: Show the open campaigns.
      close: Delete a campaign's record. This is refused while it has a host or a server out of service.
      unlock: Let a new run begin, after a run on another machine was killed.
  campaign:
    description: The campaign's name.
    type: str
  folder:
    description: The folder for the plans, the results and the state of this run. It is created if it is missing.
    type: path
    default: evenkeel-output
  policy:
    description: The policy, as a mapping or as text. Its goal is replaced by C(maintenance).
    type: raw
  policy_file:
    description: A file with the policy.
    type: path
  plan_file:
    description: An approved plan. Its policy is used, and its waves are kept where that is possible.
    type: path
  packed_plan:
    description: The same, as the artifact of an earlier AWX job.
    type: str
  hosts:
    description: Replaces the policy's C(maintenance.hosts). An entry is a host, a hypervisor, an inventory group, an
      aggregate or a pattern.
    type: list
    elements: str
  at_once:
    description: Replaces the policy's C(maintenance.at_once).
    type: int
  inventory:
    description: The name of each inventory host. Its value is Nova's name for that host, or empty if they are alike.
    type: dict
  hypervisors:
    description: As for M(evenkeel.cloud.placement_facts). Give it to V(preview), V(plan) and V(begin_wave).
    type: dict
  when_blocked:
    description: What to do about a host that cannot be emptied.
    type: str
    default: stop
    choices: [stop, skip]
  max_setbacks:
    description: How many waves in a row may fail to empty their hosts, before the run stops.
    type: int
    default: 2
  settle_timeout:
    description: Seconds to wait for builds and migrations on a host, and for a server to stop or start.
    type: int
    default: 900
  up_timeout:
    description: Seconds to wait for a compute service to be up.
    type: int
    default: 1800
  new_report:
    description: Whether a service counts as up only after a new report to Nova.
    type: bool
    default: true
  effort:
    description: Multiplies the work that the search may do.
    type: float
    default: 1
  limits:
    description: Options of M(evenkeel.cloud.live_migrate). The throttles are used for estimates, and the windows and
      the control value are obeyed between waves.
    type: dict
  passed:
    description: The inventory hosts on which your tasks, or your check, ended well.
    type: list
    elements: str
  playbook_pid:
    description:
      - The module stops waiting when this process has ended.
      - Leave it out. On a local connection, it is set to the process id of the playbook.
    type: int
attributes:
  check_mode:
    support: partial
    details: The steps of a wave are refused.
  diff_mode:
    support: none
seealso:
  - module: evenkeel.cloud.migration_plan
"""

EXAMPLES = r"""
- name: Preview a night with two hosts in each wave
  evenkeel.cloud.maintenance_campaign:
    step: preview
    at_once: 2

- name: List the open campaigns
  evenkeel.cloud.maintenance_campaign:
    step: list
"""

RETURN = r"""
summary:
  description: Lines for the job's log.
  type: list
  elements: str
  returned: except for the steps of a wave
refusal:
  description: Why the run may not begin, or empty text.
  type: str
  returned: for preview and plan
more:
  description: Whether the run should begin another wave.
  type: bool
  returned: for plan and the steps of a wave
waves_left:
  description: How many waves the latest plan still has.
  type: int
  returned: for preview, plan and the steps of a wave
hosts:
  description: The wave's hosts, as Nova names them.
  type: list
  elements: str
  returned: for begin_wave
moves:
  description: How many moves the wave has.
  type: int
  returned: for begin_wave
plan_file:
  description: The wave's moves, if it has any.
  type: str
  returned: for begin_wave
result_file:
  description: Where the result of those moves must be saved.
  type: str
  returned: for begin_wave
may_retry:
  description: Whether the run plans again after a harmless failure of a move.
  type: bool
  returned: for begin_wave
inventory_hosts:
  description: The inventory hosts on which your tasks, or your check, may run now.
  type: list
  elements: str
  returned: for clear_wave and await_wave
ticket:
  description: Text that is new in each step. A host marks the end of its tasks with it, so that no older mark counts.
  type: str
  returned: for the steps of a wave
outcome:
  description: The C(status), C(ended_by), C(done), C(waiting), C(skipped_hosts), C(out_of_service), C(completed_moves)
    and C(failed_moves).
  type: dict
  returned: for report
campaigns:
  description: Each campaign's C(name), its hosts that are C(done) or C(out_of_service), and its C(stopped) servers.
  type: list
  elements: dict
  returned: for list
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.maintenance_campaign import run_step
from ..module_utils._ansible.shared.cancel import CANCEL_OPTIONS
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.shared.kubernetes import KUBERNETES_OPTIONS
from ..module_utils._ansible.shared.options import INVENTORY_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run

_STEPS = [
    *("preview", "plan", "begin_wave", "clear_wave", "await_wave", "end_wave", "report", "give_up"),
    *("list", "close", "unlock"),
]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INVENTORY_OPTIONS,
            **CONNECTION_OPTIONS,
            **KUBERNETES_OPTIONS,
            **PROGRESS_OPTIONS,
            **CANCEL_OPTIONS,
            "step": {"type": "str", "required": True, "choices": _STEPS},
            "campaign": {"type": "str"},
            "folder": {"type": "path", "default": "evenkeel-output"},
            "policy": {"type": "raw"},
            "policy_file": {"type": "path"},
            "plan_file": {"type": "path"},
            "packed_plan": {"type": "str"},
            "hosts": {"type": "list", "elements": "str"},
            "at_once": {"type": "int"},
            "inventory": {"type": "dict"},
            "hypervisors": {"type": "dict"},
            "when_blocked": {"type": "str", "default": "stop", "choices": ["stop", "skip"]},
            "max_setbacks": {"type": "int", "default": 2},
            "settle_timeout": {"type": "int", "default": 900},
            "up_timeout": {"type": "int", "default": 1800},
            "new_report": {"type": "bool", "default": True},
            "effort": {"type": "float", "default": 1},
            "limits": {"type": "dict"},
            "passed": {"type": "list", "elements": "str", "no_log": False},
        },
        mutually_exclusive=[
            ("policy", "policy_file", "plan_file", "packed_plan"),
            ("hosts", "plan_file", "packed_plan"),
            ("at_once", "plan_file", "packed_plan"),
        ],
        supports_check_mode=True,
    )
    run(module, run_step)


if __name__ == "__main__":
    main()
