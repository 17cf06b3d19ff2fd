---
- name: fresh_facts | Refuse a variable that would be ignored
  ansible.builtin.fail:
    msg: >-
      {{ 'Give evenkeel_policy or evenkeel_policy_file, not both.' if __evenkeel_two_policies else __evenkeel_only_fresh }}
  vars:
    __evenkeel_only_fresh: >-
      This playbook moves real servers on fresh facts and plans of its own, and takes neither evenkeel_snapshot_file
      nor evenkeel_plan_file. For those, run evenkeel.cloud.plan with the same variables.
  when: __evenkeel_two_policies or __evenkeel_snapshot_file != '' or evenkeel_plan_file | default('') is truthy
