---
__rebalance_has_task_files: >-
  {{ query('ansible.builtin.vars', 'migrate_tasks_before_run', 'migrate_tasks_before_batch',
           'migrate_tasks_after_batch', 'migrate_tasks_after_run', default='') | select | list | length > 0 }}
# A canary that fails is meant to end the run.
__rebalance_retries: >-
  {{ 0 if migrate_canary | bool and 'completed' not in (__rebalance_earlier_moves + migrate_result.moves) | map(attribute='outcome')
     else rebalance_retries }}
__rebalance_again: "{{ __rebalance_round | default(0) | int > 0 }}"
__rebalance_suffix: "{{ '-replan-' ~ __rebalance_round if __rebalance_again else '' }}"
__rebalance_report_file: >-
  {{ rebalance_output_dir ~ '/' ~ rebalance_report_name ~ '.html'
     if rebalance_report_name and not ansible_check_mode else '' }}
__rebalance_inventory_hosts: "{{ query('evenkeel.cloud.inventory_hosts', rebalance_inventory_groups) }}"
__rebalance_read_earlier: >-
  {{ __rebalance_inventory_hosts | map('extract', hostvars) | map(attribute='evenkeel_hypervisor_result', default={}) | list }}
# Delegation would reach the hosts that --limit leaves out.
__rebalance_reads_hosts: >-
  {{ not __rebalance_has_facts | default(false) and ansible_limit is not defined and __rebalance_read_earlier | select | list == [] }}
