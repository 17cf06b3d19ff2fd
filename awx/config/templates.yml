---
__awx_templates:
  - name: Evenkeel audit
    description: Lists what is wrong with the cloud, and changes nothing.
    playbook: audit
    survey: [fail_on, region, zones, policy_file, policy]
  - name: Evenkeel plan
    description: Plans, and changes nothing.
    playbook: plan
    survey: [region, zones, policy_file, policy, max_moves]
  - name: Evenkeel apply
    description: Carries out the plan of an earlier job in a workflow. Relaunch it to resume.
    playbook: apply
    survey: [region, max_parallel]
    from_workflow:
      - variable: evenkeel_packed_plan
      - variable: evenkeel_plan_digest
      - variable: evenkeel_zones
      - variable: evenkeel_policy_file
      - variable: evenkeel_policy
      - variable: rebalance_max_moves
  - name: Evenkeel rebalance
    description: Plans and migrates, with no approval.
    playbook: rebalance
    survey: &planning_and_migrating [region, zones, policy_file, policy, max_moves, max_parallel]
  - name: Evenkeel drain
    description: Disables compute hosts and empties them.
    playbook: drain
    survey: [drain_hosts, note, drain_excluded, drain_nothing_else, region, policy_file, policy, max_parallel]
  - name: Evenkeel undrain
    description: Enables again the hosts that a drain disabled.
    playbook: undrain
    survey: [drain_hosts, region]
  - name: Evenkeel maintenance preview
    description: Plans the waves of a maintenance campaign, and changes nothing.
    playbook: maintenance_preview
    survey: [campaign, maintenance_hosts, at_once, region, policy_file, policy, max_parallel]
  - name: Evenkeel maintenance run
    description: Runs the campaign that an earlier job in a workflow has planned. Relaunch it to resume.
    playbook: maintenance_approved
    survey: [region, max_parallel]
    from_workflow:
      - variable: evenkeel_packed_plan
      - variable: evenkeel_plan_digest
      - variable: evenkeel_campaign
      - variable: evenkeel_maintenance_hosts
      - variable: maintenance_at_once
      - variable: evenkeel_policy_file
      - variable: evenkeel_policy
  - name: Evenkeel maintenance
    description: Runs a maintenance campaign with no approval, or lists or closes it.
    playbook: maintenance
    survey: [campaign, maintenance_action, maintenance_hosts, at_once, region, policy_file, policy, max_parallel]

# Only the playbooks that gather log in to the hosts.
__awx_gathering: [audit, maintenance, maintenance_preview, maintenance_approved, plan, rebalance, drain]
__awx_machine_credentials: "{{ [evenkeel_awx_machine_credential] | select | list }}"
__awx_kubernetes_credentials: "{{ [evenkeel_awx_kubernetes_credential] | select | list }}"

__awx_workflow:
  name: Evenkeel plan, approve, apply
  survey: *planning_and_migrating
  plan: Evenkeel plan
  apply: Evenkeel apply
__awx_workflows:
  - "{{ __awx_workflow }}"
  - name: Evenkeel maintenance preview, approve, run
    survey: [campaign, maintenance_hosts, at_once, region, policy_file, policy, max_parallel]
    plan: Evenkeel maintenance preview
    apply: Evenkeel maintenance run
__awx_estate_workflows:
  approved: Evenkeel estate plan, approve, apply
  unattended: Evenkeel estate rebalance

__awx_approval:
  name: Approve Evenkeel's plan
  description: Open each plan job of this workflow, and read its output and its digest among the artifacts.
  timeout: "{{ evenkeel_awx_approval_timeout }}"

# No role on a template that migrates without approval. Nor may anyone launch "Evenkeel part apply": it takes any
# variables, and so any plan.
__awx_approved_workflows: >-
  {{ __awx_workflows | map(attribute='name') | list + ([__awx_estate_workflows.approved] if evenkeel_awx_parts else []) }}
__awx_approved_templates: "{{ __awx_workflows | map(attribute='plan') | list + __awx_workflows | map(attribute='apply') | list }}"
__awx_part_templates: "{{ ['Evenkeel part plan', 'Evenkeel part apply'] if evenkeel_awx_parts else [] }}"
__awx_roles:
  - {team: "{{ evenkeel_awx_approvers }}", role: approval, workflows: "{{ __awx_approved_workflows }}"}
  - {team: "{{ evenkeel_awx_approvers }}", role: read, templates: "{{ __awx_approved_templates + __awx_part_templates }}"}
  - {team: "{{ evenkeel_awx_operators }}", role: execute, workflows: "{{ __awx_approved_workflows }}"}
  - {team: "{{ evenkeel_awx_operators }}", role: execute, templates: "{{ __awx_approved_templates }}"}
  - {team: "{{ evenkeel_awx_operators }}", role: execute, templates: [Evenkeel audit]}
  - {team: "{{ evenkeel_awx_operators }}", role: read, templates: "{{ __awx_part_templates }}"}

__awx_credential_type: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/config/credential_type.yml') | from_yaml }}"
