---
- name: report | Show the result
  ansible.builtin.debug:
    msg: "{{ migrate_result.summary }}"

- name: report | Write the report
  evenkeel.cloud.placement_report:
    snapshot_file: "{{ migrate_snapshot_file }}"
    plan: "{{ migrate_plan | default(omit, true) }}"
    plan_file: "{{ migrate_plan_file | default(omit, true) }}"
    result_file: "{{ migrate_result_file }}"
    format: html
    dest: "{{ migrate_report_file }}"
  register: __migrate_report
  changed_when: false
  failed_when: false
  when: __migrate_reports

- name: report | Say where the report is
  ansible.builtin.debug:
    msg: "{{ 'Report: ' ~ migrate_report_file if __migrate_report.dest is defined else 'No report of the run: ' ~ __migrate_report.msg }}"
  when: __migrate_reports

- name: report | Publish the result in short
  ansible.builtin.set_stats:
    data: >-
      {{ {'evenkeel_result' ~ migrate_artifact_suffix:
          migrate_result.digest | combine(__migrate_verdict, {'earlier_rounds': migrate_earlier_rounds})} }}
    per_host: false
    aggregate: false

- name: report | Fail if the run did
  ansible.builtin.fail:
    msg: "{{ migrate_result.msg | default('Moves are left after the last batch, so someone else is moving these servers.') }}"
  when:
    - __migrate_failed
    - not (migrate_will_replan | bool and migrate_result.can_replan | default(false))
