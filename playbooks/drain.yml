---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Empty compute hosts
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
    - name: Work locally
      ansible.builtin.import_tasks: tasks/local.yml

    - name: Refuse a variable that would be ignored
      ansible.builtin.fail:
        msg: >-
          This playbook moves real servers on fresh facts and plans of its own, and takes neither evenkeel_snapshot_file
          nor evenkeel_plan_file. For those, run evenkeel.cloud.plan with evenkeel_drain_hosts.
      when: __evenkeel_snapshot_file != '' or evenkeel_plan_file | default('') is truthy

    - name: Check the policy
      ansible.builtin.import_tasks: tasks/one_policy.yml

    - name: Drain
      ansible.builtin.import_role:
        name: evenkeel.cloud.drain
      vars:
        drain_hosts: "{{ __evenkeel_drain_hosts }}"
        drain_cloud: "{{ evenkeel_cloud | default('') }}"
        drain_policy: "{{ __evenkeel_policy }}"
        drain_policy_file: "{{ __evenkeel_policy_file }}"
        drain_load: "{{ __evenkeel_load }}"
        drain_inventory_groups: "{{ evenkeel_inventory_groups | default('') }}"
        drain_effort: "{{ evenkeel_effort | default('') }}"
        drain_workers: "{{ evenkeel_workers | default('') }}"
        drain_output_dir: "{{ __evenkeel_output_dir }}"
