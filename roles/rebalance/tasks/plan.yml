---
- name: plan | Plan with no cap on moves
  ansible.builtin.import_tasks: planning.yml
  vars:
    __rebalance_given_snapshot: "{{ rebalance_snapshot_file or '' }}"
    __rebalance_reuse_facts: "{{ rebalance_reuse_facts }}"
