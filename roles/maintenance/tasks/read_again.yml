---
# A host can come back with another CPU model or nova.conf. One that fails here is named when facts are gathered.
- name: read_again | Read nova.conf and libvirt
  evenkeel.cloud.hypervisor_facts:
    compute_config: "{{ evenkeel_compute_config | default(omit, true) }}"
    scheduler_config: "{{ evenkeel_scheduler_config | default(omit, true) }}"
    ceph_config: "{{ evenkeel_ceph_config | default(omit, true) }}"
    virsh_command: "{{ evenkeel_virsh_command | default(omit, true) }}"
    libvirt_uri: "{{ evenkeel_libvirt_uri | default(omit, true) }}"
  become: true
  timeout: 300
  register: evenkeel_hypervisor_result  # noqa: var-naming[no-role-prefix] (it replaces the first reading)
  ignore_errors: true

- name: read_again | Run your check
  ansible.builtin.include_tasks: own_tasks.yml
  when: __maintenance_check != ''
