---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Check the variables
  hosts: localhost
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  tasks:
    - name: Refuse a variable that would be ignored
      ansible.builtin.fail:
        msg: >-
          This playbook reads the cloud itself, and takes none of evenkeel_snapshot_file, evenkeel_drain_hosts,
          evenkeel_zones and evenkeel_load. To choose hosts, set evenkeel_maintenance_hosts or the policy's scope.
          For a saved snapshot, run evenkeel.cloud.plan with 'goal: maintenance'.
      when: "[__evenkeel_snapshot_file, __evenkeel_drain_hosts, __evenkeel_zones, __evenkeel_load] | select | list | length > 0"

    - name: Refuse to go on without the plan of an earlier job
      ansible.builtin.fail:
        msg: >-
          There is no approved plan, since the artifact {{ __evenkeel_packed_plan_name }} is missing. Nothing was changed.
          Run this job in a workflow, after a preview that has succeeded.
      when: evenkeel_require_artifact | default(false, true) | bool and __evenkeel_packed_plan is falsy

    - name: Check the policy
      ansible.builtin.import_tasks: tasks/one_policy.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: read_hypervisors.yml

- name: Service the compute hosts, wave by wave
  hosts: "localhost,{{ evenkeel_maintenance_inventory | default('all', true) }}"
  strategy: linear
  any_errors_fatal: false  # the other hosts of a failed wave must still return to service
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  environment: "{{ __evenkeel_environment if inventory_hostname == 'localhost' else {} }}"
  module_defaults:
    group/evenkeel.cloud.openstack:
      region_name: "{{ __evenkeel_region or omit }}"
  tasks:
    # A workflow gives its answers to every job, and the approved plan already holds them.
    - name: Run the campaign
      ansible.builtin.import_role:
        name: evenkeel.cloud.maintenance
      vars:
        maintenance_campaign: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_campaign') }}"
        maintenance_cloud: "{{ evenkeel_cloud | default('') }}"
        maintenance_kubernetes: "{{ __evenkeel_kubernetes }}"
        maintenance_packed_plan: "{{ __evenkeel_packed_plan }}"
        maintenance_plan_file: "{{ __evenkeel_plan_file if evenkeel_plan_file | default('') and not __evenkeel_packed_plan else '' }}"
        maintenance_policy: "{{ '' if __evenkeel_packed_plan else __evenkeel_policy }}"
        maintenance_policy_file: "{{ '' if __evenkeel_packed_plan else __evenkeel_policy_file }}"
        maintenance_hosts: "{{ '' if __evenkeel_packed_plan else lookup('evenkeel.cloud.answer', 'evenkeel_maintenance_hosts') }}"
        maintenance_effort: "{{ evenkeel_effort | default('') }}"
        maintenance_output_dir: "{{ __evenkeel_output_dir }}"
        maintenance_base_dir: "{{ '.' | realpath }}"

    - name: Publish a preview's plan for a later job
      ansible.builtin.set_stats:
        data: "{{ ansible_facts.evenkeel_plan | evenkeel.cloud.plan_artifacts(__evenkeel_artifact_suffix) }}"
        per_host: false
        aggregate: false
      run_once: true  # noqa: run-once[task]
      no_log: true  # not secret, but AWX would store the packed plan once more
      when: inventory_hostname == 'localhost' and maintenance_action == 'preview'
