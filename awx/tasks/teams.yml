---
- name: teams | Create the teams
  awx.awx.team:
    name: "{{ item }}"
    organization: "{{ evenkeel_awx_organization }}"
  loop: ["{{ evenkeel_awx_approvers }}", "{{ evenkeel_awx_operators }}"]

- name: teams | Give them their roles
  awx.awx.role:
    teams: ["{{ item.team }}"]
    role: "{{ item.role }}"
    workflows: "{{ item.workflows | default([]) }}"
    job_templates: "{{ item.templates | default([]) }}"
    lookup_organization: "{{ evenkeel_awx_organization }}"
  loop: "{{ __awx_roles }}"
  loop_control:
    label: "{{ item.team }}: {{ item.role }}"
