---
# A play of its own, since only a play works on hosts side by side. A host that fails here is named when facts are gathered.
- name: Read the hypervisors, if evenkeel_inventory_groups is set
  hosts: >-
    {{ (query('evenkeel.cloud.inventory_hosts',
              evenkeel_inventory_groups | default(hostvars.localhost.evenkeel_inventory_groups) | default(''))
        if not evenkeel_snapshot_file | default('') else []) or '!all' }}
  become: true
  gather_facts: false
  ignore_unreachable: true
  tasks:
    - name: Read nova.conf and libvirt
      evenkeel.cloud.hypervisor_facts:
        compute_config: "{{ evenkeel_compute_config | default(omit, true) }}"
        scheduler_config: "{{ evenkeel_scheduler_config | default(omit, true) }}"
        ceph_config: "{{ evenkeel_ceph_config | default(omit, true) }}"
        virsh_command: "{{ evenkeel_virsh_command | default(omit, true) }}"
        libvirt_uri: "{{ evenkeel_libvirt_uri | default(omit, true) }}"
      timeout: 300
      register: evenkeel_hypervisor_result
      ignore_errors: true
