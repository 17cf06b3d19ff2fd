---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Plan migrations, and leave the cloud as it is
  hosts: localhost
  connection: local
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
    - name: Check the source of load
      ansible.builtin.import_tasks: tasks/one_load.yml

    - name: Check the policy
      ansible.builtin.import_tasks: tasks/one_policy.yml

    - name: Plan
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
        tasks_from: plan
      vars:
        rebalance_cloud: "{{ evenkeel_cloud | default('') }}"
        rebalance_kubernetes: "{{ __evenkeel_kubernetes }}"
        rebalance_policy: "{{ __evenkeel_policy }}"
        rebalance_policy_file: "{{ __evenkeel_policy_file }}"
        rebalance_snapshot_file: "{{ __evenkeel_snapshot_file }}"
        rebalance_effort: "{{ evenkeel_effort | default('') }}"
        rebalance_workers: "{{ evenkeel_workers | default('') }}"
        rebalance_output_dir: "{{ __evenkeel_output_dir }}"
        rebalance_plan_file: "{{ __evenkeel_plan_file }}"
        rebalance_zones: "{{ __evenkeel_zones }}"
        rebalance_drain_hosts: "{{ __evenkeel_drain_hosts }}"
        rebalance_move_servers: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_move_servers') if evenkeel_move_servers is defined else false }}"
        rebalance_move_to: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_move_to') }}"
        rebalance_load: "{{ __evenkeel_load }}"
        rebalance_inventory_groups: "{{ evenkeel_inventory_groups | default('') }}"

    - name: Publish the plan for a later job
      ansible.builtin.set_stats:
        data: "{{ ansible_facts.evenkeel_plan | evenkeel.cloud.plan_artifacts(__evenkeel_artifact_suffix) }}"
        per_host: false
        aggregate: false
      no_log: true  # not secret, but AWX would store the packed plan once more
