---
- name: roll | Drain the host
  evenkeel.cloud.role_step:
    step: drain_in_turn
    host: "{{ drain_host }}"
  register: migrate_result  # noqa: var-naming[no-role-prefix] (the role migrate gives the same)

- name: roll | Fail if that did
  ansible.builtin.fail: {msg: "{{ migrate_result.msg }}"}
  when: migrate_result.must_fail

- name: roll | Drain it between the operator's tasks, if there are any
  ansible.builtin.include_tasks: empty.yml
  when: drain_tasks_when_disabled is truthy or __drain_has_migrate_files

- name: roll | Maintain the host
  block:
    - name: roll | Run the operator's tasks for an empty host
      ansible.builtin.include_tasks: "{{ __drain_task_files.when_empty }}"
      when: drain_tasks_when_empty is truthy

    - name: roll | Wait for the service to be up
      evenkeel.cloud.compute_service:
        cloud: "{{ drain_cloud | default(omit, true) }}"
        hosts: "{{ __drain_group }}"
        state: up
        timeout: "{{ drain_up_timeout }}"
        new_report: "{{ drain_new_report }}"
      when: drain_tasks_when_up is truthy

    - name: roll | Run the operator's tasks for a host that is up
      ansible.builtin.include_tasks: "{{ __drain_task_files.when_up }}"
      when: drain_tasks_when_up is truthy

    - name: roll | Enable the service
      ansible.builtin.import_tasks: enable.yml
  rescue:
    - name: roll | Stop with the host disabled
      ansible.builtin.fail:
        msg: >-
          A task failed, as shown above, so the drain stops with {{ drain_host }} disabled. Fix the cause. Then
          run the drain again for: {{ __drain_order[__drain_hosts_done:] | join(',') }}
