---
__rebalance_zones: "{{ lookup('evenkeel.cloud.answer', 'rebalance_zones') }}"
__rebalance_max_moves: "{{ lookup('evenkeel.cloud.answer', 'rebalance_max_moves') }}"
__rebalance_again: "{{ __rebalance_round | default(0) | int > 0 }}"
__rebalance_suffix: "{{ '-replan-' ~ __rebalance_round if __rebalance_again else '' }}"
__rebalance_gathered_snapshot: "{{ rebalance_output_dir }}/snapshot{{ __rebalance_suffix }}.json"
__rebalance_report_file: >-
  {{ rebalance_output_dir ~ '/' ~ rebalance_report_name ~ __rebalance_suffix ~ '.html'
     if rebalance_report_name and not ansible_check_mode else '' }}
__rebalance_plan_file: >-
  {{ rebalance_plan_file if rebalance_plan_file and not __rebalance_again
     else rebalance_output_dir ~ '/plan' ~ __rebalance_suffix ~ '.json' }}
__rebalance_gathers: "{{ __rebalance_given_snapshot == '' and not __rebalance_reuse_facts | bool }}"
__rebalance_inventory_hosts: "{{ query('evenkeel.cloud.inventory_hosts', rebalance_inventory_groups) }}"
__rebalance_read_earlier: >-
  {{ __rebalance_inventory_hosts | map('extract', hostvars) | map(attribute='evenkeel_hypervisor_result', default={}) | list }}
# Delegation would reach the hosts that --limit leaves out.
__rebalance_reads_hosts: "{{ __rebalance_gathers and ansible_limit is not defined and __rebalance_read_earlier | select | list == [] }}"
