---
- name: task_failed | Count the run as failed
  ansible.builtin.set_fact:
    migrate_result: "{{ migrate_result | combine(__migrate_task_failure, recursive=true) }}"
