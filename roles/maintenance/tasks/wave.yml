---
- name: wave | Choose the hosts, and disable them
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    folder: "{{ __maintenance_folder }}"
    step: begin_wave
    hypervisors: "{{ __maintenance_readings }}"
    kubernetes: "{{ maintenance_kubernetes | default(omit, true) }}"
  register: __maintenance_step
  run_once: true  # noqa: run-once[task]
  when: __maintenance_leads

- name: wave | Empty them
  ansible.builtin.include_tasks: "{{ 'moves.yml' if __maintenance_leads and __maintenance_now.moves | default(0) > 0 else 'idle.yml' }}"

- name: wave | Verify that they are empty
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    folder: "{{ __maintenance_folder }}"
    step: clear_wave
  register: __maintenance_step
  run_once: true  # noqa: run-once[task]
  when: __maintenance_leads and __maintenance_now.more | default(false)

- name: wave | Service them
  ansible.builtin.include_tasks: "{{ 'own_tasks.yml' if __maintenance_is_due else 'idle.yml' }}"
  vars:
    __maintenance_file: "{{ __maintenance_tasks }}"

- name: wave | Wait for their compute services
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    folder: "{{ __maintenance_folder }}"
    step: await_wave
    passed: "{{ __maintenance_passed }}"
  register: __maintenance_step
  run_once: true  # noqa: run-once[task]
  when: __maintenance_leads and __maintenance_now.more | default(false)

- name: wave | Check them
  ansible.builtin.include_tasks: "{{ __maintenance_after_service if __maintenance_is_due else 'idle.yml' }}"
  vars:
    __maintenance_file: "{{ __maintenance_check }}"

- name: wave | Return them to service
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    folder: "{{ __maintenance_folder }}"
    step: end_wave
    passed: "{{ __maintenance_passed if __maintenance_check != '' else ansible_play_hosts }}"
  register: __maintenance_step
  run_once: true  # noqa: run-once[task]
  when: __maintenance_leads and __maintenance_now.more | default(false)
