---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Plan migrations and carry them out
  hosts: localhost
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  environment: "{{ __evenkeel_environment }}"
  module_defaults:
    group/evenkeel.cloud.openstack:
      region_name: "{{ __evenkeel_region or omit }}"
  tasks:
    - name: Refuse a variable that would be ignored
      ansible.builtin.fail:
        msg: >-
          This playbook moves real servers on fresh facts, and does not take evenkeel_snapshot_file.
          For a snapshot, run evenkeel.cloud.plan.
      when: __evenkeel_snapshot_file != ''

    - name: Check the policy
      ansible.builtin.import_tasks: tasks/one_policy.yml

    - name: Rebalance
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_cloud: "{{ evenkeel_cloud | default('') }}"
        rebalance_kubernetes: "{{ __evenkeel_kubernetes }}"
        rebalance_policy: "{{ __evenkeel_policy }}"
        rebalance_policy_file: "{{ __evenkeel_policy_file }}"
        rebalance_effort: "{{ evenkeel_effort | default('') }}"
        rebalance_workers: "{{ evenkeel_workers | default('') }}"
        rebalance_output_dir: "{{ __evenkeel_output_dir }}"
        rebalance_plan_file: "{{ __evenkeel_plan_file }}"
        rebalance_zones: "{{ __evenkeel_zones }}"
        rebalance_drain_hosts: "{{ __evenkeel_drain_hosts }}"
        rebalance_load: "{{ __evenkeel_load }}"
        rebalance_inventory_groups: "{{ evenkeel_inventory_groups | default('') }}"
