---
- name: Plan a maintenance campaign, and publish the plan
  ansible.builtin.import_playbook: evenkeel.cloud.maintenance
  vars:
    maintenance_action: preview
