---
- name: report | Read the outcome
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    folder: "{{ __maintenance_folder }}"
    step: report
  register: maintenance_result

- name: report | Show the outcome
  ansible.builtin.debug:
    msg: "{{ maintenance_result.summary }}"

- name: report | Write the report
  evenkeel.cloud.role_step:
    step: report_campaign
    folder: "{{ maintenance_output_dir }}"
    status: "{{ maintenance_result.outcome.status }}"
    summary: "{{ maintenance_result.summary }}"

# Only the names of skipped hosts, since their reasons hold text that tenants chose.
- name: report | Publish the outcome
  ansible.builtin.set_stats:
    data:
      evenkeel_campaign_result: >-
        {{ maintenance_result.outcome | combine({'skipped_hosts': maintenance_result.outcome.skipped_hosts | list}) }}
    per_host: false
    aggregate: false
