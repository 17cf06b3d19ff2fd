---
- name: round | Plan on fresh facts
  ansible.builtin.import_tasks: planning.yml
  vars:
    __rebalance_given_snapshot: ""
    __rebalance_reuse_facts: false
    __rebalance_default_max_moves: 50
    __rebalance_wait: "{{ 0 if ansible_check_mode else rebalance_wait_for_migrations }}"

- name: round | Remove an earlier run's later rounds, which would pass for this one's
  ansible.builtin.file:
    path: "{{ __rebalance_stale }}"
    state: absent
  loop: >-
    {{ query('ansible.builtin.fileglob', rebalance_output_dir ~ '/*-replan-*.*')
       | select('search', '/(snapshot|plan|result|report)-replan-[0-9]+[.](json|html)$') | list }}
  loop_control:
    loop_var: __rebalance_stale
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  changed_when: false
  when: not __rebalance_again and ansible_connection == 'local'

- name: round | Carry out the plan
  ansible.builtin.import_role:
    name: evenkeel.cloud.migrate
  vars:
    migrate_cloud: "{{ rebalance_cloud }}"
    migrate_plan: "{{ __rebalance_planned.ansible_facts.evenkeel_plan }}"
    migrate_plan_file: null
    migrate_packed_plan: null
    migrate_max_plan_age: 0
    migrate_result_file: "{{ rebalance_output_dir }}/result{{ __rebalance_suffix }}.json"
    migrate_snapshot_file: "{{ __rebalance_gathered_snapshot }}"
    migrate_report_file: "{{ __rebalance_report_file }}"
    migrate_will_replan: "{{ __rebalance_round | int < rebalance_replans | int }}"
    migrate_earlier_rounds: "{{ __rebalance_failed_rounds }}"
