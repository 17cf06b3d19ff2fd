---
- name: round | Keep the outcomes of the rounds that failed
  ansible.builtin.set_fact:
    __rebalance_failed_rounds: "{{ __rebalance_failed_rounds + [migrate_result.digest] if __rebalance_again else [] }}"
    __rebalance_earlier_moves: "{{ __rebalance_earlier_moves + migrate_result.moves if __rebalance_again else [] }}"
  no_log: true  # not secret, but AWX would store every move once more

- name: round | Plan on fresh facts
  evenkeel.cloud.role_step:
    step: plan_round
    number: "{{ __rebalance_round }}"

- name: round | Carry out the plan
  ansible.builtin.include_role:
    name: evenkeel.cloud.migrate
  vars:
    migrate_cloud: "{{ rebalance_cloud }}"
    migrate_kubernetes: "{{ rebalance_kubernetes }}"
    migrate_plan: "{{ ansible_facts.evenkeel_plan }}"
    migrate_plan_file: null
    migrate_packed_plan: null
    migrate_max_plan_age: 0
    migrate_result_file: "{{ rebalance_output_dir }}/result{{ __rebalance_suffix }}.json"
    migrate_snapshot_file: "{{ rebalance_output_dir }}/snapshot{{ __rebalance_suffix }}.json"
    migrate_report_file: "{{ __rebalance_report_file }}"
    migrate_will_replan: "{{ __rebalance_round < rebalance_replans | int + __rebalance_retries | int }}"
    migrate_earlier_rounds: "{{ __rebalance_failed_rounds }}"
