---
- name: Verify the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Gather facts
      evenkeel.cloud.placement_facts:
        cloud: lab

    - name: Judge the cloud as it is
      evenkeel.cloud.plan_check:
        snapshot: "{{ ansible_facts.evenkeel_snapshot }}"
        plan:
          moves: []
          policy: "{{ lookup('ansible.builtin.file', 'policy.yml') | from_yaml }}"
      register: verdict

    - name: Check that no rule is broken and no server was harmed
      ansible.builtin.assert:
        that:
          - verdict.before.violations == 0
          - ansible_facts.evenkeel_snapshot.servers | length > 0
          - ansible_facts.evenkeel_snapshot.servers | selectattr('status', 'in', ['ERROR', 'MIGRATING']) | length == 0
