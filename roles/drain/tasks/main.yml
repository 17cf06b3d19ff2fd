---
- name: Read the hypervisors
  ansible.builtin.import_role:
    name: evenkeel.cloud.rebalance
    tasks_from: hypervisors
  vars:
    rebalance_inventory_groups: "{{ drain_inventory_groups }}"

- name: Preview and drain
  evenkeel.cloud.role_step:
    step: drain
    task_files: "{{ __drain_given_files }}"
  register: migrate_result  # noqa: var-naming[no-role-prefix] (the role migrate gives the same)

- name: Fail if that did
  ansible.builtin.fail: {msg: "{{ migrate_result.msg }}"}
  when: migrate_result.must_fail

- name: Go on host after host, or between the operator's tasks
  ansible.builtin.include_tasks: "{{ 'roll.yml' if drain_rolling | bool else 'empty.yml' }}"
  loop: "{{ [] if ansible_check_mode else __drain_turns }}"
  loop_control:
    loop_var: __drain_group
    index_var: __drain_hosts_done
  vars:
    drain_host: "{{ __drain_group[0] }}"
