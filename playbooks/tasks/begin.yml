---
- name: begin | Set aside the files of the last {{ __evenkeel_kind }}
  evenkeel.cloud.role_step:
    step: begin
    kind: "{{ __evenkeel_kind }}"
    folder: "{{ __evenkeel_output_dir }}"
    inputs: ["{{ __evenkeel_snapshot_file }}", "{{ __evenkeel_policy_file }}"]
