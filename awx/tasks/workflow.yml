---
- name: workflow | Create the workflow
  awx.awx.workflow_job_template:
    name: "{{ __awx_flow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    survey_enabled: true
    survey_spec:
      name: "{{ __awx_flow.name }}"
      description: ""
      spec: "{{ __awx_flow.survey | map('extract', __awx_questions) | list }}"

- name: workflow | Create its nodes
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_flow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    lookup_organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ item.identifier }}"
    unified_job_template: "{{ item.template | default(omit) }}"
    approval_node: "{{ item.approval | default(omit) }}"
  loop:
    - {identifier: apply, template: "{{ __awx_flow.apply }}"}
    - {identifier: approve, approval: "{{ __awx_approval }}"}
    - {identifier: plan, template: "{{ __awx_flow.plan }}"}
  loop_control:
    label: "{{ item.identifier }}"

# Apart, since the module fails when it is given an approval and its links in one call.
- name: workflow | Link the nodes
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_flow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ item.identifier }}"
    success_nodes: ["{{ item.next }}"]
  loop:
    - {identifier: approve, next: apply}
    - {identifier: plan, next: approve}
