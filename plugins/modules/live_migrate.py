#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: live_migrate
short_description: Carry out a migration plan, with checks and throttles
version_added: 0.1.0
description:
  - Replays what is left of the plan on fresh facts. Moves that the cloud has overtaken are skipped, with those that
    need them. A plan that is unsafe in itself is refused.
  - Starts moves in order of priority, within the throttles and windows, through Nova's scheduler and never by force.
    A move starts only when it is safe with those in flight, and never while a member of its server groups is moving.
  - A move is V(completed) only when its own migration record says so, and the server is on the target with the status
    and the power state that it had before. One that is late or has stalled is aborted.
  - A move whose C(kind) is V(cold) takes a stopped server by cold migration, and confirms it. It cannot be aborted.
  - Then checks that the servers are where and as they should be, and that no rule is newly broken.
  - Moves that were made earlier are recognised from Nova, and those in flight are adopted, so applying a plan again
    repeats nothing.
  - Once the playbook is cancelled, no new migration starts.
  - Never moves a server back. It resets a server's state only to undo its own abort; see O(restore_after_abort).
author:
  - The Evenkeel maintainers
requirements:
  - python >= 3.11
  - openstacksdk
  - pyyaml
extends_documentation_fragment:
  - evenkeel.cloud.attributes
  - ansible.builtin.files
  - evenkeel.cloud.connection
  - evenkeel.cloud.progress
