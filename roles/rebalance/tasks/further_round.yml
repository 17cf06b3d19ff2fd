---
# A loop's condition is tested before its first round, so it is tested here.
- name: further_round | Go on only after a harmless failure
  ansible.builtin.include_tasks: round.yml
  when: not __rebalance_again or migrate_result.can_replan
