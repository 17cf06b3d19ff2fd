---
- name: call | Check, migrate and verify
  evenkeel.cloud.role_step:
    step: batch
    only_steps: "{{ __migrate_batch_steps if migrate_tasks_before_batch else omit }}"
  register: __migrate_call
  changed_when: __migrate_call is changed and not __migrate_previewing | default(false)

- name: call | Keep the result
  ansible.builtin.set_fact:
    migrate_result: >-
      {{ migrate_result | combine({'moves': __migrate_call.moves, 'next_batch': __migrate_call.next_batch})
         if __migrate_previewing | default(false) else __migrate_call }}
  no_log: true  # not secret, but AWX would store every move once more
