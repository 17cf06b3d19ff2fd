---
# A loop's condition is tested before its first round, so it is tested again here.
- name: further_batch | Go on unless the run has stopped
  ansible.builtin.include_tasks: "{{ __migrate_batch_file }}"
  when: migrate_result.remaining > 0
