---
# Not the play's keyword, with which the operator's tasks for another host would run on this machine.
- name: local | Work locally
  ansible.builtin.set_fact:
    ansible_connection: local
