---
- name: Run the campaign that an earlier job has planned
  ansible.builtin.import_playbook: evenkeel.cloud.maintenance
  vars:
    evenkeel_require_artifact: true
