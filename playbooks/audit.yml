---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Find what is wrong with the cloud, and leave it as it is
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  vars:
    # Not snapshot.json, to which the plan in the same folder belongs.
    __evenkeel_facts_file: "{{ __evenkeel_snapshot_file or __evenkeel_output_dir ~ '/audit-snapshot.json' }}"
    __evenkeel_audited_file: "{{ '' if __evenkeel_facts_inline else __evenkeel_facts_file }}"
    __evenkeel_audit_name: "{{ __evenkeel_output_dir }}/audit"
    __evenkeel_audit_reports: [.txt, .html, .prom]
    __evenkeel_fail_on: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_fail_on') | default('never', true) | string | trim | lower }}"
    __evenkeel_failing:
      never: []
      critical: [critical]
      warning: [critical, warning]
      note: [critical, warning, note]
  environment: "{{ __evenkeel_environment }}"
  tasks:
    - name: Begin
      ansible.builtin.import_tasks: tasks/begin.yml
      vars:
        __evenkeel_kind: audit

    - name: Refuse an unknown severity
      ansible.builtin.fail:
        msg: Set evenkeel_fail_on to critical, warning, note or never.
      when: __evenkeel_fail_on not in __evenkeel_failing

    - name: Check the policy
      ansible.builtin.import_tasks: tasks/one_policy.yml

    - name: Get the facts
      ansible.builtin.import_tasks: tasks/facts.yml

    - name: Audit
      ansible.builtin.import_tasks: tasks/audit.yml

    - name: Publish the counts
      ansible.builtin.set_stats:
        data: "{{ {'evenkeel_audit_counts' ~ __evenkeel_artifact_suffix: __evenkeel_audit.counts} }}"
        aggregate: false

    # Not the module's fail_on, which would print the whole audit as one line.
    - name: Fail for the findings
      ansible.builtin.fail:
        msg: "The audit has {{ __evenkeel_audit.summary[0] }} evenkeel_fail_on is {{ __evenkeel_fail_on }}."
      when: __evenkeel_failing[__evenkeel_fail_on] | map('extract', __evenkeel_audit.counts) | sum > 0