options:
  plan:
    description: The plan, as M(evenkeel.cloud.migration_plan) returns it. Give this, O(plan_file) or O(packed_plan).
    type: raw
  plan_file:
    description: A JSON or YAML file that holds the plan. Give this, O(plan) or O(packed_plan).
    type: path
  packed_plan:
    description: The plan, as P(evenkeel.cloud.plan_artifacts#filter) packs it. Give this, O(plan) or O(plan_file).
    type: str
  max_plan_age:
    description:
      - Refuse a plan whose facts are older than this many seconds, by the cloud's clock. V(0) is no limit.
      - A plan is never too old once Nova has a record of one of its moves, or if it has no C(created_at).
    type: int
    default: 86400
  result_file:
    description:
      - A JSON file for the result, rewritten before each request and after each outcome. Its folder must exist.
      - It is not written in check mode, and writing it does not count as a change.
      - O(mode), O(owner) and the other file options apply to it.
    type: path
  max_parallel:
    description: The most migrations in flight at once. Those that others started count against every throttle.
    type: int
    default: 2
  max_per_source:
    description: The most migrations in flight from one host.
    type: int
    default: 1
  max_per_target:
    description: The most migrations in flight to one host.
    type: int
    default: 1
  max_per_project:
    description: The most migrations in flight for one project. V(0) is no limit.
    type: int
    default: 0
  max_gib_in_flight:
    description: The most guest memory in flight, in GiB. A larger server goes alone. V(0) is no limit.
    type: float
    default: 0
  start_interval:
    description: The least seconds between two starts in a batch.
    type: float
    default: 0
  max_failures:
    description:
      - How many failed moves to put up with. V(0) stops at the first.
      - A move that may have harmed its server always stops the run.
    type: int
    default: 0
  canary:
    description: Make the first move alone, and stop if it fails.
    type: bool
    default: false
  priority:
    description:
      - Weights for the order of waiting moves, by component. A move's priority is the sum of component weight x
        subcomponent weight x value.
      - Each component has a C(weight) of 1. The subcomponents and their defaults are C(urgency) (C(unfinished) 10000,
        C(drain) 300, C(violation) 100, C(gain) 50), C(size) (C(memory_gib) 0, C(vcpus) 0), C(project) (C(projects), a
        weight for each id or name), C(waiting) (C(minutes) 0.1) and C(unblocking) (C(moves) 5, C(bottleneck) 1000).
    type: dict
  windows:
    description:
      - A maintenance window such as V(Mon-Fri,Sun 22:00-06:00), or a list of them. A text is never split at commas.
      - A move starts only if it is expected to end inside a window. By default, any time will do.
    type: raw
  time_zone:
    description: The time zone of O(windows), such as V(Europe/London).
    type: str
    default: UTC
  batch_size:
    description:
      - The most moves in a batch, each with its own checks. V(0) makes the whole plan one batch.
      - Between batches a server can be parked, or apart from its C(always_with) partner.
    type: int
    default: 0
  move_timeout:
    description:
      - A move's deadline in seconds, before adding O(move_timeout_per_gib). Past it, the migration is aborted.
      - The time counts from when Nova begins to copy. O(max_wait) limits the wait before that.
    type: int
    default: 900
  move_timeout_per_gib:
    description: Further seconds for each GiB of the server's memory and of its flavor's local disks.
    type: int
    default: 120
  stall_timeout:
    description:
      - Abort a migration that has sent nothing new for this many seconds. V(0) never does.
      - By default it is 300, plus the 75 for each GiB after which Nova allows a busy guest more downtime.
    type: int
  restore_after_abort:
    description:
      - Set a server ACTIVE again if this run's own abort left it in ERROR, as Nova does from 32.2.1 on.
      - Only if it was ACTIVE, is idle on its source, its guest is seen to run, and Placement charges the source alone.
    type: bool
    default: true
  force_complete:
    description:
      - Force a late or stalled migration to complete, instead of aborting it.
      - Nova then pauses the guest, or switches to post-copy, in which a network fault loses the guest.
    type: bool
    default: false
  poll_interval:
    description: Seconds between looks at the moves in flight, from 0.1 to 30.
    type: float
    default: 2
  max_poll_interval:
    description: The most seconds between scheduling cycles, from 0.1 to 30. A move's end starts one at once.
    type: float
    default: 15
  max_wait:
    description:
      - Stop once a pause, or others' migrations, have let nothing start for this many seconds.
      - A requested move may wait as long in Nova's queue, or for O(move_timeout) if that is longer.
    type: int
    default: 3600
  control_aggregate:
    description:
      - A Nova aggregate whose metadata C(evenkeel_control) can say V(pause), V(resume) or V(stop). It must exist.
    type: str
  control_file:
    description: A file that can hold the word V(pause), V(resume) or V(stop). Its folder must exist.
    type: path
  probe_port:
    description:
      - A TCP port to try on each guest before and after its move. V(0) probes nothing.
      - A guest that answered before and does not afterwards halts the run.
    type: int
    default: 0
  probe_network:
    description: Probe only addresses on the network of this name. Needs O(probe_port).
    type: str
  probe_timeout:
    description: Seconds that a guest has to answer again after its move.
    type: int
    default: 60
  earlier_moves:
    description:
      - With O(batch_size), call the module until RV(remaining) is V(0), and pass each call's RV(moves) to the next.
      - Moves that failed or were skipped are then not tried again, and the failures count against O(max_failures).
    type: list
    elements: dict
  only_steps:
    description:
      - The C(step) of each move that may be requested, usually those of an earlier RV(next_batch).
      - Any other move that the call takes up fails as V(request_refused), without reaching Nova. By default, any move
        may be requested.
    type: list
    elements: int
  playbook_pid:
    description:
      - The run counts as cancelled once this process has ended. Leave it out; on a local connection it is set to the
        playbook's.
    type: int
attributes:
  check_mode:
    details: Runs the checks on fresh facts, and reports a change if there are moves to make.
  diff_mode:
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
    - V(partial) when moves were skipped or not started, or the run was cancelled. It is a warning.
    - V(failed) after a V(failed) or V(unknown) move, or any of RV(problems). It fails the task.
  type: str
  returned: once the options have been accepted
moves:
  description: Every move of the plan, in its order, with the plan's C(server_id), C(server_name), C(source),
    C(target) and C(kind).
  type: list
  elements: dict
  returned: once the options have been accepted
  contains:
    step:
      description: The move's place in the plan, from 1.
      type: int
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
    adopted:
      description: Whether it was already in flight when the run began.
      type: bool
    aborted:
      description: Whether this run's abort ended the migration.
      type: bool
    forced:
      description: Whether this run told Nova to force the migration to complete.
      type: bool
    state_restored:
      description: Whether this run set the server ACTIVE again; see O(restore_after_abort).
      type: bool
    guest_running:
      description: For a server that was found in ERROR, whether its guest runs on C(host). Null if that is not known.
      type: bool
    probe:
      description: V(answered), V(silent) or V(not_probeable). Null without O(probe_port).
      type: str
    estimated_seconds:
      description: How long it was expected to take.
      type: int
    priority:
      description: Its priority when it started, or else when the call ended.
      type: float
    priority_terms:
      description: The terms of that sum that are not zero.
      type: dict
      sample: {urgency.violation: 100.0, unblocking.moves: 5.0}
problems:
  description: Failed checks, each with the keys of RV(evenkeel.cloud.plan_check#module:problems).
  type: list
  elements: dict
  returned: once the options have been accepted
before:
  description: The cloud's figures without any of the plan's moves, with the keys of the plan's C(before).
  type: dict
  returned: once the options have been accepted; null if the cloud was not read, or is not the plan's
after:
  description: The figures measured after the moves. Null if the run did not get that far.
  type: dict
  returned: once the options have been accepted
predicted:
  description: The figures that the plan expected after all its moves. Null if it gives none.
  type: dict
  returned: once the options have been accepted
emptied_hosts:
  description:
    - Those of the plan's C(emptied_hosts) on which fresh facts show no server, no other usage and nothing inbound.
      Power tasks should use this list, and not the plan's.
    - Empty in check mode, after a cancel, and until the last batch.
  type: list
  elements: str
  returned: once the options have been accepted
stopped_by:
  description: Why the run stopped early, as V(failure), V(problem), V(window), V(operator), V(max_wait) or
    V(cancelled). Otherwise null.
  type: str
  returned: once the options have been accepted
statistics:
  description: This call's C(seconds), moves C(completed), their C(mean_seconds), C(gib_per_minute), and the estimated
    C(seconds_left) for what it did not finish. Null if it did not get as far as scheduling.
  type: dict
  returned: once the options have been accepted
next_batch:
  description: The items of RV(moves) that the next call should take. In check mode, those of the first batch.
  type: list
  elements: dict
  returned: once the options have been accepted
can_replan:
  description: Whether moves failed, all without harm to their servers, and nothing else speaks against a new plan.
  type: bool
  returned: once the options have been accepted
digest:
  description:
    - The result in short, with no text that tenants chose, for M(ansible.builtin.set_stats).
    - It holds RV(status), RV(stopped_by), RV(emptied_hosts), the figures, RV(statistics), counts of C(outcomes), of
      C(problems) and of moves that were C(aborted), C(forced) or C(state_restored), and in C(not_made) the
      C(server_id), C(outcome) and C(code) of up to 20 unknown, failed or skipped moves.
  type: dict
  returned: once the options have been accepted
remaining:
  description: The number of moves left for later batches. V(0) when the plan is done or the run has stopped.
  type: int
  returned: once the options have been accepted
summary:
  description: The result as a few lines of text.
  type: list
  elements: str
  returned: once the options have been accepted
"""

import ast
import contextlib
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.shared.cancel import CANCEL_OPTIONS, Cancellation
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS, connection_options
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS, progress_writer
from ..module_utils._ansible.shared.runner import run

LIMIT_OPTIONS = {
    "max_parallel": {"type": "int", "default": 2},
    "max_per_source": {"type": "int", "default": 1},
    "max_per_target": {"type": "int", "default": 1},
    "batch_size": {"type": "int", "default": 0},
    "max_plan_age": {"type": "int", "default": 86400},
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
    "stall_timeout": {"type": "int"},
    "restore_after_abort": {"type": "bool", "default": True},
    "force_complete": {"type": "bool", "default": False},
    "max_poll_interval": {"type": "float", "default": 15},
    "max_wait": {"type": "int", "default": 3600},
    "control_aggregate": {"type": "str"},
    "control_file": {"type": "path"},
    "probe_port": {"type": "int", "default": 0},
    "probe_network": {"type": "str"},
    "probe_timeout": {"type": "int", "default": 60},
}


def listed_windows(given: object) -> object:
    """Ansible's own list type would split 'Sat,Sun 01:00-05:00' at the comma."""
    if not isinstance(given, str):
        return [] if given is None else given
    if given.lstrip().startswith("["):  # -e and templates can turn a list into its text
        with contextlib.suppress(SyntaxError, ValueError):
            return ast.literal_eval(given.strip())
    return [given] if given else []


def migrate(module: AnsibleModule) -> dict[str, Any]:
    cancelled = Cancellation(module.params["playbook_pid"])
    options = connection_options(module)

    from ..module_utils._ansible.shared.documents import load_document
    from ..module_utils._ansible.shared.results import earlier_moves, false_start, module_result, result_saver
    from ..module_utils._migration.apply import apply_plan
    from ..module_utils._migration.compute import RequestRefused
    from ..module_utils._migration.environment import Environment
    from ..module_utils._migration.settings.limits import Limits
    from ..module_utils._model.errors import EvenkeelError
    from ..module_utils._model.packed import unpack_plan
    from ..module_utils._model.plan import Plan, read_plan
    from ..module_utils._model.reading.records import read_record
    from ..module_utils._openstack.connection import connect
    from ..module_utils._openstack.migrations import NovaCompute

    class AnnouncedOnly(NovaCompute):
        """A server that the operator's tasks have not prepared, say by draining its traffic, must not move."""

        def request_migration(self, server_id: str, target: str) -> None:
            self._require_announced(server_id, target)
            super().request_migration(server_id, target)

        def request_cold_migration(self, server_id: str, target: str) -> None:
            self._require_announced(server_id, target)
            super().request_cold_migration(server_id, target)

        def _require_announced(self, server_id: str, target: str) -> None:
            announced = (move for step, move in enumerate(plan.moves, 1) if step in only_steps)
            if all((move.server_id, move.target) != (server_id, target) for move in announced):
                raise RequestRefused("it was not requested, since it joined the batch after that was announced")

    save, progress, earlier = result_saver(module), progress_writer(module), earlier_moves(module)
    plan, only_steps = Plan(moves=()), set(module.params["only_steps"] or ())
    given = {name: module.params[name] for name in LIMIT_OPTIONS} | {
        "windows": listed_windows(module.params["windows"])
    }
    packed = module.params.pop("packed_plan")  # or Ansible would send it back
    try:
        plan = load_document(module, "plan", read_plan) if packed is None else unpack_plan(packed)
        limits = read_record(Limits, given, "")
        movers = {move.server_id for move in plan.moves}
        compute = (NovaCompute if module.params["only_steps"] is None else AnnouncedOnly)(connect(options), movers)
        environment = Environment(compute=compute, progress=progress, save=save, cancelled=cancelled)
        applied = apply_plan(plan, limits, environment, earlier=earlier, check_only=module.check_mode)
    except EvenkeelError as error:
        return false_start(module, plan, earlier, error)
    return module_result(module, applied)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **CONNECTION_OPTIONS,
            **PROGRESS_OPTIONS,
            **CANCEL_OPTIONS,
            **LIMIT_OPTIONS,
            "plan": {"type": "raw"},
            "plan_file": {"type": "path"},
            "packed_plan": {"type": "str"},
            "earlier_moves": {"type": "list", "elements": "dict"},
            "only_steps": {"type": "list", "elements": "int"},
            "result_file": {"type": "path"},
        },
        required_one_of=[("plan", "plan_file", "packed_plan")],
        mutually_exclusive=[("plan", "plan_file", "packed_plan")],
        add_file_common_args=True,
        supports_check_mode=True,
    )
    run(module, migrate)


if __name__ == "__main__":
    main()
