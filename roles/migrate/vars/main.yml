---
# Absolute, or include_tasks would prefer this role's own file of the same name.
__migrate_tasks_dir: "{{ [playbook_dir, (migrate_base_dir or '') | expanduser] | path_join }}"
__migrate_task_files:
  before_run: "{{ [__migrate_tasks_dir, (migrate_tasks_before_run or '') | expanduser] | path_join }}"
  before_batch: "{{ [__migrate_tasks_dir, (migrate_tasks_before_batch or '') | expanduser] | path_join }}"
  after_batch: "{{ [__migrate_tasks_dir, (migrate_tasks_after_batch or '') | expanduser] | path_join }}"
  after_run: "{{ [__migrate_tasks_dir, (migrate_tasks_after_run or '') | expanduser] | path_join }}"
__migrate_given_files: "{{ __migrate_task_files.values() | reject('eq', [__migrate_tasks_dir, ''] | path_join) | list }}"
__migrate_missing_files: "{{ __migrate_given_files | reject('file') | list }}"

__migrate_has_batch_tasks: "{{ (migrate_tasks_before_batch or migrate_tasks_after_batch) is truthy }}"
__migrate_batch_file: "{{ 'batch.yml' if __migrate_has_batch_tasks else 'call.yml' }}"
__migrate_batch_steps: "{{ migrate_batch | map(attribute='step') | list }}"
__migrate_settled_steps: >-
  {{ migrate_result.moves | rejectattr('outcome', 'eq', 'not_started') | map(attribute='step') | list }}

__migrate_task_failure:
  status: failed
  can_replan: false
  digest: {status: failed, stopped_by: task}
  msg: A task failed, as shown above. Applying the same plan again repeats no completed move.
