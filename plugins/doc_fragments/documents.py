# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    SNAPSHOT = r"""
options:
  snapshot:
    description: The cloud, as M(evenkeel.cloud.placement_facts) returns it or as JSON or YAML text. Give this or
      O(snapshot_file).
    type: raw
  snapshot_file:
    description:
      - A JSON or YAML file that holds the snapshot. Give this or O(snapshot).
      - For thousands of servers a file is much quicker than a fact.
    type: path
"""

    POLICY = r"""
options:
  policy:
    description: The goal, rules and costs, as a mapping or as JSON or YAML text. With neither this nor
      O(policy_file), vCPUs and memory are evened out.
    type: raw
  policy_file:
    description: A YAML or JSON file that holds the policy.
    type: path
"""
