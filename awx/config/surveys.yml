---
# Every question is text, so that it can be left empty. In AWX an answer overrides the template's variable even then,
# so each default repeats that variable.
__awx_set_vars: "{{ evenkeel_awx_vars | dict2items | rejectattr('value', 'in', [none, []]) | items2dict }}"
__awx_questions:
  region:
    variable: evenkeel_region
    question_name: Region
    question_description: You need this only if the cloud has several regions.
    default: "{{ __awx_set_vars.evenkeel_region | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  zones:
    variable: evenkeel_zones
    question_name: Zones
    question_description: Separate the zones with commas. If you leave this empty, the policy's scope is used.
    default: "{{ __awx_set_vars.evenkeel_zones | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  policy_file:
    variable: evenkeel_policy_file
    question_name: Policy file
    question_description: A path that starts from the project's top folder. Give this, the policy itself, or neither.
    default: "{{ __awx_set_vars.evenkeel_policy_file | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  policy:
    variable: evenkeel_policy
    question_name: Policy
    question_description: The policy as YAML or JSON, instead of a policy file.
    default: >-
      {{ evenkeel_awx_vars.evenkeel_policy | to_nice_yaml if evenkeel_awx_vars.evenkeel_policy | default('') is mapping
         else evenkeel_awx_vars.evenkeel_policy | default('', true) | string }}
    type: textarea
    required: false
    min: 0
    max: 65536
  fail_on:
    variable: evenkeel_fail_on
    question_name: Fail from
    question_description: The job fails if a finding is this grave or more. Write critical, warning, note or never.
    default: "{{ __awx_set_vars.evenkeel_fail_on | default('critical') }}"
    type: text
    required: false
    min: 0
    max: 16
  max_moves:
    variable: rebalance_max_moves
    question_name: Most moves
    question_description: If you leave this empty, the policy's max_moves is used.
    default: "{{ __awx_set_vars.rebalance_max_moves | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  max_parallel:
    variable: migrate_max_parallel
    question_name: Migrations at once
    question_description: If you leave this empty, 2 migrations run at once.
    default: "{{ __awx_set_vars.migrate_max_parallel | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  drain_hosts:  # AWX offers any file with the key "hosts" as a playbook
    variable: evenkeel_drain_hosts
    question_name: Hosts
    question_description: Separate the hosts with commas.
    default: ""
    type: text
    required: true
    min: 1
    max: 4096
  note:
    variable: drain_note
    question_name: Note
    question_description: This text is added to the reason that Nova shows for the disabled hosts.
    default: "{{ __awx_set_vars.drain_note | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  drain_excluded:
    variable: drain_excluded
    question_name: Move excluded servers
    question_description: Answer yes to move the servers that the policy excludes. If you leave this empty, the policy decides.
    default: "{{ __awx_set_vars.drain_excluded | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  drain_nothing_else:
    variable: drain_nothing_else
    question_name: Move nothing else
    question_description: Answer yes to move only the servers on these hosts. If you leave this empty, the policy decides.
    default: "{{ __awx_set_vars.drain_nothing_else | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  campaign:
    variable: evenkeel_campaign
    question_name: Campaign
    question_description: A name such as kernel-march. Give the same name again to resume.
    default: ""
    type: text
    required: true
    min: 1
    max: 4096
  maintenance_hosts:
    variable: evenkeel_maintenance_hosts
    question_name: Hosts
    question_description: Separate the hosts with commas. If you leave this empty, the policy decides.
    default: "{{ __awx_set_vars.evenkeel_maintenance_hosts | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  at_once:
    variable: maintenance_at_once
    question_name: Hosts at once
    question_description: If you leave this empty, the policy decides.
    default: "{{ __awx_set_vars.maintenance_at_once | default('') | string }}"
    type: text
    required: false
    min: 0
    max: 4096
  maintenance_action:
    variable: maintenance_action
    question_name: Action
    question_description: Answer run, list, close or unlock.
    default: run
    type: text
    required: true
    min: 1
    max: 4096

# AWX lets an operator relaunch a job only if its template asks for every variable that the workflow gave it. These
# questions take no answer, or anyone who may relaunch could also bring a plan that was never approved.
__awx_closed_question:
  question_name: Set by the workflow
  question_description: Leave it empty.
  type: text
  required: false
  min: 0
  max: 0
