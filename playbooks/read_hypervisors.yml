---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors, for the roles of a later play
  ansible.builtin.import_playbook: plays/hypervisors.yml
