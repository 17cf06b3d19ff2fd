---
- name: Check, migrate and verify
  evenkeel.cloud.role_step:
    step: migrate
  register: migrate_result

- name: Fail if that did
  ansible.builtin.fail: {msg: "{{ migrate_result.msg }}"}
  when: migrate_result.must_fail

- name: Migrate between the operator's tasks, if there are any
  ansible.builtin.include_tasks: with_tasks.yml
  when: __migrate_given_files | length > 0
