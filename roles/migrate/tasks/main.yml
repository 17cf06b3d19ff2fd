---
- name: Run the first batch
  ansible.builtin.import_tasks: batch.yml

- name: Run any further batches
  ansible.builtin.include_tasks: further_batch.yml
  loop: "{{ range(0, __migrate_run.remaining, migrate_batch_size | int or 1) | list }}"
  loop_control:
    loop_var: __migrate_offset
    index_var: __migrate_index
    label: batch {{ __migrate_index + 2 }}

- name: Show the result
  ansible.builtin.debug:
    msg: "{{ __migrate_run.summary }}"

- name: Fail if the run did
  ansible.builtin.fail:
    msg: "{{ __migrate_run.msg | default('Moves are left after the last batch, so someone else is moving these servers.') }}"
  # Not == 'failed': Ansible masks a short password wherever it occurs, even inside that word.
  when: __migrate_run.status not in ['complete', 'partial'] or __migrate_run.remaining > 0
