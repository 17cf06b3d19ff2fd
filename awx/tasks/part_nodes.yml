---
- name: part_nodes | Create the nodes that run {{ __awx_node.playbook }}
  awx.awx.workflow_job_template_node:
    workflow_job_template: "{{ __awx_estate_workflows[__awx_node.workflow] }}"
    organization: "{{ evenkeel_awx_organization }}"
    lookup_organization: "{{ evenkeel_awx_organization }}"
    identifier: "{{ __awx_node.playbook }}_{{ item.name }}"
    unified_job_template: Evenkeel part {{ __awx_node.playbook }}
    extra_data: "{{ item.vars | combine({'evenkeel_part': item.name | string}) }}"
    credentials: >-
      {{ [item.credential | default(evenkeel_awx_credential)] + __awx_kubernetes_credentials
         + (__awx_machine_credentials if __awx_node.playbook in __awx_gathering else []) }}
    instance_groups: "{{ item.instance_groups | default([]) }}"
    always_nodes: "{{ __awx_node.always | default(omit) }}"
  loop: "{{ evenkeel_awx_parts }}"
  loop_control:
    label: "{{ item.name }}"
