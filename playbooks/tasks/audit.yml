---
- name: audit | Audit
  evenkeel.cloud.placement_audit:
    snapshot: "{{ omit if __evenkeel_audited_file else ansible_facts.evenkeel_snapshot }}"
    snapshot_file: "{{ __evenkeel_audited_file or omit }}"
    policy: "{{ __evenkeel_policy }}"
    policy_file: "{{ __evenkeel_policy_file }}"
    zones: "{{ __evenkeel_zones | default(omit, true) }}"
    dest: "{{ __evenkeel_audit_name }}.json"
    reports: "{{ [__evenkeel_audit_name] | product(__evenkeel_audit_reports) | map('join') | list }}"
  changed_when: false
  register: __evenkeel_audit

- name: audit | Show the findings
  ansible.builtin.debug:
    msg: "{{ __evenkeel_audit.summary + ([] if ansible_check_mode else ['', 'The whole audit: ' ~ __evenkeel_audit_name ~ '.html']) }}"
