#!/usr/bin/python
# Copyright: The Evenkeel maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: live_migrate
short_description: Carry out a migration plan, with checks and throttles
version_added: 0.1.0
description:
  - First checks the rest of the plan against fresh facts. If a change in the cloud has made a move impossible, that
    move is skipped, and so are the moves that need it. A plan that is unsafe in itself is refused.
  - Starts moves in order of priority, within the throttles and the maintenance windows. Nova's scheduler checks every
    move, and is never bypassed.
  - A move starts only when it is safe beside the moves in flight. It waits while another member of its server groups is
    moving.
  - A move is V(completed) only when Nova's migration record says so, and the server is on the target with the status
    and the power state that it had before. A migration that is late or has stalled is aborted.
  - A move whose C(kind) is V(cold) moves a stopped server by cold migration, and confirms that migration. It cannot be
    aborted.
  - After the moves, checks that each server is on its target and in its earlier state, and that no rule is newly
    broken.
  - You can apply the same plan again. Nova's records show which moves are already made, and those are not repeated.
    Moves that are still in flight are watched to their end.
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
      - Refuse a plan whose facts are older than this many seconds, by the cloud's clock. V(0) means no limit.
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
    description: The most migrations that may run at once. Migrations that others started count against this and every
      other throttle.
    type: int
    default: 2
  max_per_source:
    description: The most migrations that may leave one host at once.
    type: int
    default: 1
  max_per_target:
    description: The most migrations that may go to one host at once.
    type: int
    default: 1
  max_per_project:
    description: The most migrations of one project that may run at once. V(0) means no limit.
    type: int
    default: 0
  max_gib_in_flight:
    description: The most memory, in GiB, of all servers that are moving at once. A larger server moves alone. V(0)
      means no limit.
    type: float
    default: 0
  start_interval:
    description: The shortest time, in seconds, between the starts of two moves in a batch.
    type: float
    default: 0
  max_failures:
    description:
      - How many moves may fail before the run stops. With V(0), the run stops at the first failure.
      - A move that may have harmed its server always stops the run.
    type: int
    default: 0
  canary:
    description: Make the first move alone, and stop if it fails.
    type: bool
    default: false
  priority:
    description:
      - The weights that decide which waiting move starts first. A move's priority is a sum. Each term is a component's
        weight, times a subcomponent's weight, times the move's value for that subcomponent.
      - Each component has a C(weight) of 1. The subcomponents and their defaults are C(urgency) (C(unfinished) 10000,
        C(drain) 300, C(violation) 100, C(gain) 50), C(size) (C(memory_gib) 0, C(vcpus) 0), C(project) (C(projects), a
        weight for each id or name), C(waiting) (C(minutes) 0.1) and C(unblocking) (C(moves) 5, C(bottleneck) 1000).
    type: dict
  windows:
    description:
      - A maintenance window such as V(Mon-Fri,Sun 22:00-06:00), or a list of windows. One text is always one window,
        even if it has commas.
      - A move starts only if it is expected to end inside a window. By default, moves may start at any time.
    type: raw
  time_zone:
    description: The time zone of O(windows), such as V(Europe/London).
    type: str
    default: UTC
  batch_size:
    description:
      - The most moves in one batch. The checks run before and after each batch. With V(0), the whole plan is one batch.
      - Between batches, a server can be parked on a temporary host, or apart from its C(always_with) partner.
    type: int
    default: 0
  move_timeout:
    description:
      - The seconds that a move may take, before O(move_timeout_per_gib) is added. A migration that takes longer is
        aborted.
      - The time counts from when Nova begins to copy. O(max_wait) limits the wait before that.
    type: int
    default: 900
  move_timeout_per_gib:
    description: The extra seconds that a move may take for each GiB of the server's memory and of its flavor's local
      disks.
    type: int
    default: 120
  stall_timeout:
    description:
      - Abort a migration that has sent no new data for this many seconds. V(0) turns this off.
      - The default is 300 seconds, plus 75 for each GiB. That is how long Nova takes to allow a busy guest more
        downtime.
    type: int
  restore_after_abort:
    description:
      - Set a server ACTIVE again if this run's own abort left it in ERROR, as Nova does from 32.2.1 on.
      - This is done only if the server was ACTIVE before, is idle on its source host, its guest is seen to run, and
        Placement has its allocation on that host alone.
    type: bool
    default: true
  force_complete:
    description:
      - Force a late or stalled migration to complete, instead of aborting it.
      - Nova then pauses the guest, or switches to post-copy. During post-copy, a network fault destroys the running
        guest.
    type: bool
    default: false
  poll_interval:
    description: The seconds between two checks of the moves in flight, from 0.1 to 30.
    type: float
    default: 2
  max_poll_interval:
    description: The most seconds between two scheduling cycles, from 0.1 to 30. A cycle also runs as soon as a move
      ends.
    type: float
    default: 15
  max_wait:
    description:
      - Stop the run if no move could start for this many seconds, because of a pause or of migrations that others
        started.
      - A requested move may wait in Nova's queue for this long, or for O(move_timeout) if that is longer.
    type: int
    default: 3600
  control_aggregate:
    description:
      - The name of a Nova aggregate, which must exist. To control the run, set its metadata C(evenkeel_control) to
        V(pause), V(resume) or V(stop).
    type: str
  control_file:
    description: A file whose folder must exist. To control the run, write V(pause), V(resume) or V(stop) into it.
    type: path
  probe_port:
    description:
      - A TCP port to try on each guest before and after its move. V(0) turns this probe off.
      - The run stops if a guest answered before its move and does not answer after it.
    type: int
    default: 0
  probe_network:
    description: Probe only the addresses on the network with this name. It needs O(probe_port).
    type: str
  probe_timeout:
    description: The seconds that a guest has to answer again after its move.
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
      - Any other move whose turn comes fails with the code V(request_refused), and never reaches Nova. By default, any
        move may be requested.
    type: list
    elements: int
  playbook_pid:
    description:
      - The run counts as cancelled when this process has ended.
      - Leave it out. On a local connection, it is set to the process id of the playbook.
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
      description: Why the move is not completed, as text.
      type: str
    stopped_by:
      description: For the code V(run_stopped), what stopped the run before this move. It has the values of
        RV(stopped_by).
      type: str
    stop_reason:
      description: For the code V(run_stopped), why the run stopped, as text.
      type: str
    project_id:
      description: The server's project. Null if the server was not found.
      type: str
    memory_mb:
      description: The server's memory. Null if the server was not found.
      type: int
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
    - The hosts that the plan was to empty and that really are empty. Fresh facts show no server on them, no other usage
      and no migration to them. Tasks that switch hosts off should use this list, and not the plan's.
    - The list is empty in check mode, after a cancel, and before the last batch has ended.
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
  description: Whether it is safe to plan again. It is true if moves failed, no server was harmed, and no other check
    failed.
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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.live_migrate import limit_options, migrate
from ..module_utils._ansible.shared.cancel import CANCEL_OPTIONS
from ..module_utils._ansible.shared.connection import CONNECTION_OPTIONS
from ..module_utils._ansible.shared.progress import PROGRESS_OPTIONS
from ..module_utils._ansible.shared.runner import run


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **CONNECTION_OPTIONS,
            **PROGRESS_OPTIONS,
            **CANCEL_OPTIONS,
            **limit_options(),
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
