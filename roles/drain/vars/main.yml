---
# A list, text with commas, or the text of a list, which is what -e key=value makes of one.
__drain_hosts: >-
  {{ [drain_hosts or []] | flatten | join(',') | regex_findall('[^][, \t\n"' ~ "']+") | unique(case_sensitive=true) | list }}

# Absolute, or include_tasks would prefer this role's own file of the same name.
__drain_tasks_dir: "{{ [playbook_dir, (drain_base_dir or '') | expanduser] | path_join }}"
__drain_task_files:
  when_disabled: "{{ [__drain_tasks_dir, (drain_tasks_when_disabled or '') | expanduser] | path_join }}"
  when_empty: "{{ [__drain_tasks_dir, (drain_tasks_when_empty or '') | expanduser] | path_join }}"
  when_up: "{{ [__drain_tasks_dir, (drain_tasks_when_up or '') | expanduser] | path_join }}"
__drain_given_files: "{{ __drain_task_files.values() | reject('eq', [__drain_tasks_dir, ''] | path_join) | list }}"

# From the first look at the hosts. Those that an earlier run left disabled go first, so that no further one is out.
__drain_ours: "{{ __drain_survey.services | selectattr('ours') | map(attribute='host') | list }}"
__drain_order: "{{ __drain_ours + __drain_hosts | reject('in', __drain_ours) | list }}"
__drain_already_done: "{{ __drain_survey.empty and __drain_survey.services | selectattr('enabled') | list | length == 0 }}"
# While a host of ours is still out, a preview of the next ones would miss its room.
__drain_first_previews: >-
  {{ (__drain_order[:1] if __drain_ours else __drain_order) | batch(1) | list if drain_rolling | bool
     else [] if __drain_already_done else [__drain_hosts] }}
