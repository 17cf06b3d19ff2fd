#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: live_migrate
short_description: Carry out a migration plan, with checks and throttles
version_added: 0.1.0
description:
  - Replays what is left of the plan on fresh facts, and moves nothing unless every step is still safe.
  - Live-migrates each server through Nova's scheduler, never by force. A move starts only when it is safe with those
    in flight, and never while another member of one of its server groups is moving.
  - A move is V(completed) only when its own migration record says so, and the server is on the target in the state
    that it had before. After any other outcome no new move starts, and those in flight are watched to their end.
  - Then checks that the servers are where and as they should be, and that no rule is newly broken.
  - Moves that were made earlier are recognised from Nova, so applying a plan again repeats nothing.
  - Never aborts a migration, resets a server's state or moves a server back.
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.connection
  - evenkeel.cloud.progress
options:
  plan:
    description: The plan, as M(evenkeel.cloud.migration_plan) returns it. Give this or O(plan_file).
    type: dict
  plan_file:
    description: A JSON or YAML file that holds the plan. Give this or O(plan).
    type: path
  result_file:
    description:
      - A JSON file for the result, rewritten before each request and after each outcome. Its folder must exist.
      - It is not written in check mode, and writing it does not count as a change.
    type: path
  max_parallel:
    description: The most moves in flight at once.
    type: int
    default: 2
  max_per_source:
    description: The most moves in flight from one host.
    type: int
    default: 1
  max_per_target:
    description: The most moves in flight to one host.
    type: int
    default: 1
  batch_size:
    description:
      - Make at most this many of the moves that are left. V(0) makes them all.
      - Call the module again until RV(remaining) is V(0). Between calls a server can be parked, or apart from its
        C(always_with) partner.
    type: int
    default: 0
  move_timeout:
    description:
      - Seconds to wait for a move, before adding O(move_timeout_per_gib).
      - A move that takes longer is V(unknown), and Nova carries on with it.
    type: int
    default: 900
  move_timeout_per_gib:
    description: Further seconds to wait for each GiB of the server's memory.
    type: int
    default: 120
  poll_interval:
    description: Seconds between looks at the moves in flight, from 0.1 to 30.
    type: float
    default: 2
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
    details: Runs the checks on fresh facts, and reports a change if there are moves to make.
  diff_mode:
    description: Shows what would change, in diff mode.
    support: full
    details: Shows the servers that leave and reach each host.
seealso:
  - module: evenkeel.cloud.migration_plan
  - module: evenkeel.cloud.plan_check
"""

EXAMPLES = r"""
- name: Gather the facts
  evenkeel.cloud.placement_facts:

- name: Plan at most two moves
  evenkeel.cloud.migration_plan:
    snapshot: "{{ ansible_facts.evenkeel_snapshot }}"
    policy: {max_moves: 2}

- name: Make them, one at a time
  evenkeel.cloud.live_migrate:
    plan: "{{ ansible_facts.evenkeel_plan }}"
    max_parallel: 1
    result_file: result.json
  register: run

- name: Show the result
  ansible.builtin.debug:
    var: run.summary
"""

RETURN = r"""
status:
  description:
    - V(complete) when every move is completed and the checks have passed.
    - V(partial) when moves were skipped or not started. It is a warning.
    - V(failed) after a V(failed) or V(unknown) move, or any of RV(problems). It fails the task.
  type: str
  returned: once the plan and the cloud have been read
moves:
  description: Every move of the plan, in its order, with the plan's C(server_id), C(server_name), C(source),
    C(target) and C(kind).
  type: list
  elements: dict
  returned: once the plan and the cloud have been read
  contains:
    outcome:
      description: V(completed), V(failed), V(skipped), V(not_started) or V(unknown).
      type: str
    code:
      description: A stable name for the reason. Null for a completed move.
      type: str
      sample: refused
    reason:
      description: Why the move is not completed, in words.
      type: str
    migration_id:
      description: The UUID of Nova's migration record, if one was seen.
      type: str
    host:
      description: Where the server was last seen, if this call requested the move.
      type: str
    server_status:
      description: The server's status when it was last seen, if this call requested the move.
      type: str
    started_at:
      description: When the move was requested, in UTC.
      type: str
      sample: "2026-03-01T02:00:05Z"
    ended_at:
      description: When the move ended, if that is known.
      type: str
