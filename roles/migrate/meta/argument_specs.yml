---
argument_specs:
  main:
    short_description: Carry out a migration plan
    description:
      - Checks the plan on fresh facts, live-migrates its servers under throttles, checks the cloud again and prints
        the result.
      - Calls M(evenkeel.cloud.live_migrate) once for each batch. Check mode runs only the first checks.
    author: The Evenkeel maintainers
    options:
      migrate_cloud:
        description: The name of a cloud in C(clouds.yaml), or a mapping of its settings. By default, C(OS_*) variables.
        type: raw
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
          - Refuse a plan whose facts are older than this many seconds, by the cloud's clock. V(0) is no limit, and
            empty text is the default.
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
        description:
          - The most migrations in flight at once. Empty text is the default.
          - Those that others started count against every throttle.
        type: raw
        default: 2
      migrate_max_per_source:
        description: The most migrations in flight from one host.
        type: int
        default: 1
      migrate_max_per_target:
        description: The most migrations in flight to one host.
        type: int
        default: 1
      migrate_max_per_project:
        description: The most migrations in flight for one project. V(0) is no limit.
        type: int
        default: 0
      migrate_max_gib_in_flight:
        description: The most guest memory in flight, in GiB. A larger server goes alone. V(0) is no limit.
        type: float
        default: 0
      migrate_start_interval:
        description: The least seconds between two starts in a batch.
        type: float
        default: 0
      migrate_max_failures:
        description:
          - How many failed moves to put up with. V(0) stops at the first.
          - A move that may have harmed its server always stops the run.
        type: int
        default: 0
      migrate_canary:
        description: Make the first move alone, and stop if it fails.
        type: bool
        default: false
      migrate_priority:
        description:
          - Weights for the order of waiting moves, by component. A move's priority is the sum of component weight x
            subcomponent weight x value.
          - Each component has a C(weight) of 1. The subcomponents and their defaults are C(urgency) (C(unfinished)
            10000, C(drain) 300, C(violation) 100, C(gain) 50), C(size) (C(memory_gib) 0, C(vcpus) 0), C(project)
            (C(projects), a weight for each id or name), C(waiting) (C(minutes) 0.1) and C(unblocking) (C(moves) 5,
            C(bottleneck) 1000).
        type: dict
      migrate_windows:
        description:
          - A maintenance window such as V(Mon-Fri,Sun 22:00-06:00), or a list of them. A text is never split at commas.
          - A move starts only if it is expected to end inside a window. By default, any time will do.
        type: raw
      migrate_time_zone:
        description: The time zone of O(migrate_windows), such as V(Europe/London).
        type: str
        default: UTC
      migrate_batch_size:
        description:
          - The most moves in a batch, each with its own checks. V(0) makes the whole plan one batch.
          - Between batches a server can be parked, or apart from its C(always_with) partner.
        type: int
        default: 0
      migrate_move_timeout:
        description:
          - A move's deadline in seconds, before adding O(migrate_move_timeout_per_gib). Past it, the migration is
            aborted. The time counts from when Nova begins to copy.
        type: int
        default: 900
      migrate_move_timeout_per_gib:
        description: Further seconds for each GiB of the server's memory and of its flavor's local disks.
        type: int
        default: 120
      migrate_stall_timeout:
        description:
          - Abort a migration that has sent nothing new for this many seconds. V(0) never does.
          - By default it is 300, plus the 75 for each GiB after which Nova allows a busy guest more downtime.
        type: raw
      migrate_restore_after_abort:
        description:
          - Set a server ACTIVE again if this run's own abort left it in ERROR, as Nova does from 32.2.1 on.
          - Only if it was ACTIVE, is idle on its source, its guest is seen to run, and Placement charges the source
            alone.
        type: bool
        default: true
      migrate_force_complete:
        description:
          - Force a late or stalled migration to complete, instead of aborting it.
          - Nova then pauses the guest, or switches to post-copy, in which a network fault loses the guest.
        type: bool
        default: false
      migrate_poll_interval:
        description: Seconds between looks at the moves in flight, from 0.1 to 30.
        type: float
        default: 2
      migrate_max_poll_interval:
        description: The most seconds between scheduling cycles, from 0.1 to 30. A move's end starts one at once.
        type: float
        default: 15
      migrate_max_wait:
        description:
          - Stop once a pause, or others' migrations, have let nothing start for this many seconds.
          - A requested move may wait as long in Nova's queue, or for O(migrate_move_timeout) if that is longer.
        type: int
        default: 3600
      migrate_control_aggregate:
        description:
          - A Nova aggregate whose metadata C(evenkeel_control) can say V(pause), V(resume) or V(stop). It must exist.
        type: str
      migrate_control_file:
        description: A file that can hold the word V(pause), V(resume) or V(stop). Its folder must exist.
        type: path
      migrate_probe_port:
        description:
          - A TCP port to try on each guest before and after its move. V(0) probes nothing.
          - A guest that answered before and does not afterwards halts the run.
        type: int
        default: 0
      migrate_probe_network:
        description: Probe only addresses on the network of this name. Needs O(migrate_probe_port).
        type: str
      migrate_probe_timeout:
        description: Seconds that a guest has to answer again after its move.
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
          - A task file to run after each batch, even a failed one. C(migrate_batch) holds its moves with their
            outcomes, and the first time also those that an earlier run made.
        type: path
      migrate_tasks_after_run:
        description:
          - A task file to run at the end, even after a failure. C(migrate_result) holds the result.
          - Power tasks should take their hosts from C(migrate_result.emptied_hosts).
        type: path
