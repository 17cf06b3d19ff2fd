#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rank_hosts
short_description: Choose the best host for new or existing servers
version_added: 0.1.0
description:
  - Filters and weighs the hosts by the policy that M(evenkeel.cloud.migration_plan) uses, so that a rebalance finds no
    better host for a server that was placed here.
  - Servers are placed one after another, and each sees those before it.
  - Changes and reserves nothing, and needs no cloud. If no host can take a server, the task warns and does not fail.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
  - evenkeel.cloud.documents.policy
options:
  servers:
    description:
      - The servers to place, at most 1,000. One with a size or a flavor is new, and any other must exist.
    type: list
    elements: dict
    required: true
    suboptions:
      id:
        description: The id of an existing server.
        type: str
      name:
        description: The name of a new server, or of one existing server.
        type: str
      priority:
        description: A server with a higher priority is placed first. Equal ones are placed in the order given. The
          default is 0.
        type: float
      flavor:
        description: The name of a flavor in the snapshot.
        type: str
      vcpus:
        description: Its vCPUs. Overrides the flavor.
        type: int
      memory_mb:
        description: Its memory. Overrides the flavor.
        type: int
      disk_gb:
        description: The disk that it takes on its host. Overrides the flavor.
        type: int
      zone:
        description: The availability zone that a new server must be in.
        type: str
      project:
        description: The id or name of a new server's project.
        type: str
      tags:
        description: A new server's tags.
        type: list
        elements: str
      metadata:
        description: A new server's metadata.
        type: dict
      server_group:
        description: The id or name of the server group that a new server joins.
        type: str
  max_hosts:
    description: The most hosts to list in a cost table, and under each filter.
    type: int
    default: 100
seealso:
  - module: evenkeel.cloud.placement_facts
  - module: evenkeel.cloud.migration_plan
"""

EXAMPLES = r"""
- name: Choose hosts for a new database and a new web server
  evenkeel.cloud.rank_hosts:
    snapshot:
      hosts:
        - {name: cmp01, vcpus: 16, memory_mb: 65536}
        - {name: cmp02, vcpus: 16, memory_mb: 65536}
      servers:
        - {id: s1, name: db-1, host: cmp01, vcpus: 2, memory_mb: 4096}
        - {id: s2, name: web-1, host: cmp02, vcpus: 4, memory_mb: 8192}
    policy:
      affinity:
        db-.*: {never_with: db-.*}
    servers:
      - {name: web-2, vcpus: 4, memory_mb: 8192}
      - {name: db-2, vcpus: 2, memory_mb: 4096, priority: 1}
  register: ranked

- name: Show where each should go
  ansible.builtin.debug:
    msg: "{{ ranked.summary }}"
"""

RETURN = r"""
summary:
  description: The choices and the first cost tables as text, one line to an item.
  type: list
  elements: str
  returned: success
rankings:
  description: One for each server, in the order in which they were placed.
  type: list
  elements: dict
  returned: success
  contains:
    name:
      description: The server's name.
      type: str
    id:
      description: Its id, or null if it is new.
      type: str
    current_host:
      description: Where it is, or null if it is new.
      type: str
    host:
      description: The best host, which may be its own. Null if no host passes every filter.
      type: str
    zone:
      description: That host's availability zone.
      type: str
    hypervisor_hostname:
      description: That host's name in Nova's hypervisor list.
      type: str
    reason:
      description: Why there is no host, or why the server must stay where it is.
      type: str
    hosts:
      description:
        - The cost table, best first. C(cost) is the sum of C(costs), each the change in a cost times its factor.
        - A host with fewer C(soft_group_breaches) ranks higher, whatever its cost. If the policy empties hosts, a host
          in use also ranks higher than one that C(was_empty).
      type: list
      elements: dict
      sample:
        - {name: cmp02, cost: 1500.0, costs: {vcpu_balance: 1000.0, memory_balance: 500.0}, soft_group_breaches: 0,
           was_empty: false}
    refused:
      description: The hosts that each filter refused. A host can be under several.
      type: list
      elements: dict
      sample:
        - {filter: never_with, kind: not_allowed, count: 1, hosts: [cmp01], example: "db-1 is on cmp01, against ..."}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.rank_hosts import rank
from ..module_utils._ansible.shared.runner import run

SERVER_OPTIONS = {
    **{name: {"type": "str"} for name in ("id", "name", "flavor", "zone", "project", "server_group")},
    **{name: {"type": "int"} for name in ("vcpus", "memory_mb", "disk_gb")},
    "priority": {"type": "float"},
    "tags": {"type": "list", "elements": "str"},
    "metadata": {"type": "dict"},
}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "policy": {"type": "raw"},
            "policy_file": {"type": "path"},
            "servers": {"type": "list", "elements": "dict", "required": True, "options": SERVER_OPTIONS},
            "max_hosts": {"type": "int", "default": 100},
        },
        required_one_of=[("snapshot", "snapshot_file")],
        mutually_exclusive=[("snapshot", "snapshot_file"), ("policy", "policy_file")],
        supports_check_mode=True,
    )
    run(module, rank)


if __name__ == "__main__":
    main()
