---
# Nova's own record says which hosts power-off.yml took out, so hosts that are disabled for repair stay off.
- name: Bring back the hosts that were powered off
  hosts: localhost
  gather_facts: false
  vars:
    # It gets the host's name as its last argument. Replace it with your own tool, such as a script around ipmitool.
    power_command: [./power, "on"]
    power_hosts: >-
      {{ listed.services | selectattr('disabled_reason', 'eq', 'evenkeel drain: powered off') | map(attribute='host') | list }}
  tasks:
    - name: List the compute services
      evenkeel.cloud.compute_service:
        hosts: .*
        state: up
      check_mode: true  # so that it does not wait for them
      register: listed

    - name: Power the hosts on
      ansible.builtin.command:
        argv: "{{ power_command + [item] }}"
      loop: "{{ power_hosts }}"
      changed_when: true

    - name: Wait until their services are up, and enable them
      evenkeel.cloud.compute_service:
        hosts: "{{ power_hosts }}"
        state: enabled
        new_report: "{{ power_new_report | default(true) }}"
      when: power_hosts | length > 0
