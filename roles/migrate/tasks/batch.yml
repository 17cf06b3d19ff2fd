---
- name: batch | Announce the batch
  ansible.builtin.set_fact:
    migrate_batch: "{{ migrate_result.next_batch }}"

- name: batch | Run it between the operator's tasks
  block:
    - name: batch | Run the operator's tasks before the batch
      ansible.builtin.include_tasks: "{{ __migrate_task_files.before_batch }}"
      when: migrate_tasks_before_batch is truthy and migrate_batch | length > 0

    - name: batch | Migrate
      ansible.builtin.import_tasks: call.yml
  always:
    # With the moves of a killed run, whose own after-tasks never ran.
    - name: batch | Gather the outcomes that the operator's tasks have not seen
      ansible.builtin.set_fact:
        migrate_batch: "{{ migrate_result.moves | selectattr('step', 'in', __migrate_batch_steps + __migrate_untold) | list }}"
        __migrate_told_steps: "{{ __migrate_settled_steps }}"
      vars:
        __migrate_untold: "{{ __migrate_settled_steps | difference(__migrate_told_steps) }}"

    - name: batch | Run the operator's tasks after the batch
      ansible.builtin.include_tasks: "{{ __migrate_task_files.after_batch }}"
      when: migrate_tasks_after_batch is truthy and migrate_batch | length > 0
