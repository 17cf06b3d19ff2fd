---
- name: Plan on fresh facts
  ansible.builtin.import_tasks: planning.yml
  vars:
    __rebalance_given_snapshot: ""
    __rebalance_default_max_moves: 50

- name: Carry out the plan
  ansible.builtin.import_role:
    name: evenkeel.cloud.migrate
  vars:
    migrate_cloud: "{{ rebalance_cloud }}"
    migrate_plan: "{{ __rebalance_planned.ansible_facts.evenkeel_plan }}"
    migrate_plan_file: null
    migrate_result_file: "{{ rebalance_output_dir }}/result.json"
