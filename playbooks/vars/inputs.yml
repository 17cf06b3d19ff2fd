---
# A survey's answers are text, and empty when the question was passed over.
__evenkeel_given_policy: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_policy') }}"
__evenkeel_policy: "{{ __evenkeel_given_policy if __evenkeel_given_policy | default('', true) | string | trim else '' }}"
__evenkeel_region: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_region') | default('', true) | trim }}"
__evenkeel_zones: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_zones') }}"
__evenkeel_drain_hosts: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_drain_hosts') }}"
__evenkeel_part: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_part') }}"

# AWX merges the artifacts of parallel jobs by name, so each part of an estate has names of its own.
__evenkeel_artifact_suffix: "{{ '_' ~ __evenkeel_part | regex_replace('[^A-Za-z0-9]', '_') if __evenkeel_part else '' }}"
migrate_artifact_suffix: "{{ __evenkeel_artifact_suffix }}"
__evenkeel_packed_plan_name: evenkeel_packed_plan{{ __evenkeel_artifact_suffix }}
__evenkeel_packed_plan: "{{ lookup('ansible.builtin.vars', __evenkeel_packed_plan_name, default='') or '' }}"
# In a workflow, a plan.json that nobody named is not the plan that was approved.
__evenkeel_needs_artifact: >-
  {{ evenkeel_require_artifact | default(false, true) | bool
     or (evenkeel_plan_file | default('') is falsy
         and (awx_workflow_job_id is defined or tower_workflow_job_id is defined or __evenkeel_artifact_suffix != '')) }}
