#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: compute_service
short_description: Disable compute services for a drain, and enable them again
version_added: 0.1.0
description:
  - Disables the hosts' compute services with a reason that begins with C(evenkeel drain). It enables only the services
    that have such a reason, so it needs no local state.
  - A service that someone else disabled stays disabled, and keeps its reason.
  - If Nova disabled a service itself, with a reason that begins with C(AUTO:), then V(disabled) replaces that reason
    with ours. Otherwise Nova would enable the service again as soon as libvirt is back.
  - Every host name is checked before anything changes.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk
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
  state:
    description: What to do.
    type: str
    required: true
    choices:
      disabled: Disable those that are enabled.
      up: Wait until all are up, and change nothing.
      enabled: Wait until all are up, and then enable those that Evenkeel disabled.
  note:
    description: Text to add to the reason, such as a ticket number. A service that is already disabled keeps its
      reason.
    type: str
  timeout:
    description: Seconds to wait for the services to be up. After that the task fails, and enables none.
    type: float
    default: 1800
  new_report:
    description:
      - Whether a service counts as up only once it has reported to Nova since the task began.
      - Nova still shows a stopped service as up for C(service_down_time), which is one minute by default. A running
        service reports every 10 seconds.
    type: bool
    default: true
  playbook_pid:
    description:
      - The module stops waiting when this process has ended.
      - Leave it out. On a local connection, it is set to the process id of the playbook.
    type: int
attributes:
  check_mode:
    details: Does not wait.
  diff_mode:
    support: full
seealso:
  - module: evenkeel.cloud.drain_check
"""

EXAMPLES = r"""
- name: Keep new servers off a host
  evenkeel.cloud.compute_service:
    hosts: [cmp01]
    state: disabled
    note: new firmware

- name: Enable it again, without waiting for its next report, since it was not restarted
  evenkeel.cloud.compute_service:
    hosts: [cmp01]
    state: enabled
    new_report: false
"""

RETURN = r"""
services:
  description: The services as the task leaves them, in the order of O(hosts).
  type: list
  elements: dict
  returned: success
  contains:
    host:
      description: The host's name.
      type: str
    enabled:
      description: Whether the scheduler may use it.
      type: bool
    up:
      description: Whether it is up, and not forced down.
      type: bool
    disabled_reason:
      description: Nova's record of why it is disabled, or null.
      type: str
      sample: "evenkeel drain: new firmware"
    ours:
      description: Whether Evenkeel disabled it.
      type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.compute_service import set_services
from ..module_utils._ansible.shared.cancel import CANCEL_OPTIONS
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
            **CANCEL_OPTIONS,
            "hosts": {"type": "list", "elements": "str", "required": True},
            "state": {"type": "str", "required": True, "choices": ["disabled", "up", "enabled"]},
            "note": {"type": "str"},
            "timeout": {"type": "float", "default": 1800},
            "new_report": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    run(module, set_services)


if __name__ == "__main__":
    main()
