---
- name: enable | Wait until the services are up, and enable those that a drain disabled
  evenkeel.cloud.compute_service:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_group | default(drain_hosts or []) }}"
    state: enabled
    timeout: "{{ drain_up_timeout }}"
    new_report: "{{ drain_new_report }}"
