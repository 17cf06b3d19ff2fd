---
- name: moves | Carry out the wave's plan
  block:
    - name: moves | Migrate
      ansible.builtin.import_role:
        name: evenkeel.cloud.migrate
      vars:
        migrate_cloud: "{{ maintenance_cloud }}"
        migrate_kubernetes: "{{ maintenance_kubernetes }}"
        migrate_plan: null
        migrate_packed_plan: null
        migrate_plan_file: "{{ __maintenance_step.plan_file }}"
        migrate_result_file: "{{ __maintenance_step.result_file }}"
        migrate_report_file: null
        migrate_will_replan: "{{ __maintenance_step.may_retry }}"
  rescue:
    - name: moves | Let another run begin
      evenkeel.cloud.maintenance_campaign:
        cloud: "{{ maintenance_cloud | default(omit, true) }}"
        folder: "{{ __maintenance_folder }}"
        step: give_up
      failed_when: false  # the failure of the moves matters more

    - name: moves | Stop the campaign
      ansible.builtin.fail:
        msg: >-
          The moves failed, as shown above, so the campaign stops. None of your tasks has run in this wave, and its hosts
          stay disabled ({{ __maintenance_step.hosts | join(', ') or 'none' }}). Fix the cause, and run the campaign again.
