---
- name: facts | Check the source of load
  ansible.builtin.import_tasks: one_load.yml

- name: facts | Gather facts
  evenkeel.cloud.placement_facts:
    cloud: "{{ evenkeel_cloud | default(omit, true) }}"
    region_name: "{{ __evenkeel_region or omit }}"
    dest: "{{ omit if ansible_check_mode else __evenkeel_facts_file }}"
    load: "{{ __evenkeel_load | default(omit, true) }}"
    kubernetes: "{{ __evenkeel_kubernetes | default(omit, true) }}"
    hypervisors: >-
      {{ dict(__evenkeel_hosts | zip(__evenkeel_hosts | map('extract', hostvars)
                                     | map(attribute='evenkeel_hypervisor_result', default={}))) }}
  vars:
    __evenkeel_hosts: "{{ query('evenkeel.cloud.inventory_hosts', evenkeel_inventory_groups | default('')) }}"
  changed_when: false
  when: __evenkeel_snapshot_file == ''
