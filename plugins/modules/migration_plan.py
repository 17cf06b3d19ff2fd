#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: migration_plan
short_description: Plan the live migrations that would place a cloud well
version_added: 0.1.0
description:
  - Searches for the placement that breaks the fewest hard rules and then costs least. It orders the moves so that each
    is safe when they run one by one.
  - Moves nothing, and needs no cloud and no openstacksdk. Reports a change when the plan has moves.
  - Empties the hosts that M(evenkeel.cloud.snapshot_edit) has removed, as well as those to drain.
  - The same snapshot, policy and O(seed) give the same plan, unless O(time_limit) cuts the search short.
  - The keys of a policy are described in C(docs/reference/policies.md), and those of a plan in
    C(docs/reference/formats.md).
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - numpy
  - pygad
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - evenkeel.cloud.documents.snapshot
  - evenkeel.cloud.documents.policy
  - evenkeel.cloud.progress
  - ansible.builtin.files
options:
  limits:
    description:
      - The throttles of M(evenkeel.cloud.live_migrate) that the run will have, such as C(max_parallel).
      - They change only the plan's expected duration.
    type: dict
  max_moves:
    description: The most moves that the plan may have. Overrides C(max_moves) in the policy.
    type: int
  default_max_moves:
    description: The most moves if the policy neither sets C(max_moves) nor drains a host.
    type: int
  exclude_ids:
    description: Ids of servers that must stay, besides those that the policy excludes.
    type: list
    elements: str
    default: []
  drain_hosts:
    description: The hosts to empty, by their own names, or by hypervisor name, inventory group, aggregate or pattern.
      Overrides C(drain) in the policy.
    type: list
    elements: str
  later_hosts:
    description: Hosts that will be drained afterwards. The servers of this drain go there only if they must.
    type: list
    elements: str
  move_servers:
    description:
      - Plan to move these servers and no others, whatever the policy's goal.
      - Give ids, whole names and selectors, as a list or as text with commas. A name that
        several servers share is an error.
    type: raw
  move_to:
    description: The hosts for O(move_servers), named as in O(drain_hosts). A server that is on one of them stays. By
      default, each server goes to any other host.
    type: list
    elements: str
  zones:
    description: The availability zones to plan for. Overrides C(scope.zones) in the policy.
    type: list
    elements: str
  only_drain:
    description:
      - Whether to plan only the moves that the drain and the hard rules need, whatever the policy's goal and balancer.
      - The policy's costs still choose the targets.
    type: bool
    default: false
  drain_locked:
    description: Whether locked servers leave the hosts to empty. Overrides the policy, where the default is V(false).
    type: bool
  drain_stopped:
    description:
      - Whether stopped servers leave the hosts to empty, by cold migration. Overrides the policy, where the default is
        V(false).
    type: bool
  drain_excluded:
    description:
      - Whether servers that the policy excludes leave the hosts to empty. Overrides the policy, where the default is
        V(false).
      - A server that is excluded by its id stays even then.
    type: bool
  drain_nothing_else:
    description:
      - Whether only the servers on the hosts to empty may move, so that no rule is fixed elsewhere. Overrides the
        policy, where the default is V(false).
      - It is an error if there is no host to empty.
    type: bool
  resuming:
    description: Whether this plan continues an interrupted run. If so, C(min_hours_between_runs) does not apply.
    type: bool
    default: false
  earlier_moves:
    description:
      - To plan again after a failed move, pass the C(moves) that M(evenkeel.cloud.live_migrate) returned. Join those of
        all earlier rounds in one list, and give the same policy and limits as in the first round.
      - A server whose move has an unknown outcome stays where it is. So does one whose move failed, after O(retries).
      - Those moves and the completed ones count against C(max_moves), C(max_moved_gib), C(max_moves_per_project) and
        C(project_max_moves). C(min_hours_between_runs) does not apply.
    type: list
    elements: dict
  retries:
    description: With O(earlier_moves), how many other targets a server gets after its move has failed.
    type: int
    default: 0
  seed:
    description: The seed for the random choices of the search.
    type: int
    default: 1
  time_limit:
    description:
      - Seconds for the whole task. The search stops in time, and the best safe plan so far is checked and returned.
      - Without it, the search stops after an amount of work that depends only on the size of the cloud.
    type: float
  effort:
    description: Multiplies the work that the search may do. V(4) allows four times the usual work.
    type: float
    default: 1
  workers:
    description:
      - How many processes search the parts of a cloud of about 250 hosts or more. The plan does not depend on it.
      - The default is one for each core, up to 4.
    type: int
  algorithm:
    description: Overrides C(algorithm) in the policy, where the default is V(memetic).
    type: str
    choices:
      memetic: A small population, with local search on every child.
      classic: The algorithm as ECMWF published it, for comparison. Slower and worse, and limited to 5,000 servers.
  generations:
    description: For V(classic), the number of generations. Overrides the policy, where the default is 100.
    type: int
  population:
    description: For V(classic), the number of individuals. Overrides the policy, where the default is 1000.
    type: int
  first_population:
    description: For V(classic). Overrides the policy, where the default is V(permutations) of the present placement.
    type: str
    choices: [permutations, random]
  selection:
    description: For V(classic), PyGAD's way to select parents. Overrides the policy, where the default is V(sss).
    type: str
    choices: [sss, rws, sus, rank, random, tournament]
  crossover:
    description: For V(classic), PyGAD's crossover. Overrides the policy, where the default is V(single_point).
    type: str
    choices: [single_point, two_points, uniform, scattered]
  mutation:
    description: For V(classic), PyGAD's mutation. Overrides the policy, where the default is V(random).
    type: str
    choices: [random, swap, inversion, scramble, adaptive]
  dest:
    description: A file to which the plan is also written, as JSON. Not written in check mode.
    type: path
