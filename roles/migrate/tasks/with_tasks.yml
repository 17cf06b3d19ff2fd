---
- name: with_tasks | Refuse a task file that is missing, before anything moves
  ansible.builtin.fail:
    msg: "There is no task file {{ __migrate_missing_files | join(', ') }}. Check the migrate_tasks_* variables."
  when: __migrate_missing_files | length > 0

- name: with_tasks | Forget any earlier run
  ansible.builtin.set_fact:
    migrate_batch: []
    __migrate_told_steps: []

- name: with_tasks | Carry out the plan
  block:
    - name: with_tasks | Run the operator's tasks before the run
      ansible.builtin.include_tasks: "{{ __migrate_task_files.before_run }}"
      when: migrate_tasks_before_run is truthy

    - name: with_tasks | Preview the first batch for the operator's tasks
      ansible.builtin.include_tasks:
        file: call.yml
        apply:
          check_mode: true
          diff: false
      vars:
        __migrate_previewing: true
      when: __migrate_has_batch_tasks

    - name: with_tasks | Run the first batch
      ansible.builtin.include_tasks: "{{ __migrate_batch_file }}"

    - name: with_tasks | Run any further batches
      ansible.builtin.include_tasks: further_batch.yml
      loop: "{{ range(0, migrate_result.remaining, migrate_batch_size | int or 1) | list }}"
      loop_control:
        loop_var: __migrate_offset
        index_var: __migrate_index
        label: batch {{ __migrate_index + 2 }}
  rescue:
    - name: with_tasks | Note that a task failed
      ansible.builtin.import_tasks: task_failed.yml

- name: with_tasks | Tidy up, whatever happened
  when: migrate_tasks_after_run is truthy
  block:
    - name: with_tasks | Run the operator's tasks after the run
      ansible.builtin.include_tasks: "{{ __migrate_task_files.after_run }}"
  rescue:
    - name: with_tasks | Note that a task failed
      ansible.builtin.import_tasks: task_failed.yml

- name: with_tasks | Report
  evenkeel.cloud.role_step:
    step: conclude
  register: __migrate_concluded

- name: with_tasks | Fail if the run did
  ansible.builtin.fail:
    msg: "{{ __migrate_concluded.msg }}"
  when: __migrate_concluded.must_fail
