---
__rebalance_gathered_snapshot: "{{ rebalance_output_dir }}/snapshot.json"
__rebalance_plan_file: "{{ rebalance_plan_file or rebalance_output_dir ~ '/plan.json' }}"
