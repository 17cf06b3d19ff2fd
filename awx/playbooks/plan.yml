---
- name: Plan migrations, and publish the plan
  ansible.builtin.import_playbook: evenkeel.cloud.plan
