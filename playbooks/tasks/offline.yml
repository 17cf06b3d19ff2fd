---
- name: offline | Refuse to start without a snapshot
  ansible.builtin.fail:
    msg: Set evenkeel_snapshot_file. The playbook evenkeel.cloud.plan saves one as evenkeel-output/snapshot.json.
  when: __evenkeel_snapshot_file == ''

- name: offline | Check the policy
  ansible.builtin.import_tasks: one_policy.yml
