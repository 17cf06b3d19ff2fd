#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubernetes_labels
short_description: Tell Kubernetes which nodes share a hypervisor
version_added: 0.1.0
description:
  - Sets the label C(topology.openstack.org/host-id) of each node to the C(hostId) that Nova now shows for its server.
    The cloud provider sets that label only once, so it is wrong after a migration.
  - C(hostId) is a hash of the host and the server's project. The tenant can already read it from Nova.
  - Changes no other label, and moves no pod. The label guides only pods that are scheduled later.
  - If one cluster fails, the others are still labelled.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk
  - kubernetes
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.connection
  - evenkeel.cloud.kubernetes
options:
  kubernetes:
    required: true
attributes:
  diff_mode:
    support: full
seealso:
  - module: evenkeel.cloud.placement_facts
"""

EXAMPLES = r"""
- name: Correct the labels after someone else's migration
  evenkeel.cloud.kubernetes_labels:
    kubernetes:
      - kubeconfig: /etc/evenkeel/shop.kubeconfig
        project: shop
"""

RETURN = r"""
nodes:
  description: The nodes whose label was changed, or in check mode would be.
  type: list
  elements: dict
  returned: when Nova could be read
  contains:
    cluster:
      description: The cluster's name.
      type: str
    node:
      description: The node's name.
      type: str
    before:
      description: The label's former value, or null.
      type: str
    after:
      description: Its new value.
      type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.kubernetes_labels import set_labels
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.shared.kubernetes import KUBERNETES_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={**CONNECTION_OPTIONS, "kubernetes": {**KUBERNETES_OPTIONS["kubernetes"], "required": True}},
        supports_check_mode=True,
    )
    run(module, set_labels)


if __name__ == "__main__":
    main()
