---
# Absolute, or include_tasks would prefer this role's own file of the same name.
__drain_tasks_dir: "{{ [playbook_dir, (drain_base_dir or '') | expanduser] | path_join }}"
__drain_task_files:
  when_disabled: "{{ [__drain_tasks_dir, (drain_tasks_when_disabled or '') | expanduser] | path_join }}"
  when_empty: "{{ [__drain_tasks_dir, (drain_tasks_when_empty or '') | expanduser] | path_join }}"
  when_up: "{{ [__drain_tasks_dir, (drain_tasks_when_up or '') | expanduser] | path_join }}"
__drain_given_files: "{{ __drain_task_files.values() | reject('eq', [__drain_tasks_dir, ''] | path_join) | list }}"

__drain_has_migrate_files: >-
  {{ query('ansible.builtin.vars', 'migrate_tasks_before_run', 'migrate_tasks_before_batch',
           'migrate_tasks_after_batch', 'migrate_tasks_after_run', default='') | select | list | length > 0 }}

__drain_order: "{{ ansible_facts.evenkeel_drain_order }}"
__drain_turns: >-
  {{ __drain_order | batch(1) | list if drain_rolling | bool else [__drain_order] if __drain_has_migrate_files else [] }}
