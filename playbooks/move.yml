---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Move the named servers, and no others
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
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/fresh_facts.yml

    - name: Move
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_move_servers: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_move_servers') }}"
        rebalance_move_to: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_move_to') }}"
        rebalance_cloud: "{{ evenkeel_cloud | default('') }}"
        rebalance_kubernetes: "{{ __evenkeel_kubernetes }}"
        rebalance_policy: "{{ __evenkeel_policy }}"
        rebalance_policy_file: "{{ __evenkeel_policy_file }}"
        rebalance_load: "{{ __evenkeel_load }}"
        rebalance_inventory_groups: "{{ evenkeel_inventory_groups | default('') }}"
        rebalance_effort: "{{ evenkeel_effort | default('') }}"
        rebalance_workers: "{{ evenkeel_workers | default('') }}"
        rebalance_output_dir: "{{ __evenkeel_output_dir }}"
        # A busy cloud always has some, and a server that is on its way is not moved again.
        rebalance_wait_for_migrations: 0
