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
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/fresh_facts.yml

    - name: Drain
      ansible.builtin.import_role:
        name: evenkeel.cloud.drain
      vars:
        drain_hosts: "{{ __evenkeel_drain_hosts }}"
        drain_cloud: "{{ evenkeel_cloud | default('') }}"
        drain_kubernetes: "{{ __evenkeel_kubernetes }}"
        drain_policy: "{{ __evenkeel_policy }}"
        drain_policy_file: "{{ __evenkeel_policy_file }}"
        drain_load: "{{ __evenkeel_load }}"
        drain_inventory_groups: "{{ evenkeel_inventory_groups | default('') }}"
        drain_effort: "{{ evenkeel_effort | default('') }}"
        drain_workers: "{{ evenkeel_workers | default('') }}"
        drain_output_dir: "{{ __evenkeel_output_dir }}"
