---
# Modules run in the installed playbook's folder. realpath runs where the operator is, so it anchors their paths.
__evenkeel_output_dir: "{{ evenkeel_output_dir | default('evenkeel-output', true) | string | expanduser | realpath }}"
__evenkeel_plan_file: >-
  {{ evenkeel_plan_file | default(__evenkeel_output_dir ~ '/plan.json', true) | expanduser | realpath }}
__evenkeel_given_policy_file: "{{ lookup('evenkeel.cloud.answer', 'evenkeel_policy_file') }}"
__evenkeel_policy_file: "{{ __evenkeel_given_policy_file | expanduser | realpath if __evenkeel_given_policy_file else '' }}"
__evenkeel_two_policies: "{{ __evenkeel_policy is truthy and __evenkeel_policy_file != '' }}"
__evenkeel_snapshot_file: >-
  {{ evenkeel_snapshot_file | expanduser | realpath if evenkeel_snapshot_file | default('') else '' }}
# A large snapshot is much quicker as a file than as a fact, but --check writes no files.
__evenkeel_facts_inline: "{{ ansible_check_mode and __evenkeel_snapshot_file == '' }}"
# -e key=value makes text of a mapping.
__evenkeel_given_load: "{{ (evenkeel_load | from_yaml if evenkeel_load is string else evenkeel_load) if evenkeel_load | default('') else {} }}"
__evenkeel_load_paths: >-
  {{ __evenkeel_given_load | dict2items | selectattr('value')
     | selectattr('key', 'in', ['ca_cert', 'client_cert', 'client_key', 'file', 'traffic_file']) | items2dict }}
__evenkeel_load: >-
  {{ __evenkeel_given_load | combine(dict(__evenkeel_load_paths | zip(
       __evenkeel_load_paths.values() | map('string') | map('expandvars') | map('expanduser') | map('realpath'))))
     if __evenkeel_given_load is mapping else __evenkeel_given_load }}
__evenkeel_given_kubernetes: >-
  {{ (evenkeel_kubernetes | from_yaml if evenkeel_kubernetes is string else evenkeel_kubernetes) if evenkeel_kubernetes | default('') else [] }}
__evenkeel_kubernetes: >-
  {%- set clusters = [] -%}
  {%- for each in [__evenkeel_given_kubernetes] | flatten -%}
  {%- set path = each.kubeconfig | default('', true) | string if each is mapping else '' -%}
  {%- set _ = clusters.append(each | combine({'kubeconfig': path | expandvars | expanduser | realpath}) if path else each) -%}
  {%- endfor -%}
  {{ clusters }}

# Likewise for openstacksdk, which looks in the current folder first, and passes over a file that is not there.
__evenkeel_environment:
  OS_CLIENT_CONFIG_FILE: "{{ (lookup('ansible.builtin.env', 'OS_CLIENT_CONFIG_FILE') or 'clouds.yaml') | realpath }}"
  OS_CLIENT_SECURE_FILE: "{{ (lookup('ansible.builtin.env', 'OS_CLIENT_SECURE_FILE') or 'secure.yaml') | realpath }}"

# The roles' task files and the control file start here too.
drain_base_dir: "{{ '.' | realpath }}"
migrate_base_dir: "{{ '.' | realpath }}"
