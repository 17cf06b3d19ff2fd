---
- name: Rebalance the lab
  hosts: localhost
  gather_facts: false
  roles:
    - role: evenkeel.cloud.rebalance
      vars:
        rebalance_cloud: lab
        rebalance_policy_file: files/policy.yml
        rebalance_output_dir: "{{ molecule_ephemeral_directory }}/output"
        migrate_poll_interval: 0.3
