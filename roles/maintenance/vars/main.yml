---
__maintenance_leads: "{{ inventory_hostname == 'localhost' }}"
__maintenance_runs: "{{ maintenance_action == 'run' and not ansible_check_mode }}"
__maintenance_plans: "{{ maintenance_action in ['run', 'preview'] }}"
# The latest step's result. Once localhost has failed, no host goes on.
__maintenance_now: "{{ hostvars.localhost.__maintenance_step | default({}) if 'localhost' in ansible_play_hosts else {} }}"
__maintenance_is_due: "{{ inventory_hostname in __maintenance_now.inventory_hosts | default([]) }}"
# Only a host's own mark counts. A failed or unreachable host never sets it.
__maintenance_passed: >-
  {{ __maintenance_now.inventory_hosts | default([]) | map('extract', hostvars)
     | selectattr('__maintenance_mark', 'defined')
     | selectattr('__maintenance_mark.results.0.__maintenance_ticket', 'eq', __maintenance_now.ticket)
     | map(attribute='inventory_hostname') | list }}

# Only a first preview may replace plan.json, which may be the plan that was approved.
__maintenance_folder: >-
  {{ maintenance_output_dir ~ ('/campaign' if __maintenance_runs or maintenance_plan_file else '') }}

# Absolute, or include_tasks would prefer this role's own file of the same name.
__maintenance_tasks_dir: "{{ [playbook_dir, (maintenance_base_dir or '') | expanduser] | path_join }}"
__maintenance_tasks: "{{ [__maintenance_tasks_dir, maintenance_tasks | expanduser] | path_join if maintenance_tasks else '' }}"
__maintenance_check: >-
  {{ [__maintenance_tasks_dir, maintenance_check_tasks | expanduser] | path_join if maintenance_check_tasks else '' }}
__maintenance_missing_files: "{{ [__maintenance_tasks, __maintenance_check] | select | reject('file') | list }}"

__maintenance_others: "{{ ansible_play_hosts | reject('eq', 'localhost') | list }}"
__maintenance_inventory: >-
  {{ dict(__maintenance_others | zip(
       __maintenance_others | map('extract', hostvars) | map(attribute='maintenance_nova_host', default=''))) }}
__maintenance_readings: >-
  {{ dict(__maintenance_others | zip(
       __maintenance_others | map('extract', hostvars) | map(attribute='evenkeel_hypervisor_result', default={})))
     | dict2items | selectattr('value') | items2dict }}
__maintenance_after_service: >-
  {{ 'read_again.yml' if evenkeel_hypervisor_result is defined else 'own_tasks.yml' if __maintenance_check else 'idle.yml' }}
__maintenance_limits:
  max_parallel: "{{ lookup('evenkeel.cloud.answer', 'migrate_max_parallel') | trim }}"
  max_per_source: "{{ migrate_max_per_source | default('') }}"
  max_per_target: "{{ migrate_max_per_target | default('') }}"
  start_interval: "{{ migrate_start_interval | default('') }}"
  windows: "{{ migrate_windows | default('') }}"
  time_zone: "{{ migrate_time_zone | default('') }}"
  control_aggregate: "{{ migrate_control_aggregate | default('') }}"
  control_file: >-
    {{ [migrate_base_dir | default('', true) | expanduser, migrate_control_file | expanduser] | path_join
       if migrate_control_file | default('') else '' }}