attributes:
  diff_mode:
    support: full
    details: Shows the load of each host before and after, with the servers that leave and arrive.
seealso:
  - module: evenkeel.cloud.placement_facts
  - module: evenkeel.cloud.plan_check
  - module: evenkeel.cloud.live_migrate
"""

EXAMPLES = r"""
- name: Plan to keep the databases apart and even out the rest
  evenkeel.cloud.migration_plan:
    snapshot:
      hosts:
        - {name: cmp01, vcpus: 16, memory_mb: 65536}
        - {name: cmp02, vcpus: 16, memory_mb: 65536}
      servers:
        - {id: s1, name: db-1, host: cmp01, vcpus: 4, memory_mb: 16384}
        - {id: s2, name: db-2, host: cmp01, vcpus: 4, memory_mb: 16384}
        - {id: s3, name: web-1, host: cmp01, vcpus: 2, memory_mb: 4096}
    policy:
      affinity:
        db-.*: {never_with: db-.*}
      max_moves: 10
    dest: plan.json
  register: planned

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ planned.summary }}"
"""

RETURN = r"""
summary:
  description: The plan as a short table, one line to an item.
  type: list
  elements: str
  returned: success
ansible_facts:
  description: Facts to add to C(ansible_facts).
  type: dict
  returned: success
  contains:
    evenkeel_plan:
      description: The plan.
      type: dict
      contains:
        moves:
          description: The migrations, in a safe order with the most valuable first. Each has the figures C(after) it.
          type: list
          elements: dict
          sample:
            - {server_id: s2, server_name: db-2, source: cmp01, target: cmp02, kind: live, vcpus: 4,
               memory_mb: 16384, code: never_with, reason: "leaves db-1, by the rule 'db-.* never_with db-.*'"}
        unresolved:
          description: What the plan could not fix. Each item has a C(code), a C(cause) and a C(reason).
          type: list
          elements: dict
        before:
          description: The figures of the snapshot.
          type: dict
          sample:
            {violations: 1, violations_by_kind: {never_with: 1}, vcpu_deviation: 5.0, memory_deviation_gib: 18.0,
             hosts_in_use: 1}
        after:
          description: The same figures once every move is made.
          type: dict
        lower_bounds:
          description: No plan can reach lower deviations than these, or fix the broken rules with fewer moves.
          type: dict
          sample: {repair_moves: 1, vcpu_deviation: 1.0, memory_deviation_gib: 2.0}
        costs:
          description: Each cost, soft rule and plug-in, with its C(name), C(factor), C(before) and C(after).
          type: list
          elements: dict
        emptied_hosts:
          description: If the policy empties hosts, the hosts that the plan leaves empty. Spare hosts are not listed.
          type: list
          elements: str
        hosts:
          description: The load, before and after, of each host that a move touches.
          type: list
          elements: dict
        policy:
          description: The policy with every default filled in, by which the plan is checked later.
          type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.migration_plan import plan_migrations
from ..module_utils._ansible.shared.options import INVENTORY_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **INVENTORY_OPTIONS,
            "snapshot": {"type": "raw"},
            "snapshot_file": {"type": "path"},
            "policy": {"type": "raw"},
            "policy_file": {"type": "path"},
            "limits": {"type": "dict"},
            "max_moves": {"type": "int"},
            "default_max_moves": {"type": "int"},
            "exclude_ids": {"type": "list", "elements": "str", "default": []},
            "drain_hosts": {"type": "list", "elements": "str"},
            "later_hosts": {"type": "list", "elements": "str"},
            "move_servers": {"type": "raw"},
            "move_to": {"type": "list", "elements": "str"},
            "retries": {"type": "int", "default": 0},
            "zones": {"type": "list", "elements": "str"},
            "only_drain": {"type": "bool", "default": False},
            "drain_locked": {"type": "bool"},
            "drain_stopped": {"type": "bool"},
            "drain_excluded": {"type": "bool"},
            "drain_nothing_else": {"type": "bool"},
            "resuming": {"type": "bool", "default": False},
            "earlier_moves": {"type": "list", "elements": "dict"},
            "seed": {"type": "int", "default": 1},
            "time_limit": {"type": "float"},
            "effort": {"type": "float", "default": 1},
            "workers": {"type": "int"},
            "algorithm": {"type": "str", "choices": ["memetic", "classic"]},
            "generations": {"type": "int"},
            "population": {"type": "int"},
            "first_population": {"type": "str", "choices": ["permutations", "random"]},
            "selection": {"type": "str", "choices": ["sss", "rws", "sus", "rank", "random", "tournament"]},
            "crossover": {"type": "str", "choices": ["single_point", "two_points", "uniform", "scattered"]},
            "mutation": {"type": "str", "choices": ["random", "swap", "inversion", "scramble", "adaptive"]},
            "dest": {"type": "path"},
            **PROGRESS_OPTIONS,
        },
        required_one_of=[("snapshot", "snapshot_file")],
        mutually_exclusive=[("snapshot", "snapshot_file"), ("policy", "policy_file")],
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, plan_migrations)


if __name__ == "__main__":
    main()