problems:
  description: Failed checks, each with the keys of RV(evenkeel.cloud.plan_check#module:problems).
  type: list
  elements: dict
  returned: once the plan and the cloud have been read
before:
  description: The cloud's figures without any of the plan's moves, with the keys of the plan's C(before).
  type: dict
  returned: once the plan and the cloud have been read; null for another cloud's plan
after:
  description: The figures measured after the moves. Null if the run did not get that far.
  type: dict
  returned: once the plan and the cloud have been read
remaining:
  description: The number of moves left for later batches. V(0) when the plan is done or the run has stopped.
  type: int
  returned: once the plan and the cloud have been read
summary:
  description: The result as a few lines of text.
  type: list
  elements: str
  returned: once the plan and the cloud have been read
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.connection import CONNECTION_OPTIONS, connection_options
from ..module_utils._ansible.progress import PROGRESS_OPTIONS, progress_writer
from ..module_utils._ansible.runner import run

LIMIT_OPTIONS = {
    "max_parallel": {"type": "int", "default": 2},
    "max_per_source": {"type": "int", "default": 1},
    "max_per_target": {"type": "int", "default": 1},
    "batch_size": {"type": "int", "default": 0},
    "move_timeout": {"type": "int", "default": 900},
    "move_timeout_per_gib": {"type": "int", "default": 120},
    "poll_interval": {"type": "float", "default": 2},
    "max_per_project": {"type": "int", "default": 0},
    "max_gib_in_flight": {"type": "float", "default": 0},
    "start_interval": {"type": "float", "default": 0},
    "max_failures": {"type": "int", "default": 0},
    "canary": {"type": "bool", "default": False},
    "priority": {"type": "dict"},
    "windows": {"type": "raw"},
    "time_zone": {"type": "str", "default": "UTC"},
    "stall_timeout": {"type": "int", "default": 300},
    "force_complete": {"type": "bool", "default": False},
    "max_poll_interval": {"type": "float", "default": 15},
    "max_wait": {"type": "int", "default": 3600},
    "control_aggregate": {"type": "str"},
    "control_file": {"type": "path"},
    "probe_port": {"type": "int", "default": 0},
    "probe_network": {"type": "str"},
    "probe_timeout": {"type": "int", "default": 60},
}


def migrate(module: AnsibleModule) -> dict[str, Any]:
    options = connection_options(module)

    from ..module_utils._ansible.documents import load_document
    from ..module_utils._ansible.results import has_earlier_result, module_result, result_saver
    from ..module_utils._migration.apply import apply_plan, never_began
    from ..module_utils._migration.clock import Clock
    from ..module_utils._migration.limits import Limits
    from ..module_utils._migration.surroundings import Surroundings
    from ..module_utils._model.errors import EvenkeelError
    from ..module_utils._model.plan import Plan, read_plan
    from ..module_utils._model.records import read_record
    from ..module_utils._model.result import read_result
    from ..module_utils._openstack.connection import connect
    from ..module_utils._openstack.migrations import NovaCompute

    save, progress, clock = result_saver(module), progress_writer(module), Clock()
    plan = Plan(moves=())
    try:
        plan = load_document(module, "plan", read_plan)
        limits = read_record(Limits, {name: module.params[name] for name in LIMIT_OPTIONS}, "")
        earlier = read_result({"status": "partial", "moves": module.params["earlier_moves"] or []}, "earlier_moves")
        world = Surroundings(compute=NovaCompute(connect(options)), clock=clock, progress=progress, save=save)
        applied = apply_plan(plan, limits, world, earlier=earlier.moves, check_only=module.check_mode)
    except EvenkeelError as error:
        if has_earlier_result(module):
            never_began(plan, error, clock, save)
        raise
    return module_result(module, applied)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **CONNECTION_OPTIONS,
            **PROGRESS_OPTIONS,
            **LIMIT_OPTIONS,
            "plan": {"type": "dict"},
            "plan_file": {"type": "path"},
            "earlier_moves": {"type": "list", "elements": "dict"},
            "result_file": {"type": "path"},
        },
        required_one_of=[("plan", "plan_file")],
        mutually_exclusive=[("plan", "plan_file")],
        supports_check_mode=True,
    )
    run(module, migrate)


if __name__ == "__main__":
    main()
