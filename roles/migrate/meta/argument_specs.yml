---
argument_specs:
  main:
    short_description: Carry out a migration plan
    description:
      - Checks the plan on fresh facts, live-migrates its servers under throttles, checks the cloud again and prints
        the result.
      - Calls M(evenkeel.cloud.live_migrate) once for each batch. Check mode runs only the first checks.
      - For O(migrate_max_parallel), O(migrate_max_plan_age) and O(migrate_stall_timeout), empty text means the default.
        An AWX survey gives empty text for a question with no answer.
    author: The Evenkeel maintainers
    options:
      migrate_cloud:
        description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, the C(OS_*)
          variables are used.
        type: raw
      migrate_kubernetes:
        description:
          - Kubernetes clusters, as for M(evenkeel.cloud.kubernetes_labels).
          - Those with C(update_labels) have their nodes labelled after the moves, also after a failure.
        type: list
        elements: dict
      migrate_plan:
        description: The plan. Give this, O(migrate_plan_file) or O(migrate_packed_plan).
        type: dict
      migrate_plan_file:
        description: A file that holds the plan.
        type: path
      migrate_packed_plan:
        description: The plan, as the playbook C(evenkeel.cloud.plan) publishes it for AWX.
        type: str
      migrate_max_plan_age:
        description:
          - Refuse a plan whose facts are older than this many seconds, by the cloud's clock. V(0) means no limit.
          - A plan is never too old once Nova has a record of one of its moves, or if it has no C(created_at).
        type: raw
        default: 86400
      migrate_result_file:
        description: A JSON file for the result, rewritten after each outcome. Its folder must exist.
        type: path
      migrate_report_file:
        description:
          - A file for the HTML report of the run. It needs O(migrate_snapshot_file) and O(migrate_result_file).
          - A report that cannot be written does not fail the run.
        type: path
      migrate_snapshot_file:
        description: The snapshot that the plan was made from, for the report.
        type: path
      migrate_max_parallel:
        description: The most migrations that may run at once. Migrations that others started count against this and
          every other throttle.
        type: raw
        default: 2
      migrate_max_per_source:
        description: The most migrations that may leave one host at once.
        type: int
        default: 1
      migrate_max_per_target:
        description: The most migrations that may go to one host at once.
        type: int
        default: 1
      migrate_max_per_project:
        description: The most migrations of one project that may run at once. V(0) means no limit.
        type: int
        default: 0
      migrate_max_gib_in_flight:
        description: The most memory, in GiB, of all servers that are moving at once. A larger server moves alone. V(0)
          means no limit.
        type: float
        default: 0
      migrate_start_interval:
        description: The shortest time, in seconds, between the starts of two moves in a batch.
        type: float
        default: 0
      migrate_max_failures:
        description:
          - How many moves may fail before the run stops. With V(0), the run stops at the first failure.
          - A move that may have harmed its server always stops the run.
        type: int
        default: 0
      migrate_canary:
        description: Make the first move alone, and stop if it fails.
        type: bool
        default: false
      migrate_priority:
        description:
          - The weights that decide which waiting move starts first. A move's priority is a sum. Each term is a
            component's weight, times a subcomponent's weight, times the move's value for that subcomponent.
          - Each component has a C(weight) of 1. The subcomponents and their defaults are C(urgency) (C(unfinished)
            10000, C(drain) 300, C(violation) 100, C(gain) 50), C(size) (C(memory_gib) 0, C(vcpus) 0), C(project)
            (C(projects), a weight for each id or name), C(waiting) (C(minutes) 0.1) and C(unblocking) (C(moves) 5,
            C(bottleneck) 1000).
        type: dict
      migrate_windows:
        description:
          - A maintenance window such as V(Mon-Fri,Sun 22:00-06:00), or a list of windows. One text is always one
            window, even if it has commas.
          - A move starts only if it is expected to end inside a window. By default, moves may start at any time.
        type: raw
      migrate_time_zone:
        description: The time zone of O(migrate_windows), such as V(Europe/London).
        type: str
        default: UTC
      migrate_batch_size:
        description:
          - The most moves in one batch. The checks run before and after each batch. With V(0), the whole plan is one
            batch.
          - Between batches, a server can be parked on a temporary host, or apart from its C(always_with) partner.
        type: int
        default: 0
      migrate_move_timeout:
        description:
          - The seconds that a move may take, before O(migrate_move_timeout_per_gib) is added. A migration that takes
            longer is aborted.
          - The time counts from when Nova begins to copy. O(migrate_max_wait) limits the wait before that.
        type: int
        default: 900
      migrate_move_timeout_per_gib:
        description: The extra seconds that a move may take for each GiB of the server's memory and of its flavor's
          local disks.
        type: int
        default: 120
      migrate_stall_timeout:
        description:
          - Abort a migration that has sent no new data for this many seconds. V(0) turns this off.
          - The default is 300 seconds, plus 75 for each GiB. That is how long Nova takes to allow a busy guest more
            downtime.
        type: raw
      migrate_restore_after_abort:
        description:
          - Set a server ACTIVE again if this run's own abort left it in ERROR, as Nova does from 32.2.1 on.
          - This is done only if the server was ACTIVE before, is idle on its source host, its guest is seen to run, and
            Placement has its allocation on that host alone.
        type: bool
        default: true
      migrate_force_complete:
        description:
          - Force a late or stalled migration to complete, instead of aborting it.
          - Nova then pauses the guest, or switches to post-copy. During post-copy, a network fault destroys the running
            guest.
        type: bool
        default: false
      migrate_poll_interval:
        description: The seconds between two checks of the moves in flight, from 0.1 to 30.
        type: float
        default: 2
      migrate_max_poll_interval:
        description: The most seconds between two scheduling cycles, from 0.1 to 30. A cycle also runs as soon as a move
          ends.
        type: float
        default: 15
      migrate_max_wait:
        description:
          - Stop the run if no move could start for this many seconds, because of a pause or of migrations that others
            started.
          - A requested move may wait in Nova's queue for this long, or for O(migrate_move_timeout) if that is longer.
        type: int
        default: 3600
      migrate_control_aggregate:
        description:
          - The name of a Nova aggregate, which must exist. To control the run, set its metadata C(evenkeel_control) to
            V(pause), V(resume) or V(stop).
        type: str
      migrate_control_file:
        description: A file whose folder must exist. To control the run, write V(pause), V(resume) or V(stop) into it.
        type: path
      migrate_probe_port:
        description:
          - A TCP port to try on each guest before and after its move. V(0) turns this probe off.
          - The run stops if a guest answered before its move and does not answer after it.
        type: int
        default: 0
      migrate_probe_network:
        description: Probe only the addresses on the network with this name. It needs O(migrate_probe_port).
        type: str
      migrate_probe_timeout:
        description: The seconds that a guest has to answer again after its move.
        type: int
        default: 60
      migrate_tasks_before_run:
        description: A task file to run before anything else.
        type: path
      migrate_tasks_before_batch:
        description: A task file to run before each batch, whose moves are in C(migrate_batch).
        type: path
      migrate_tasks_after_batch:
        description:
          - A task file to run after each batch, even a failed one. C(migrate_batch) holds the batch's moves with their
            outcomes. The first time, it also holds the moves that an earlier run made.
        type: path
      migrate_tasks_after_run:
        description:
          - A task file to run at the end, even after a failure. C(migrate_result) holds the result.
          - Tasks that switch hosts off should take them from C(migrate_result.emptied_hosts).
        type: path
      migrate_base_dir:
        description:
          - The folder from which the relative paths of the task files and of O(migrate_control_file) start.
          - The default is the playbook's folder. The collection's playbooks set the folder where you run the command.
        type: path
      migrate_artifact_suffix:
        description: Text to add to the name C(evenkeel_result), under which the role publishes a short result for AWX.
        type: str
        default: ""
      migrate_will_replan:
        description:
          - Do not fail if C(migrate_result.can_replan) is true, because the caller will plan again and fail later.
          - The role C(evenkeel.cloud.rebalance) sets this for you.
        type: bool
        default: false
      migrate_earlier_rounds:
        description:
          - The C(migrate_result.digest) of each earlier round that failed. The published result lists them, and has the
            status V(failed) if there are any.
          - The role C(evenkeel.cloud.rebalance) sets this for you.
        type: list
        elements: dict
        default: []
