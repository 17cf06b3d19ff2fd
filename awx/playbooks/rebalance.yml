---
- name: Plan migrations and carry them out
  ansible.builtin.import_playbook: evenkeel.cloud.rebalance
