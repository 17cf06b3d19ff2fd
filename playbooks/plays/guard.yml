---
# Ansible exits with 0 when --limit or --tags leaves nothing to run, and "drain && reboot" would then go on.
- name: Refuse options that would skip the work
  hosts: localhost
  connection: local
  become: false
  # A keyword, since Ansible evaluates it even when no task will run.
  gather_facts: >-
    {{ undef(__evenkeel_bad_limit) if ansible_play_hosts_all | length != 1
       else undef(__evenkeel_bad_tags) if ansible_skip_tags | select('in', ['always', 'tagged']) | list
       else false }}
  vars:
    __evenkeel_bad_limit: >-
      Nothing was done. Evenkeel runs once, on localhost, and the limit or the inventory does not allow that.
      Leave out --limit (in AWX, Limit), and call no group localhost.
      To choose hosts, set evenkeel_drain_hosts, evenkeel_zones or the policy's scope.
    __evenkeel_bad_tags: >-
      Nothing was done. Evenkeel runs whole or not at all. Leave out --tags and --skip-tags (in AWX, Job Tags and
      Skip Tags).
  tasks:
    # It has the same tags as the work: none, or those of the operator's import_playbook.
    - name: Work locally
      ansible.builtin.set_fact:
        __evenkeel_selected: true
        # Not the play's keyword, with which the operator's tasks for another host would run on this machine.
        ansible_connection: local

    - name: Refuse tags that leave out the work
      ansible.builtin.set_fact:
        __evenkeel_selected: "{{ false if __evenkeel_selected | default(false) else undef(__evenkeel_bad_tags) }}"
      tags: always
