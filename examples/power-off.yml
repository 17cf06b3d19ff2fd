---
# Packs the servers onto fewer hosts, and powers the empty hosts off. power-on.yml brings them back.
- name: Power off the hosts that are not needed tonight
  hosts: localhost
  gather_facts: false
  vars:
    # It gets the host's name as its last argument. Replace it with your own tool, such as a script around ipmitool.
    power_command: [./power, "off"]
    power_policy: {goal: consolidate, spare_hosts: 1}
  tasks:
    - name: Empty as many hosts as possible
      ansible.builtin.import_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_policy: "{{ power_policy }}"

    # After a partial run, a host that was planned as a spare may still be in use.
    - name: Power them off
      when: migrate_result.status == 'complete' and migrate_result.emptied_hosts | length > 0
      block:
        - name: Disable them, so that Nova builds nothing there
          evenkeel.cloud.compute_service:
            hosts: "{{ migrate_result.emptied_hosts }}"
            state: disabled
            note: powered off

        - name: Look again, since a server may have arrived before that
          evenkeel.cloud.drain_check:
            hosts: "{{ migrate_result.emptied_hosts }}"
            wait: 300
          register: looked

        - name: Cut the power of those that are still empty, and disabled by this playbook
          ansible.builtin.command:
            argv: "{{ power_command + [item] }}"
          loop: >-
            {{ looked.services | selectattr('disabled_reason', 'eq', 'evenkeel drain: powered off') | map(attribute='host')
               | reject('in', looked.blockers | map(attribute='host') | list) | list }}
          changed_when: true
