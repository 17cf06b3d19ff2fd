---
- name: Carry out the plan of an earlier job
  ansible.builtin.import_playbook: evenkeel.cloud.apply
  vars:
    evenkeel_require_artifact: true  # never a plan file that lies in the project
