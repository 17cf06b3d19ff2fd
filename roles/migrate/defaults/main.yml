---
migrate_cloud: null
migrate_plan: null
migrate_plan_file: null
migrate_result_file: null
migrate_max_parallel: 2
migrate_max_per_source: 1
migrate_max_per_target: 1
migrate_batch_size: 0
migrate_move_timeout: 900
migrate_move_timeout_per_gib: 120
migrate_poll_interval: 2
