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
        description: The plan. Give this or O(migrate_plan_file).
        type: dict
      migrate_plan_file:
        description: A file that holds the plan. Give this or O(migrate_plan).
        type: path
      migrate_result_file:
        description: A JSON file for the result, rewritten after each outcome. Its folder must exist.
        type: path
      migrate_max_parallel:
        description: The most moves in flight at once.
        type: int
        default: 2
      migrate_max_per_source:
        description: The most moves in flight from one host.
        type: int
        default: 1
      migrate_max_per_target:
        description: The most moves in flight to one host.
        type: int
        default: 1
      migrate_batch_size:
        description: The most moves in a batch, each with its own checks. V(0) makes the whole plan one batch.
        type: int
        default: 0
      migrate_move_timeout:
        description: Seconds to wait for a move, before adding O(migrate_move_timeout_per_gib).
        type: int
        default: 900
      migrate_move_timeout_per_gib:
        description: Further seconds to wait for each GiB of the server's memory.
        type: int
        default: 120
      migrate_poll_interval:
        description: Seconds between looks at the moves in flight.
        type: float
        default: 2
