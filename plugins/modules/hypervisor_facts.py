#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hypervisor_facts
short_description: Read what no API shows of a compute host or a controller
version_added: 0.1.0
description:
  - On a compute host, reads the NUMA nodes and each guest's CPU, nodes and pinning from libvirt, and the storage and
    the settings of live migration from C(nova.conf). On a controller, reads the scheduler's filters and prefilters.
  - Changes nothing. It opens libvirt read-only, except for two queries about CPUs that libvirt does not answer so.
  - Only a fixed list of options leaves the host, and none is a secret.
  - Finds the files of Kolla-Ansible, OpenStack-Ansible and the distributions' packages. It usually needs C(become).
  - Give the results to O(evenkeel.cloud.placement_facts#module:hypervisors). The playbooks do all this if you set
    C(evenkeel_inventory_groups).
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.9
  - virsh, on a compute host or in Kolla's container C(nova_libvirt)
extends_documentation_fragment:
  - evenkeel.cloud.attributes
options:
  compute_config:
    description: The files and folders that configure nova-compute, if they are not found. A later one wins.
    type: list
    elements: path
  scheduler_config:
    description: The same for nova-scheduler.
    type: list
    elements: path
  ceph_config:
    description: The file that names the Ceph cluster, if it is not found by C(images_rbd_ceph_conf).
    type: path
  virsh_command:
    description: The words that run virsh, such as V([podman, exec, -i, libvirt, virsh]). It must pass on its input.
    type: list
    elements: str
  libvirt_uri:
    description: Where virsh finds libvirt.
    type: str
    default: qemu:///system
  root:
    description: The folder that stands for C(/) when files are looked for. It does not apply to paths that you give.
    type: path
    default: /
  timeout:
    description: The most seconds that one call of virsh may take.
    type: int
    default: 30
seealso:
  - module: evenkeel.cloud.placement_facts
"""

EXAMPLES = r"""
- name: Read a host
  evenkeel.cloud.hypervisor_facts:
  become: true

- name: Read a host whose files are elsewhere
  evenkeel.cloud.hypervisor_facts:
    compute_config: [/opt/nova/nova.conf, /opt/nova/nova.conf.d]
  become: true
"""

RETURN = r"""
ansible_facts:
  description: What was read.
  type: dict
  returned: success
  contains:
    evenkeel_hypervisor:
      description: The host's facts.
      type: dict
      contains:
        read_at:
          description: When the reading began, by the host's clock.
          type: str
        boot_id:
          description: The kernel's boot id, which shows whether two names in an inventory are one machine.
          type: str
        compute:
          description:
            - Null unless the host runs nova-compute. C(service_host) and C(hypervisor_hostname) are its names in Nova.
            - C(config), C(numa_nodes), C(numa_packing), C(pci_devices) and C(no_numa_nodes) are as for a host in a
              snapshot. C(cpu_dedicated_set) and C(cpu_shared_set) list CPUs.
            - C(cpu) has the C(features) and C(guest_models) that the hypervisor can give.
            - Each of C(guests) has an C(id), C(numa_nodes), and as C(cpu) a place in C(guest_cpus). Each of those has
              a C(model), its C(features), and whether the model is C(named) in C(cpu_models).
            - C(problems) says which parts could not be read. Their keys are then missing.
          type: dict
        scheduler:
          description: Null unless the host runs nova-scheduler. Otherwise as C(scheduler) in a snapshot.
          type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._hypervisor.errors import Unreadable
from ..module_utils._hypervisor.facts import read_host


def main() -> None:
    options = {
        "compute_config": {"type": "list", "elements": "path"},
        "scheduler_config": {"type": "list", "elements": "path"},
        "ceph_config": {"type": "path"},
        "virsh_command": {"type": "list", "elements": "str"},
        "libvirt_uri": {"type": "str", "default": "qemu:///system"},
        "root": {"type": "path", "default": "/"},
        "timeout": {"type": "int", "default": 30},
    }
    module = AnsibleModule(argument_spec=options, supports_check_mode=True)
    try:
        module.exit_json(changed=False, ansible_facts={"evenkeel_hypervisor": read_host(module.params)})
    except Unreadable as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
