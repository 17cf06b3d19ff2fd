---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Plan for a saved snapshot with other hosts, and touch no cloud
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  vars:
    # Check mode writes no file, so there the snapshot travels as a fact.
    __evenkeel_what_if_file: "{{ '' if ansible_check_mode else __evenkeel_output_dir ~ '/what-if-snapshot.json' }}"
  tasks:
    - name: Begin
      ansible.builtin.import_tasks: tasks/begin.yml
      vars:
        __evenkeel_kind: what-if

    - name: Prepare
      ansible.builtin.import_tasks: tasks/offline.yml

    - name: Change the snapshot
      evenkeel.cloud.snapshot_edit:
        snapshot_file: "{{ __evenkeel_snapshot_file }}"
        changes: "{{ evenkeel_changes | default(omit, true) }}"
        changes_file: "{{ evenkeel_changes_file | expanduser | realpath if evenkeel_changes_file | default('') else omit }}"
        dest: "{{ __evenkeel_what_if_file or omit }}"
      changed_when: false
      register: __evenkeel_edit

    - name: Plan
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
        tasks_from: plan
      vars:
        rebalance_policy: "{{ __evenkeel_policy }}"
        rebalance_policy_file: "{{ __evenkeel_policy_file }}"
        rebalance_snapshot_file: "{{ __evenkeel_what_if_file }}"
        rebalance_effort: "{{ evenkeel_effort | default('') }}"
        rebalance_workers: "{{ evenkeel_workers | default('') }}"
        rebalance_output_dir: "{{ __evenkeel_output_dir }}"
        # Not plan.json, where a real plan may await approval.
        rebalance_plan_file: "{{ __evenkeel_output_dir }}/what-if-plan.json"
        rebalance_report_name: what-if-report
        rebalance_zones: "{{ __evenkeel_zones }}"
        rebalance_drain_hosts: "{{ __evenkeel_drain_hosts }}"
        rebalance_reuse_facts: true

    - name: Find which servers could not restart after the crash
      ansible.builtin.import_tasks: tasks/audit.yml
      vars:
        __evenkeel_audited_file: "{{ __evenkeel_what_if_file }}"
        __evenkeel_audit_name: "{{ __evenkeel_output_dir }}/what-if-audit"
        __evenkeel_audit_reports: [.html]
      when: __evenkeel_edit.crashes
