---
- name: replan | Keep the outcomes of the round that failed
  ansible.builtin.set_fact:
    __rebalance_failed_rounds: "{{ __rebalance_failed_rounds + [migrate_result.digest] }}"
    __rebalance_earlier_moves: "{{ __rebalance_earlier_moves + migrate_result.moves }}"
  no_log: true  # not secret, but AWX would store every move once more

- name: replan | Plan and migrate
  ansible.builtin.import_tasks: round.yml
