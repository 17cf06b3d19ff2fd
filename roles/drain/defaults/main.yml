---
drain_hosts: null
drain_cloud: null
drain_policy: null
drain_policy_file: null
drain_load: null
drain_output_dir: evenkeel-output
drain_allow_partial: false
drain_locked: null
drain_stopped: null
drain_note: null
drain_settle_timeout: 900
drain_rolling: false
drain_tasks_when_disabled: null
drain_tasks_when_empty: null
drain_tasks_when_up: null
drain_up_timeout: 1800
drain_new_report: true
