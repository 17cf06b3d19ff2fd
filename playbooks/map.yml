---
- name: Check the options
  ansible.builtin.import_playbook: plays/guard.yml

- name: Read the hypervisors
  ansible.builtin.import_playbook: plays/hypervisors.yml

- name: Show each host with its servers, and leave the cloud as it is
  hosts: localhost
  connection: local
  become: false
  gather_facts: false
  vars_files:
    - vars/inputs.yml
    - vars/paths.yml
  vars:
    # Not snapshot.json, to which the plan in the same folder belongs.
    __evenkeel_facts_file: "{{ __evenkeel_snapshot_file or __evenkeel_output_dir ~ '/map-snapshot.json' }}"
    __evenkeel_map_file: "{{ __evenkeel_output_dir }}/map.txt"
  environment: "{{ __evenkeel_environment }}"
  tasks:
    - name: Begin
      ansible.builtin.import_tasks: tasks/begin.yml
      vars:
        __evenkeel_kind: map

    - name: Get the facts
      ansible.builtin.import_tasks: tasks/facts.yml

    - name: Draw the map
      evenkeel.cloud.placement_report:
        snapshot: "{{ ansible_facts.evenkeel_snapshot if __evenkeel_facts_inline else omit }}"
        snapshot_file: "{{ omit if __evenkeel_facts_inline else __evenkeel_facts_file }}"
        format: text
        view: map
        sort_by: "{{ evenkeel_sort_by | default('name', true) | trim | lower }}"
        reverse: "{{ evenkeel_reverse | default(false, true) }}"
        dest: "{{ __evenkeel_map_file }}"
      changed_when: false
      register: __evenkeel_map

    - name: Show the map
      ansible.builtin.debug:
        msg: "{{ __evenkeel_map.summary + ([] if ansible_check_mode else ['', 'The whole map: ' ~ __evenkeel_map_file]) }}"
