---
- name: hypervisors | Read the hypervisors, unless an earlier play has
  evenkeel.cloud.hypervisor_facts:
    compute_config: "{{ hostvars[__rebalance_host].evenkeel_compute_config | default(omit, true) }}"
    scheduler_config: "{{ hostvars[__rebalance_host].evenkeel_scheduler_config | default(omit, true) }}"
    ceph_config: "{{ hostvars[__rebalance_host].evenkeel_ceph_config | default(omit, true) }}"
    virsh_command: "{{ hostvars[__rebalance_host].evenkeel_virsh_command | default(omit, true) }}"
    libvirt_uri: "{{ hostvars[__rebalance_host].evenkeel_libvirt_uri | default(omit, true) }}"
  delegate_to: "{{ __rebalance_host }}"
  become: true
  timeout: 300
  loop: "{{ __rebalance_inventory_hosts if __rebalance_reads_hosts else [] }}"
  loop_control:
    loop_var: __rebalance_host
  register: __rebalance_read
  ignore_errors: true
  ignore_unreachable: true
