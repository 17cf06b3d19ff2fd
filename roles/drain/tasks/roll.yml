---
- name: roll | Preview again, since the hosts before this one have changed the cloud
  when: __drain_hosts_done > 0
  block:
    - name: roll | Wait for builds and migrations on the host
      evenkeel.cloud.drain_check:
        cloud: "{{ drain_cloud | default(omit, true) }}"
        hosts: "{{ __drain_group }}"
        wait: "{{ drain_settle_timeout }}"

    - name: roll | Preview
      ansible.builtin.include_tasks: preview.yml

- name: roll | Drain the host
  ansible.builtin.include_tasks: empty.yml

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
