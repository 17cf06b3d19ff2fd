---
# A large snapshot is much quicker as a file than as a fact, but --check writes no files. The check_mode lines keep
# that one choice in force when a play sets the keyword, of which ansible_check_mode knows nothing.
- name: planning | Create the output folder
  ansible.builtin.file:  # noqa: risky-file-permissions (the operator's umask decides)
    path: "{{ rebalance_output_dir }}"
    state: directory
  vars:
    # As our own modules do: for a localhost in an inventory, discovery can pick a Python that does not run.
    ansible_python_interpreter: >-
      {{ ansible_playbook_python if ansible_connection == 'local'
         else hostvars[inventory_hostname].ansible_python_interpreter | default('auto_silent') }}
  check_mode: "{{ ansible_check_mode }}"
  changed_when: false

- name: planning | Read the hypervisors, unless an earlier play has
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

- name: planning | Gather facts
  evenkeel.cloud.placement_facts:
    cloud: "{{ rebalance_cloud | default(omit, true) }}"
    dest: "{{ omit if ansible_check_mode else __rebalance_gathered_snapshot }}"
    load: "{{ rebalance_load | default(omit, true) }}"
    hypervisors: "{{ dict(__rebalance_inventory_hosts | zip(__rebalance_read.results | default([]) or __rebalance_read_earlier)) }}"
    wait_for_migrations: "{{ __rebalance_wait | default(0) | int or omit }}"
  check_mode: "{{ ansible_check_mode }}"
  changed_when: false
  when: __rebalance_gathers

- name: planning | Plan
  evenkeel.cloud.migration_plan:
    snapshot: "{{ ansible_facts.evenkeel_snapshot if __rebalance_inline else omit }}"
    snapshot_file: "{{ omit if __rebalance_inline else __rebalance_given_snapshot or __rebalance_gathered_snapshot }}"
    policy: "{{ rebalance_policy | default(omit, true) }}"
    policy_file: "{{ rebalance_policy_file | default(omit, true) }}"
    max_moves: "{{ omit if __rebalance_max_moves | trim == '' else __rebalance_max_moves }}"
    default_max_moves: "{{ __rebalance_default_max_moves | default(omit) }}"
    earlier_moves: "{{ __rebalance_earlier_moves if __rebalance_again else omit }}"
    zones: "{{ __rebalance_zones or omit }}"
    drain_hosts: "{{ rebalance_drain_hosts or omit }}"
    only_drain: "{{ rebalance_only_drain }}"
    drain_locked: "{{ omit if rebalance_drain_locked in [none, ''] else rebalance_drain_locked }}"
    drain_stopped: "{{ omit if rebalance_drain_stopped in [none, ''] else rebalance_drain_stopped }}"
    drain_excluded: "{{ omit if rebalance_drain_excluded in [none, ''] else rebalance_drain_excluded }}"
    drain_nothing_else: "{{ omit if rebalance_drain_nothing_else in [none, ''] else rebalance_drain_nothing_else }}"
    seed: "{{ omit if rebalance_seed is none else rebalance_seed }}"
    time_limit: "{{ omit if rebalance_time_limit is none else rebalance_time_limit }}"
    effort: "{{ omit if rebalance_effort in [none, ''] else rebalance_effort }}"
    workers: "{{ omit if rebalance_workers in [none, ''] else rebalance_workers }}"
    dest: "{{ omit if ansible_check_mode else __rebalance_plan_file }}"
  vars:
    __rebalance_inline: "{{ ansible_check_mode and __rebalance_given_snapshot == '' }}"
  register: __rebalance_planned

- name: planning | Write the report
  evenkeel.cloud.placement_report:
    snapshot_file: "{{ __rebalance_given_snapshot or __rebalance_gathered_snapshot }}"
    plan_file: "{{ __rebalance_plan_file }}"
    dest: "{{ __rebalance_report_file }}"
  check_mode: "{{ ansible_check_mode }}"
  changed_when: false
  when: __rebalance_report_file != ''

- name: planning | Show the plan
  ansible.builtin.debug:
    msg: "{{ __rebalance_planned.summary + ([] if ansible_check_mode else ['', 'Saved as ' ~ __rebalance_saved]) }}"
  vars:
    __rebalance_saved: "{{ [__rebalance_plan_file, __rebalance_report_file] | select | join(' and ') }}"
