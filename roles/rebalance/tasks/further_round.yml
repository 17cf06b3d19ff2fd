---
# A loop's condition is tested before its first round, so it is tested again here.
- name: further_round | Go on only after a harmless failure
  ansible.builtin.include_tasks: replan.yml
  when: migrate_result.can_replan
