---
- name: move | Forget any earlier failure
  ansible.builtin.set_fact:
    __drain_moves_failed: false

- name: move | Move the servers
  block:
    - name: move | Confirm the cold migrations that a killed drain left
      evenkeel.cloud.live_migrate:
        cloud: "{{ drain_cloud | default(omit, true) }}"
        plan: "{{ __drain_settled.confirmation_plan }}"
        only_steps: []
      register: __drain_confirmed
      changed_when: __drain_confirmed.status | default('') == 'complete'
      when:
        - __drain_settled.confirmation_plan is truthy
        - ansible_facts.evenkeel_plan.policy.drain_stopped | default(false)

    - name: move | Plan again on fresh facts, and migrate
      ansible.builtin.include_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_cloud: "{{ drain_cloud }}"
        rebalance_policy: "{{ drain_policy }}"
        rebalance_policy_file: "{{ drain_policy_file }}"
        rebalance_load: "{{ drain_load }}"
        rebalance_inventory_groups: "{{ drain_inventory_groups }}"
        rebalance_effort: "{{ drain_effort }}"
        rebalance_workers: "{{ drain_workers }}"
        rebalance_output_dir: "{{ __drain_dir }}"
        rebalance_drain_hosts: "{{ __drain_group }}"
        rebalance_only_drain: true
        rebalance_drain_locked: "{{ drain_locked }}"
        rebalance_drain_stopped: "{{ drain_stopped }}"
        rebalance_drain_excluded: "{{ drain_excluded }}"
        rebalance_drain_nothing_else: "{{ drain_nothing_else }}"
        # Those on these hosts have been waited for, and a busy cloud always has others.
        rebalance_wait_for_migrations: 0
  rescue:
    - name: move | Note the failure, since what is left must still be named
      ansible.builtin.set_fact:
        __drain_moves_failed: true

- name: move | Verify on fresh facts
  evenkeel.cloud.drain_check:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_group }}"
    plan: "{{ ansible_facts.evenkeel_plan | default(omit) }}"
  register: __drain_left

- name: move | Show what is left
  ansible.builtin.debug:
    msg: "{{ __drain_left.summary }}"
  when: not __drain_left.empty

- name: move | Fail unless the hosts are empty and the moves went well
  ansible.builtin.fail:
    msg: >-
      {{ 'The hosts are empty, but the run failed, as shown above.' if __drain_left.empty
         else 'The drain is unfinished, and these hosts are not empty: '
              ~ __drain_left.blockers | map(attribute='host') | unique | join(', ') ~ '. Do not take them down.'
      }} The hosts stay disabled. Run the drain again, or give it up with evenkeel.cloud.undrain.
  when: __drain_moves_failed or not __drain_left.empty
