---
__awx_templates:
  - name: Evenkeel plan
    description: Plans, and changes nothing.
    playbook: plan
    survey: [region, zones, policy_file, policy, max_moves]
  - name: Evenkeel apply
    description: Carries out the plan of an earlier job in a workflow. Relaunch it to resume.
    playbook: apply
    survey: [region, max_parallel]
  - name: Evenkeel rebalance
    description: Plans and migrates, with no approval.
    playbook: rebalance
    survey: &planning_and_migrating [region, zones, policy_file, policy, max_moves, max_parallel]
  - name: Evenkeel drain
    description: Disables compute hosts and empties them.
    playbook: drain
    survey: [hosts, note, region, policy_file, policy, max_parallel]
  - name: Evenkeel undrain
    description: Enables again the hosts that a drain disabled.
    playbook: undrain
    survey: [hosts, region]

__awx_workflow:
  name: Evenkeel plan, approve, apply
  survey: *planning_and_migrating
__awx_estate_workflows:
  approved: Evenkeel estate plan, approve, apply
  unattended: Evenkeel estate rebalance

__awx_approval:
  name: Approve Evenkeel's plan
  description: Open each plan job of this workflow, and read its output and its digest among the artifacts.
  timeout: "{{ evenkeel_awx_approval_timeout }}"

__awx_credential_type: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/config/credential_type.yml') | from_yaml }}"
