---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Anonymise a snapshot and its policy for a bug report
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  tasks:
    - name: Prepare
      ansible.builtin.import_tasks: tasks/offline.yml

    - name: Create the output folder
      ansible.builtin.import_tasks: tasks/output_dir.yml

    - name: Anonymise
      evenkeel.cloud.snapshot_edit:
        snapshot_file: "{{ __evenkeel_snapshot_file }}"
        policy: "{{ __evenkeel_policy or omit }}"
        policy_file: "{{ __evenkeel_policy_file or omit }}"
        anonymise: true
        dest: "{{ __evenkeel_output_dir }}/anonymised-snapshot.json"
        policy_dest: "{{ __evenkeel_output_dir }}/anonymised-policy.json"

    - name: Say where they are
      ansible.builtin.debug:
        msg: Saved anonymised-snapshot.json and anonymised-policy.json in {{ __evenkeel_output_dir }}
      when: not ansible_check_mode
