---
# A loop's condition is tested before its first round, and a skipped task would overwrite __migrate_run.
- name: further_batch | Go on unless the run has stopped
  ansible.builtin.include_tasks: batch.yml
  when: __migrate_run.remaining > 0
