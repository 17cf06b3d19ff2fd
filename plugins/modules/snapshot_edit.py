#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: snapshot_edit
short_description: Add, remove or resize hosts in a snapshot, or anonymise it
version_added: 0.1.0
description:
  - Makes a changed copy of a snapshot, on which M(evenkeel.cloud.migration_plan) shows what would happen.
  - The copy has another cloud identity, so M(evenkeel.cloud.live_migrate) refuses any plan that is made from it.
  - Needs no cloud and no openstacksdk. The collection's C(docs/guide/what-if.md) is the guide.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
  - ansible.builtin.files
options:
  changes:
    description:
      - A mapping, or its JSON or YAML text, with any of four keys. Give this, O(changes_file) or neither.
      - C(change) is a list. Each entry has C(hosts), which are names or patterns, and any of C(vcpus), C(memory_mb),
        C(disk_gb), C(cpu_allocation_ratio), C(ram_allocation_ratio), C(disk_allocation_ratio), C(reserved_vcpus) and
        C(reserved_memory_mb).
      - C(add) is a list. Each entry has a C(name), perhaps a C(count), and either C(like), an existing host to copy,
        or C(vcpus) and C(memory_mb). It may set the sizes above, C(zone), C(aggregates), C(traits),
        C(hypervisor_type), C(hypervisor_version) and C(cpu_model).
      - C(remove) has names or patterns. A plan empties those hosts, and lists each server that finds no other place as
        unresolved.
      - C(crash) has hosts, aggregates, patterns, or zones written as C(zone:NAME). Those hosts are then down, and
        M(evenkeel.cloud.placement_audit) says which of their servers could not restart.
    type: raw
  changes_file:
    description: A YAML or JSON file that holds the changes.
    type: path
  anonymise:
    description:
      - Whether to replace every name, id, address, tag and item of metadata, in the snapshot and the policy, so that
        the two still give the same plan for the same seed. Sizes, load, times and Nova's own settings stay.
      - The task fails, and writes nothing, if any of the original text would remain or if the meaning of a rule would
        change.
    type: bool
    default: false
    aliases: [anonymize]
  policy:
    description: With O(anonymise), the policy to anonymise, as a mapping or as text. It may have no plug-ins.
    type: raw
  policy_file:
    description: With O(anonymise), a YAML or JSON file that holds the policy.
    type: path
  dest:
    description: Write the new snapshot to this file as JSON, and keep only a summary in the fact.
    type: path
  policy_dest:
    description: With O(anonymise), write the new policy to this file as JSON.
    type: path
seealso:
  - module: evenkeel.cloud.placement_facts
  - module: evenkeel.cloud.migration_plan
"""

EXAMPLES = r"""
- name: Replace a host with two smaller ones, and overcommit the other
  evenkeel.cloud.snapshot_edit:
    snapshot:
      hosts:
        - {name: cmp01, vcpus: 16, memory_mb: 65536, zone: az1}
        - {name: cmp02, vcpus: 16, memory_mb: 65536, zone: az1}
      servers:
        - {id: s1, name: db-1, host: cmp01, vcpus: 4, memory_mb: 16384}
        - {id: s2, name: db-2, host: cmp01, vcpus: 4, memory_mb: 16384}
    changes:
      change: {hosts: cmp02, cpu_allocation_ratio: 2}
      add: {name: new, count: 2, like: cmp01, vcpus: 8}
      remove: cmp01
    dest: what-if.json
    mode: "0600"

- name: Anonymise that cloud and its policy for a bug report
  evenkeel.cloud.snapshot_edit:
    snapshot_file: what-if.json
    policy:
      affinity:
        db-.*: {never_with: db-.*}
    anonymise: true
  register: anonymised

- name: Plan for it
  evenkeel.cloud.migration_plan:
    snapshot: "{{ ansible_facts.evenkeel_snapshot }}"
    policy: "{{ anonymised.policy }}"
"""

RETURN = r"""
crashes:
  description: Whether the changes make any host crash.
  type: bool
  returned: success
policy:
  description: The policy that goes with the anonymised snapshot.
  type: dict
  returned: with O(anonymise)
ansible_facts:
  description: Facts to add to C(ansible_facts).
  type: dict
  returned: success
  contains:
    evenkeel_snapshot:
      description: The new snapshot, or with O(dest) its summary, as for M(evenkeel.cloud.placement_facts).
      type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.shared.options import INVENTORY_OPTIONS
from ..module_utils._ansible.shared.runner import run
from ..module_utils._ansible.snapshot_edit import edit_snapshot


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INVENTORY_OPTIONS,
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "changes": {"type": "raw"},
            "changes_file": {"type": "path"},
            "anonymise": {"type": "bool", "default": False, "aliases": ["anonymize"]},
            "policy": {"type": "raw"},
            "policy_file": {"type": "path"},
            "dest": {"type": "path"},
            "policy_dest": {"type": "path"},
        },
        required_one_of=[("snapshot", "snapshot_file")],
        mutually_exclusive=[(option, f"{option}_file") for option in ("snapshot", "changes", "policy")],
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, edit_snapshot)


if __name__ == "__main__":
    main()
