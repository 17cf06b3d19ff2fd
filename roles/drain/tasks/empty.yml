---
- name: empty | Disable the services
  evenkeel.cloud.compute_service:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_group }}"
    state: disabled
    note: "{{ lookup('evenkeel.cloud.answer', 'drain_note') or omit }}"

- name: empty | Run the operator's tasks for a disabled host
  ansible.builtin.include_tasks: "{{ __drain_task_files.when_disabled }}"
  when: drain_tasks_when_disabled is truthy

- name: empty | Wait for what was already on its way
  evenkeel.cloud.drain_check:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_group }}"
    wait: "{{ drain_settle_timeout }}"
  register: __drain_settled

- name: empty | Move what is there, and verify
  ansible.builtin.include_tasks: move.yml
  when: not __drain_settled.empty

- name: empty | Fail if someone has enabled a host meanwhile
  ansible.builtin.fail:
    msg: "{{ __drain_reopened | join(', ') }} was enabled during the drain, and can take servers again. Do not take it down."
  vars:
    __drain_reopened: >-
      {{ (__drain_settled if __drain_settled.empty else __drain_left).services
         | selectattr('enabled') | map(attribute='host') | list }}
  when: __drain_reopened | length > 0

- name: empty | Say that the hosts are empty
  ansible.builtin.debug:
    msg: "Empty and disabled: {{ __drain_group | join(', ') }}."
