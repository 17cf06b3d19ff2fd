---
rebalance_cloud: null
rebalance_policy: null
rebalance_policy_file: null
rebalance_snapshot_file: null
rebalance_output_dir: evenkeel-output
rebalance_plan_file: null
rebalance_load: null
rebalance_zones: null
rebalance_drain_hosts: null
rebalance_only_drain: false
rebalance_drain_locked: null
rebalance_drain_stopped: null
rebalance_max_moves: null
rebalance_seed: null
rebalance_time_limit: null
rebalance_wait_for_migrations: 3600
rebalance_replans: 0
