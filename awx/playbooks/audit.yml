---
- name: Audit the cloud
  ansible.builtin.import_playbook: evenkeel.cloud.audit
