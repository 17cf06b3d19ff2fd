---
- name: preview | Plan the drain
  ansible.builtin.include_role:
    name: evenkeel.cloud.rebalance
    tasks_from: plan
  vars:
    rebalance_cloud: "{{ drain_cloud }}"
    rebalance_policy: "{{ drain_policy }}"
    rebalance_policy_file: "{{ drain_policy_file }}"
    rebalance_load: "{{ drain_load }}"
    rebalance_inventory_groups: "{{ drain_inventory_groups }}"
    rebalance_effort: "{{ drain_effort }}"
    rebalance_workers: "{{ drain_workers }}"
    rebalance_output_dir: "{{ drain_output_dir }}/preview"
    rebalance_drain_hosts: "{{ __drain_group }}"
    rebalance_report_name: ""
    rebalance_only_drain: true
    rebalance_drain_locked: "{{ drain_locked }}"
    rebalance_drain_stopped: "{{ drain_stopped }}"
    rebalance_drain_excluded: "{{ drain_excluded }}"
    rebalance_drain_nothing_else: "{{ drain_nothing_else }}"
    rebalance_reuse_facts: "{{ __drain_previews_made | default(0) > 0 }}"

- name: preview | Find what would be left
  evenkeel.cloud.drain_check:
    cloud: "{{ drain_cloud | default(omit, true) }}"
    hosts: "{{ __drain_group }}"
    plan: "{{ ansible_facts.evenkeel_plan }}"
    preview: true
  register: __drain_preview

- name: preview | Show what would be left
  ansible.builtin.debug:
    msg: "{{ __drain_preview.summary }}"

- name: preview | Refuse an impossible drain
  ansible.builtin.fail:
    msg: >-
      The drain of {{ __drain_group | join(', ') }} is impossible, for the reasons above, and was not begun.
      Apply the remedies, or set drain_allow_partial to move what can move.
  when: not __drain_preview.empty and not drain_allow_partial | bool
