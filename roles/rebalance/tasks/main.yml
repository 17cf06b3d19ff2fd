---
- name: Forget any earlier run
  ansible.builtin.set_fact:
    __rebalance_failed_rounds: []
    __rebalance_earlier_moves: []

- name: Plan and migrate
  ansible.builtin.import_tasks: round.yml
  vars:
    __rebalance_round: 0

- name: Plan again after a harmless failure
  ansible.builtin.include_tasks: further_round.yml
  loop: "{{ range(1, rebalance_replans | int + 1) | list }}"
  loop_control:
    loop_var: __rebalance_round
  when: migrate_result.can_replan

- name: Fail if an earlier round did
  ansible.builtin.fail:
    msg: >-
      The moves of
      {{ __rebalance_earlier_moves | selectattr('outcome', 'eq', 'failed') | map(attribute='server_id') | join(', ') }}
      failed, and the rest was planned again without them. Each round's result is in {{ rebalance_output_dir }}.
  when: __rebalance_failed_rounds | length > 0
