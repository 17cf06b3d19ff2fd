#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_facts
short_description: Take a snapshot of where an OpenStack cloud's servers run
version_added: 0.1.0
description:
  - Reads hosts, zones, aggregates, and the servers and server groups of all projects from Nova, and capacity, usage
    and traits from Placement. Adds image properties from Glance and project names from Keystone, where it can. Never
    changes the cloud.
  - Fails if the credentials cannot see the whole cloud or the extra specs of flavors, or if a cell is down.
  - Servers on no host (shelved, or failed to build) are left out. So are, with a warning, Ironic nodes and hosts
    with no CPU or memory inventory, and the servers on them.
  - Servers that change meanwhile are read again. One that changes too late for that is marked busy.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk >= 1.0.1
extends_documentation_fragment:
  - evenkeel.cloud.connection
  - evenkeel.cloud.progress
options:
  dest:
    description:
      - Write the snapshot to this file as JSON, and keep only a summary in the fact. Much faster for a large cloud.
      - The task reports a change when the file did not already describe the cloud as it is now.
    type: path
  history_hours:
    description: How far back to look for each server's last live migration, for a policy's C(cooldown_hours).
    type: float
    default: 168
  wait_for_migrations:
    description: Seconds to wait until no live migration is in flight, after which the task fails. 0 never waits.
    type: int
    default: 0
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
    details: Reads the cloud, and does not write O(dest).
  diff_mode:
    description: Shows what would change, in diff mode.
    support: none
  facts:
    description: Returns C(ansible_facts).
    support: full
  action_group:
    description: Takes defaults from C(group/evenkeel.cloud.openstack) in C(module_defaults).
    support: full
    membership:
      - evenkeel.cloud.openstack
seealso:
  - module: evenkeel.cloud.migration_plan
  - module: evenkeel.cloud.live_migrate
"""

EXAMPLES = r"""
- name: Read the cloud that OS_CLOUD or the OS_* variables select
  evenkeel.cloud.placement_facts:

- name: List the disabled hosts
  ansible.builtin.debug:
    msg: "{{ ansible_facts.evenkeel_snapshot.hosts | rejectattr('enabled') | map(attribute='name') }}"

- name: Save a snapshot, through the internal endpoints
  evenkeel.cloud.placement_facts:
    interface: internal
    dest: snapshot.json
"""

RETURN = r"""
ansible_facts:
  description: The facts that are set.
  type: dict
  returned: success
  contains:
    evenkeel_snapshot:
      description: The snapshot, for M(evenkeel.cloud.migration_plan). With O(dest), a summary of it.
      type: dict
      contains:
        format:
          description: The version of the snapshot's format.
          type: int
          sample: 1
        taken_at:
          description: When reading began, in UTC.
          type: str
          sample: "2026-03-01T02:00:00Z"
        cloud:
          description: The cloud's C(name) and C(region), and an C(id) that is the same for every user and interface.
          type: dict
        compute_api_version:
          description: The microversion at which servers were read.
          type: str
          sample: "2.100"
        hosts:
          description:
            - The compute hosts, named by their service host.
            - C(unlisted_vcpus) and C(unlisted_memory_mb) are what Placement counts beyond the listed servers, such
              as leaked allocations and migrations in flight.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {name: cmp01, vcpus: 48, memory_mb: 194560, cpu_allocation_ratio: 4.0, ram_allocation_ratio: 1.0,
               reserved_vcpus: 0, reserved_memory_mb: 512, unlisted_vcpus: 0, unlisted_memory_mb: 0, zone: nova,
               enabled: true, up: true, hypervisor_hostname: cmp01.example.org, provider_id: 0b6d3f1e}
        servers:
          description: The servers of all projects. C(vcpus), C(memory_mb) and C(resources) are what each asks of
            Placement.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {id: 6f1c0d6e, name: web-1, host: cmp01, vcpus: 4, memory_mb: 8192, status: ACTIVE, locked: false,
               task_state: null, project_id: 52a7c9d0}
        server_groups:
          description: The server groups of all projects.
          type: list
          elements: dict
          returned: without O(dest)
          sample:
            - {id: 9d2e41b7, name: web, policy: anti-affinity, members: [6f1c0d6e], max_server_per_host: 1}
        aggregates:
          description: The host aggregates, with their C(hosts) and C(metadata).
          type: list
          elements: dict
          returned: without O(dest)
        flavors:
          description: The distinct flavors of the servers, with their C(extra_specs).
          type: list
          elements: dict
          returned: without O(dest)
        images:
          description: The distinct sets of image C(properties) that scheduling can consult.
          type: list
          elements: dict
          returned: without O(dest)
        cpu_models:
          description: The distinct CPU models of the hosts.
          type: list
          elements: dict
          returned: without O(dest)
        shared_pools:
          description: Sharing providers, such as shared storage, and the C(hosts) that rely on them.
          type: list
          elements: dict
          returned: without O(dest)
        project_names:
          description: The names of the projects that have servers, by id.
          type: dict
          returned: without O(dest)
        left_out:
          description: The C(hosts) that cannot be planned for, with the C(reason) and a count of their C(servers).
          type: list
          elements: dict
          returned: without O(dest)
        file:
          description: The file that holds the snapshot.
          type: str
          returned: with O(dest)
        counts:
          description: How many C(hosts), C(servers) and C(server_groups) the snapshot has.
          type: dict
          returned: with O(dest)
          sample: {hosts: 8, servers: 60, server_groups: 1}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.facts import gather_facts
from ..module_utils._ansible.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.runner import run


def main() -> None:
    options = {
        "dest": {"type": "path"},
        "history_hours": {"type": "float", "default": 168},
        "wait_for_migrations": {"type": "int", "default": 0},
    }
    module = AnsibleModule(
        argument_spec={**CONNECTION_OPTIONS, **PROGRESS_OPTIONS, **options}, supports_check_mode=True
    )
    run(module, gather_facts)


if __name__ == "__main__":
    main()
