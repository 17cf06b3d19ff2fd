---
- name: plan | Refuse to run without your tasks
  ansible.builtin.fail:
    msg: >-
      {{ 'There is no task file ' ~ __maintenance_missing_files | join(', ') ~ '.' if __maintenance_missing_files
         else 'There is nothing to do on the hosts.' }} Set maintenance_tasks to a file of tasks,
      such as a copy of examples/update_and_reboot.yml. maintenance_check_tasks is optional.
  when: __maintenance_missing_files | length > 0 or (__maintenance_runs and __maintenance_tasks == '')

- name: plan | Set aside the files of any other run
  evenkeel.cloud.role_step:
    step: begin_campaign
    folder: "{{ maintenance_output_dir }}"
    runs: "{{ __maintenance_runs | bool }}"
    plan_file: "{{ maintenance_plan_file or '' }}"
    packed_plan: "{{ maintenance_packed_plan or '' }}"

- name: plan | Plan the night
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    campaign: "{{ lookup('evenkeel.cloud.answer', 'maintenance_campaign') | trim or omit }}"
    folder: "{{ __maintenance_folder }}"
    step: "{{ 'plan' if __maintenance_runs else 'preview' }}"
    policy: "{{ maintenance_policy | default(omit, true) }}"
    policy_file: "{{ maintenance_policy_file | default(omit, true) }}"
    plan_file: "{{ maintenance_plan_file | default(omit, true) }}"
    packed_plan: "{{ maintenance_packed_plan | default(omit, true) }}"
    hosts: "{{ omit if maintenance_hosts in [none, ''] else maintenance_hosts }}"
    at_once: "{{ omit if maintenance_packed_plan else lookup('evenkeel.cloud.answer', 'maintenance_at_once') | trim or omit }}"
    inventory: "{{ __maintenance_inventory }}"
    hypervisors: "{{ __maintenance_readings }}"
    kubernetes: "{{ maintenance_kubernetes | default(omit, true) }}"
    when_blocked: "{{ maintenance_when_blocked }}"
    max_setbacks: "{{ maintenance_max_setbacks }}"
    settle_timeout: "{{ maintenance_settle_timeout }}"
    up_timeout: "{{ maintenance_up_timeout }}"
    new_report: "{{ maintenance_new_report }}"
    effort: "{{ omit if maintenance_effort in [none, ''] else maintenance_effort }}"
    limits: "{{ __maintenance_limits }}"
  register: __maintenance_step

- name: plan | Write the report
  evenkeel.cloud.placement_report:
    snapshot_file: "{{ __maintenance_folder }}/snapshot.json"
    plan_file: "{{ __maintenance_folder }}/plan.json"
    dest: "{{ __maintenance_folder }}/{{ 'plan' if __maintenance_runs else 'report' }}.html"
  changed_when: false
  when: not ansible_check_mode

- name: plan | Show the plan
  ansible.builtin.debug:
    msg: "{{ __maintenance_step.summary + ([] if ansible_check_mode else ['', 'Saved in ' ~ __maintenance_folder]) }}"

- name: plan | Refuse to begin
  ansible.builtin.fail:
    msg: "Nothing was changed. {{ __maintenance_step.refusal }}"
  when: __maintenance_runs and __maintenance_step.refusal != ''
