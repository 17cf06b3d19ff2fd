---
# The hosts are disabled. Without task files of the operator's, the step before has done all of this.
- name: empty | Run the operator's tasks for a disabled host
  ansible.builtin.include_tasks: "{{ __drain_task_files.when_disabled }}"
  when: drain_tasks_when_disabled is truthy

- name: empty | Forget any earlier failure
  ansible.builtin.set_fact:
    __drain_moves_failed: false

- name: empty | Move the servers
  block:
    - name: empty | Wait for what was already on its way
      evenkeel.cloud.role_step:
        step: settle
        hosts: "{{ __drain_group }}"
      register: __drain_settled

    - name: empty | Plan on fresh facts, and migrate
      ansible.builtin.include_role:
        name: evenkeel.cloud.rebalance
      vars:
        rebalance_cloud: "{{ drain_cloud }}"
        rebalance_kubernetes: "{{ drain_kubernetes }}"
        rebalance_policy: "{{ drain_policy }}"
        rebalance_policy_file: "{{ drain_policy_file }}"
        rebalance_load: "{{ drain_load }}"
        rebalance_inventory_groups: "{{ drain_inventory_groups }}"
        rebalance_effort: "{{ drain_effort }}"
        rebalance_workers: "{{ drain_workers }}"
        rebalance_output_dir: "{{ drain_output_dir }}{{ '/hosts/' ~ drain_host if drain_rolling | bool else '' }}"
        rebalance_drain_hosts: "{{ __drain_group }}"
        rebalance_later_hosts: "{{ __drain_order[__drain_hosts_done + __drain_group | length :] }}"
        rebalance_only_drain: true
        rebalance_drain_locked: "{{ drain_locked }}"
        rebalance_drain_stopped: "{{ drain_stopped }}"
        rebalance_drain_excluded: "{{ drain_excluded }}"
        rebalance_drain_nothing_else: "{{ drain_nothing_else }}"
        # Those on these hosts have been waited for, and a busy cloud always has others.
        rebalance_wait_for_migrations: 0
      when: not __drain_settled.empty
  rescue:
    - name: empty | Note the failure, since what is left must still be named
      ansible.builtin.set_fact:
        __drain_moves_failed: true

- name: empty | Verify on fresh facts
  evenkeel.cloud.role_step:
    step: verify
    hosts: "{{ __drain_group }}"
    moves_failed: "{{ __drain_moves_failed }}"
