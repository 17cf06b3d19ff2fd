# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# ruff: noqa: E402

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory_hosts
short_description: List the hosts of inventory groups
version_added: 0.1.0
description:
  - Unlike a host pattern, it fails on a group that does not exist, so that a typing mistake is not taken for no hosts.
author:
  - The Evenkeel maintainers
options:
  _terms:
    description: The names of groups, as lists or as text with commas. Null and empty text name none.
    type: list
    elements: raw
    required: true
"""

EXAMPLES = r"""
- name: Show the hosts that would be read
  ansible.builtin.debug:
    msg: "{{ query('evenkeel.cloud.inventory_hosts', 'compute, nova-scheduler') }}"
"""

RETURN = r"""
_raw:
  description: The name of each host, once.
  type: list
  elements: str
"""

import re
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._model.errors import suggest


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[str]:
        groups = variables["groups"]
        # -e key=value makes text of a list.
        names = re.findall(r"""[^][,\s"']+""", ",".join(str(each) for each in self._flatten(terms) if each))
        for name in names:
            if name not in groups:
                raise AnsibleLookupError(
                    f"The inventory has no group {name!r}. Give the inventory with -i, or correct "
                    f"evenkeel_inventory_groups. {suggest(name, list(groups))}"
                )
        return list(dict.fromkeys(host for name in names for host in groups[name]))
