---
- name: batch | Check, migrate and verify
  evenkeel.cloud.live_migrate:
    cloud: "{{ migrate_cloud | default(omit, true) }}"
    plan: "{{ migrate_plan | default(omit, true) }}"
    plan_file: "{{ migrate_plan_file | default(omit, true) }}"
    result_file: "{{ migrate_result_file | default(omit, true) }}"
    max_parallel: "{{ migrate_max_parallel }}"
    max_per_source: "{{ migrate_max_per_source }}"
    max_per_target: "{{ migrate_max_per_target }}"
    batch_size: "{{ migrate_batch_size }}"
    move_timeout: "{{ migrate_move_timeout }}"
    move_timeout_per_gib: "{{ migrate_move_timeout_per_gib }}"
    poll_interval: "{{ migrate_poll_interval }}"
  register: __migrate_run
  # A failed run fails later, after its table. Failing here would print every move as one long line of JSON.
  failed_when: __migrate_run.status is not defined
