---
- name: Refuse a task file that is missing, before anything moves
  ansible.builtin.fail:
    msg: "There is no task file {{ __migrate_missing_files | join(', ') }}. Check the migrate_tasks_* variables."
  when: __migrate_missing_files | length > 0

- name: Forget any earlier run
  ansible.builtin.set_fact:
    migrate_result: "{{ __migrate_no_result }}"
    migrate_batch: []
    __migrate_told_steps: []

- name: Carry out the plan
  block:
    - name: Run the operator's tasks before the run
      ansible.builtin.include_tasks: "{{ __migrate_task_files.before_run }}"
      when: migrate_tasks_before_run is truthy

    - name: Preview the first batch for the operator's tasks
      ansible.builtin.include_tasks:
        file: call.yml
        apply:
          check_mode: true
          diff: false
      vars:
        __migrate_previewing: true
      when: __migrate_has_batch_tasks

    - name: Run the first batch
      ansible.builtin.include_tasks: "{{ __migrate_batch_file }}"

    - name: Run any further batches
      ansible.builtin.include_tasks: further_batch.yml
      loop: "{{ range(0, migrate_result.remaining, migrate_batch_size | int or 1) | list }}"
      loop_control:
        loop_var: __migrate_offset
        index_var: __migrate_index
        label: batch {{ __migrate_index + 2 }}
  rescue:
    - name: Note that a task failed
      ansible.builtin.import_tasks: task_failed.yml

- name: Tidy up, whatever happened
  when: migrate_tasks_after_run is truthy
  block:
    - name: Run the operator's tasks after the run
      ansible.builtin.include_tasks: "{{ __migrate_task_files.after_run }}"
  rescue:
    - name: Note that a task failed
      ansible.builtin.import_tasks: task_failed.yml

- name: Report
  ansible.builtin.import_tasks: report.yml
