---
# Templates of their own, since only these may run side by side. Each node brings its part's credential.
- name: estate | Create the job templates
  awx.awx.job_template:
    name: Evenkeel part {{ item }}
    description: For one region or zone, in a workflow of the estate.
    organization: "{{ evenkeel_awx_organization }}"
    project: Evenkeel
    inventory: "{{ evenkeel_awx_inventory }}"
    execution_environment: Evenkeel
    playbook: awx/playbooks/{{ item }}.yml
    extra_vars: "{{ evenkeel_awx_vars }}"
    allow_simultaneous: true
    ask_credential_on_launch: true
    ask_instance_groups_on_launch: true
    ask_variables_on_launch: true
  loop: [plan, apply, rebalance]

# No survey and no variables: a workflow's would override those of every part.
- name: estate | Create the workflows
  awx.awx.workflow_job_template:
    name: "{{ item }}"
    organization: "{{ evenkeel_awx_organization }}"
  loop: "{{ __awx_estate_workflows.values() | list }}"

- name: estate | Create a job for each part that rebalances it
  ansible.builtin.import_tasks: part_nodes.yml
  vars:
    __awx_node: {workflow: unattended, playbook: rebalance}

- name: estate | Create a job for each part that applies its plan
  ansible.builtin.import_tasks: part_nodes.yml
  vars:
    __awx_node: {workflow: approved, playbook: apply}

- name: estate | Create the approval
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_estate_workflows.approved }}"
    organization: "{{ evenkeel_awx_organization }}"
    identifier: approve
    approval_node: "{{ __awx_approval }}"
    all_parents_must_converge: true

- name: estate | Link the approval to the jobs that apply
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_estate_workflows.approved }}"
    organization: "{{ evenkeel_awx_organization }}"
    identifier: approve
    success_nodes: "{{ evenkeel_awx_parts | map(attribute='name') | map('regex_replace', '^', 'apply_') | list }}"

# "Always", so that one part that cannot be planned does not hold up the others. Its own apply finds no plan, and fails.
- name: estate | Create a job for each part that plans it
  ansible.builtin.import_tasks: part_nodes.yml
  vars:
    __awx_node: {workflow: approved, playbook: plan, always: [approve]}
