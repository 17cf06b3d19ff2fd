---
- name: Carry out a saved plan
  hosts: localhost
  become: false
  gather_facts: false
  vars_files:
    - vars/paths.yml
  environment: "{{ __evenkeel_environment }}"
  tasks:
    - name: Work locally
      ansible.builtin.import_tasks: tasks/local.yml

    - name: Create the output folder
      ansible.builtin.file:  # noqa: risky-file-permissions (the operator's umask decides)
        path: "{{ __evenkeel_output_dir }}"
        state: directory
      vars:
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      changed_when: false

    - name: Migrate
      ansible.builtin.import_role:
        name: evenkeel.cloud.migrate
      vars:
        migrate_cloud: "{{ evenkeel_cloud | default('') }}"
        migrate_plan_file: "{{ __evenkeel_plan_file }}"
        migrate_result_file: "{{ __evenkeel_output_dir }}/result.json"
