---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Enable again the hosts that a drain disabled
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
    - name: Refuse to guess the hosts
      ansible.builtin.fail:
        msg: No host to enable is named. Set evenkeel_drain_hosts.
      when: __evenkeel_drain_hosts is falsy

    - name: Enable
      ansible.builtin.import_role:
        name: evenkeel.cloud.drain
        tasks_from: enable
      vars:
        drain_hosts: "{{ __evenkeel_drain_hosts }}"
        drain_cloud: "{{ evenkeel_cloud | default('') }}"
