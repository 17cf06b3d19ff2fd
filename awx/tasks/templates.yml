---
- name: templates | Create the job templates
  awx.awx.job_template:
    name: "{{ item.name }}"
    description: "{{ item.description }}"
    organization: "{{ evenkeel_awx_organization }}"
    project: Evenkeel
    inventory: "{{ evenkeel_awx_inventory }}"
    execution_environment: Evenkeel
    playbook: awx/playbooks/{{ item.playbook }}.yml
    credentials: "{{ [evenkeel_awx_credential] + (__awx_machine_credentials if item.playbook in __awx_gathering else []) }}"
    extra_vars: "{{ evenkeel_awx_vars }}"
    ask_job_type_on_launch: true
    survey_enabled: true
    survey_spec:
      name: "{{ item.name }}"
      description: ""
      spec: "{{ item.survey | map('extract', __awx_questions) | list + __awx_from_workflow }}"
  vars:
    __awx_from_workflow: "{{ item.from_workflow | default([]) | map('combine', __awx_closed_question) | list }}"
  loop: "{{ __awx_templates }}"
  loop_control:
    label: "{{ item.name }}"

- name: templates | Create the workflow
  awx.awx.workflow_job_template:
    name: "{{ __awx_workflow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    survey_enabled: true
    survey_spec:
      name: "{{ __awx_workflow.name }}"
      description: ""
      spec: "{{ __awx_workflow.survey | map('extract', __awx_questions) | list }}"

- name: templates | Create its nodes
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_workflow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    lookup_organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ item.identifier }}"
    unified_job_template: "{{ item.template | default(omit) }}"
    approval_node: "{{ item.approval | default(omit) }}"
  loop:
    - {identifier: apply, template: Evenkeel apply}
    - {identifier: approve, approval: "{{ __awx_approval }}"}
    - {identifier: plan, template: Evenkeel plan}
  loop_control:
    label: "{{ item.identifier }}"

# Apart, since the module fails when it is given an approval and its links in one call.
- name: templates | Link the nodes
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_workflow.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ item.identifier }}"
    success_nodes: ["{{ item.next }}"]
  loop:
    - {identifier: approve, next: apply}
    - {identifier: plan, next: approve}
