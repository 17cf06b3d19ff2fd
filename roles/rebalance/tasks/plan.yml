---
- name: plan | Read the hypervisors
  ansible.builtin.import_tasks: hypervisors.yml
  vars:
    __rebalance_has_facts: "{{ rebalance_snapshot_file is truthy or rebalance_reuse_facts | bool }}"

- name: plan | Plan
  evenkeel.cloud.role_step:
    step: plan
