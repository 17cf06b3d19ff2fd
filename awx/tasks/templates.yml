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
    credentials: >-
      {{ [evenkeel_awx_credential] + __awx_kubernetes_credentials
         + (__awx_machine_credentials if item.playbook in __awx_gathering else []) }}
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

- name: templates | Create the workflows with an approval
  ansible.builtin.include_tasks: workflow.yml
  loop: "{{ __awx_workflows }}"
  loop_control:
    loop_var: __awx_flow
    label: "{{ __awx_flow.name }}"
