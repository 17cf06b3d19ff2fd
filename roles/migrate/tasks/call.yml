---
- name: call | Check, migrate and verify
  evenkeel.cloud.live_migrate:
    cloud: "{{ migrate_cloud | default(omit, true) }}"
    plan: "{{ migrate_plan | default(omit, true) }}"
    plan_file: "{{ migrate_plan_file | default(omit, true) }}"
    packed_plan: "{{ migrate_packed_plan | default(omit, true) }}"
    max_plan_age: "{{ omit if migrate_max_plan_age in [none, ''] else migrate_max_plan_age }}"
    result_file: "{{ migrate_result_file | default(omit, true) }}"
    earlier_moves: "{{ migrate_result.moves if migrate_result.next_batch else omit }}"
    only_steps: "{{ __migrate_batch_steps if migrate_tasks_before_batch else omit }}"
    control_file: "{{ __migrate_control_file if migrate_control_file else omit }}"
    max_parallel: "{{ lookup('evenkeel.cloud.answer', 'migrate_max_parallel') | trim or omit }}"
    max_per_source: "{{ migrate_max_per_source }}"
    max_per_target: "{{ migrate_max_per_target }}"
    max_per_project: "{{ migrate_max_per_project }}"
    max_gib_in_flight: "{{ migrate_max_gib_in_flight }}"
    start_interval: "{{ migrate_start_interval }}"
    max_failures: "{{ migrate_max_failures }}"
    canary: "{{ migrate_canary }}"
    priority: "{{ migrate_priority | default(omit, true) }}"
    windows: "{{ migrate_windows | default(omit, true) }}"
    time_zone: "{{ migrate_time_zone | default(omit, true) }}"
    batch_size: "{{ migrate_batch_size }}"
    move_timeout: "{{ migrate_move_timeout }}"
    move_timeout_per_gib: "{{ migrate_move_timeout_per_gib }}"
    stall_timeout: "{{ omit if migrate_stall_timeout in [none, ''] else migrate_stall_timeout }}"
    restore_after_abort: "{{ migrate_restore_after_abort }}"
    force_complete: "{{ migrate_force_complete }}"
    poll_interval: "{{ migrate_poll_interval }}"
    max_poll_interval: "{{ migrate_max_poll_interval }}"
    max_wait: "{{ migrate_max_wait }}"
    control_aggregate: "{{ migrate_control_aggregate | default(omit, true) }}"
    probe_port: "{{ migrate_probe_port }}"
    probe_network: "{{ migrate_probe_network | default(omit, true) }}"
    probe_timeout: "{{ migrate_probe_timeout }}"
  register: __migrate_call
  changed_when: __migrate_call is changed and not __migrate_previewing | default(false)
  # A failed run fails later, after its table. Failing here would print every move as one long line of JSON.
  failed_when: __migrate_call.status is not defined

- name: call | Keep the result
  ansible.builtin.set_fact:
    migrate_result: >-
      {{ migrate_result | combine({'moves': __migrate_call.moves, 'next_batch': __migrate_call.next_batch})
         if __migrate_previewing | default(false) else __migrate_call }}
  no_log: true  # not secret, but AWX would store every move once more
