---
- name: Read the hypervisors
  ansible.builtin.import_tasks: hypervisors.yml

- name: Plan and migrate
  evenkeel.cloud.role_step:
    step: rebalance
  register: migrate_result  # noqa: var-naming[no-role-prefix] (the role migrate gives the same)

- name: Fail if that did
  ansible.builtin.fail: {msg: "{{ migrate_result.msg }}"}
  when: migrate_result.must_fail

- name: Plan, and migrate between the operator's tasks, if there are any
  ansible.builtin.include_tasks: further_round.yml
  loop: "{{ range(rebalance_replans | int + rebalance_retries | int + 1) | list if __rebalance_has_task_files else [] }}"
  loop_control:
    loop_var: __rebalance_round
