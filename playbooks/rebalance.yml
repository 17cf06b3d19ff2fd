---
- name: Plan migrations and carry them out
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars_files:
    - vars/paths.yml
  environment: "{{ __evenkeel_environment }}"
  tasks:
    - name: Refuse a variable that would be ignored
      ansible.builtin.fail:
        msg: >-
          This playbook moves real servers on fresh facts, and takes neither evenkeel_snapshot_file nor
          evenkeel_drain_hosts. For a snapshot, run evenkeel.cloud.plan. List hosts to empty under 'drain' in the policy.
      when: __evenkeel_snapshot_file != '' or (evenkeel_drain_hosts is defined and evenkeel_drain_hosts is truthy)

    - name: Rebalance
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_cloud: "{{ evenkeel_cloud | default('') }}"
        rebalance_policy_file: "{{ __evenkeel_policy_file }}"
        rebalance_output_dir: "{{ __evenkeel_output_dir }}"
        rebalance_plan_file: "{{ __evenkeel_plan_file }}"
