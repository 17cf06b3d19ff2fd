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
    __evenkeel_map_snapshot: "{{ __evenkeel_snapshot_file or __evenkeel_output_dir ~ '/map-snapshot.json' }}"
    __evenkeel_map_file: "{{ __evenkeel_output_dir }}/map.txt"
    # A large snapshot is much quicker as a file than as a fact, but --check writes no files.
    __evenkeel_map_inline: "{{ ansible_check_mode and __evenkeel_snapshot_file == '' }}"
  environment: "{{ __evenkeel_environment }}"
  tasks:
    - name: Check the source of load
      ansible.builtin.import_tasks: tasks/one_load.yml

    - name: Create the output folder
      ansible.builtin.import_tasks: tasks/output_dir.yml

    - name: Gather facts
      evenkeel.cloud.placement_facts:
        cloud: "{{ evenkeel_cloud | default(omit, true) }}"
        region_name: "{{ __evenkeel_region or omit }}"
        dest: "{{ omit if ansible_check_mode else __evenkeel_map_snapshot }}"
        load: "{{ __evenkeel_load | default(omit, true) }}"
        hypervisors: >-
          {{ dict(__evenkeel_hosts | zip(__evenkeel_hosts | map('extract', hostvars)
                                         | map(attribute='evenkeel_hypervisor_result', default={}))) }}
      vars:
        __evenkeel_hosts: "{{ query('evenkeel.cloud.inventory_hosts', evenkeel_inventory_groups | default('')) }}"
      changed_when: false
      when: __evenkeel_snapshot_file == ''

    - name: Draw the map
      evenkeel.cloud.placement_report:
        snapshot: "{{ ansible_facts.evenkeel_snapshot if __evenkeel_map_inline else omit }}"
        snapshot_file: "{{ omit if __evenkeel_map_inline else __evenkeel_map_snapshot }}"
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
