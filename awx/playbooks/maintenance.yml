---
- name: Run, list or close a maintenance campaign
  ansible.builtin.import_playbook: evenkeel.cloud.maintenance
