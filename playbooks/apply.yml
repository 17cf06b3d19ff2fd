---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Carry out a saved plan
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
    - name: Refuse to go on without the plan of an earlier job
      ansible.builtin.fail:
        msg: >-
          There is no plan to apply, since the artifact {{ __evenkeel_packed_plan_name }} is missing. Nothing was moved.
          Run this job in a workflow, after a job of evenkeel.cloud.plan that has succeeded.
      when: __evenkeel_needs_artifact and __evenkeel_packed_plan is falsy

    - name: Set aside the files of any other run
      evenkeel.cloud.role_step:
        step: begin_apply
        folder: "{{ __evenkeel_output_dir }}"
        plan_file: "{{ '' if __evenkeel_packed_plan else __evenkeel_plan_file }}"
        packed_plan: "{{ __evenkeel_packed_plan }}"

    - name: Migrate
      ansible.builtin.import_role:
        name: evenkeel.cloud.migrate
      vars:
        migrate_cloud: "{{ evenkeel_cloud | default('') }}"
        migrate_kubernetes: "{{ __evenkeel_kubernetes }}"
        migrate_packed_plan: "{{ __evenkeel_packed_plan }}"
        migrate_plan_file: "{{ '' if __evenkeel_packed_plan else __evenkeel_plan_file }}"
        migrate_result_file: "{{ __evenkeel_output_dir }}/result.json"
        migrate_snapshot_file: "{{ __evenkeel_saved if __evenkeel_saved is file and not __evenkeel_packed_plan else '' }}"
        migrate_report_file: "{{ __evenkeel_output_dir }}/report.html"
        __evenkeel_saved: "{{ __evenkeel_output_dir }}/snapshot.json"
