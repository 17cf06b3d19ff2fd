---
- name: replan | Leave out the failed servers, and take what was spent off the limits
  ansible.builtin.set_fact:
    __rebalance_failed_rounds: "{{ __rebalance_failed_rounds + [migrate_result.digest] }}"
    __rebalance_next:
      policy: "{{ __rebalance_last.policy | combine(__rebalance_moves_left, __rebalance_gib_left) }}"
      exclude_ids: >-
        {{ __rebalance_next.exclude_ids
           + migrate_result.moves | selectattr('outcome', 'eq', 'failed') | map(attribute='server_id') | list }}
  vars:
    __rebalance_last: "{{ __rebalance_planned.ansible_facts.evenkeel_plan }}"
    __rebalance_spent: >-
      {{ migrate_result.moves | selectattr('outcome', 'in', ['completed', 'failed']) | map(attribute='step')
         | map('extract', [none] + __rebalance_last.moves, 'memory_mb') | list }}
    __rebalance_moves_left: >-
      {{ {} if __rebalance_last.policy.max_moves | default(none) is none
         else {'max_moves': [0, __rebalance_last.policy.max_moves - __rebalance_spent | length] | max} }}
    __rebalance_gib_left: >-
      {{ {} if __rebalance_last.policy.max_moved_gib | default(none) is none
         else {'max_moved_gib': [0, __rebalance_last.policy.max_moved_gib - __rebalance_spent | sum / 1024] | max} }}

- name: replan | Plan and migrate
  ansible.builtin.import_tasks: round.yml
