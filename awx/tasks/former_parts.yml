---
# Only these, and not all nodes: removing the approval's node would deny a plan that waits for it.
- name: former_parts | Remove their nodes
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ item.summary_fields.workflow_job_template.name }}"
    organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ item.identifier }}"
    state: absent
  vars:
    __awx_part_names: "{{ evenkeel_awx_parts | map(attribute='name') | list }}"
    __awx_wanted: "{{ ['approve'] + ['plan', 'apply', 'rebalance'] | product(__awx_part_names) | map('join', '_') | list }}"
    __awx_of_the_estate:
      workflow_job_template__organization__name: "{{ evenkeel_awx_organization }}"
      workflow_job_template__name__regex: ^({{ __awx_estate_workflows.values() | join('|') }})$
  loop: >-
    {{ query('awx.awx.controller_api', 'workflow_job_template_nodes', query_params=__awx_of_the_estate, return_all=true)
       | rejectattr('identifier', 'in', __awx_wanted) | list }}
  loop_control:
    label: "{{ item.identifier }}"
