---
- name: Empty compute hosts
  ansible.builtin.import_playbook: evenkeel.cloud.drain
