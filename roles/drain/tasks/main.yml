---
- name: Refuse to guess the hosts
  ansible.builtin.fail:
    msg: No host to drain is named. Set evenkeel_drain_hosts, or drain_hosts for the role.
  when: __drain_hosts | length == 0

- name: Refuse task files that would not run
  ansible.builtin.fail:
    msg: Only a rolling drain runs the drain_tasks_* files. Set drain_rolling.
  when: __drain_given_files | length > 0 and not drain_rolling | bool

- name: Refuse a task file that is missing
  ansible.builtin.fail:
    msg: "There is no task file {{ __drain_given_files | reject('file') | join(', ') }}. Check the drain_tasks_* variables."
  when: __drain_given_files | reject('file') | list | length > 0

- name: Look at the hosts
  evenkeel.cloud.drain_check:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_hosts }}"
    wait: "{{ 0 if ansible_check_mode else drain_settle_timeout }}"
  register: __drain_survey

- name: Preview, before anything is touched
  ansible.builtin.include_tasks: preview.yml
  loop: "{{ __drain_first_previews }}"
  loop_control:
    loop_var: __drain_group
    index_var: __drain_previews_made

- name: Show which services would be disabled
  evenkeel.cloud.compute_service:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_hosts }}"
    state: disabled
    note: "{{ lookup('evenkeel.cloud.answer', 'drain_note') or omit }}"
  check_mode: true
  when: ansible_check_mode

- name: Drain the hosts together
  ansible.builtin.include_tasks: empty.yml
  vars:
    __drain_group: "{{ __drain_hosts }}"
    __drain_dir: "{{ drain_output_dir }}"
  when: not ansible_check_mode and not drain_rolling | bool

- name: Drain host after host
  ansible.builtin.include_tasks: roll.yml
  loop: "{{ __drain_order if drain_rolling | bool and not ansible_check_mode else [] }}"
  loop_control:
    loop_var: drain_host
    index_var: __drain_hosts_done
  vars:
    __drain_group: ["{{ drain_host }}"]
    __drain_dir: "{{ drain_output_dir }}/hosts/{{ drain_host }}"
