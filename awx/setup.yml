---
# Needs the collection awx.awx, and CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN in the environment.
- name: Set Evenkeel up in AWX
  hosts: localhost
  connection: local
  # Or --limit and --tags would skip all the work, and exit with 0.
  gather_facts: "{{ false if ansible_play_hosts_all else undef('This playbook runs on localhost. Leave out --limit.') }}"
  tags: always
  vars_files:
    - settings.yml
    - config/surveys.yml
    - config/templates.yml
  tasks:
    - name: Refuse to guess the image or the repository
      ansible.builtin.fail:
        msg: Set evenkeel_awx_image and evenkeel_awx_project_url, in awx/settings.yml or with -e.
      when: evenkeel_awx_image is falsy or evenkeel_awx_project_url is falsy

    - name: Refuse parts that would share a plan or a scope
      ansible.builtin.fail:
        msg: Give each of evenkeel_awx_parts vars, and a name of its own in letters, digits and underscores.
      vars:
        __awx_sound_parts: >-
          {{ evenkeel_awx_parts | selectattr('vars', 'defined') | selectattr('name', 'defined') | map(attribute='name')
             | map('string') | select('match', '[A-Za-z0-9_]+$') | unique | list }}
      when: __awx_sound_parts | length < evenkeel_awx_parts | length

    - name: Create what the jobs need
      ansible.builtin.import_tasks: tasks/resources.yml

    - name: Create the job templates and their workflow
      ansible.builtin.import_tasks: tasks/templates.yml

    - name: Create the workflows for an estate
      ansible.builtin.import_tasks: tasks/estate.yml
      when: evenkeel_awx_parts is truthy

    - name: Remove the nodes of parts that were taken off the list
      ansible.builtin.import_tasks: tasks/former_parts.yml

    - name: Give approvers and operators their roles
      ansible.builtin.import_tasks: tasks/teams.yml

    - name: Create the nightly schedule
      awx.awx.schedule:
        name: Evenkeel nightly
        organization: "{{ evenkeel_awx_organization }}"
        unified_job_template: "{{ evenkeel_awx_nightly_template }}"
        rrule: "{{ evenkeel_awx_nightly_rule }}"
        enabled: "{{ evenkeel_awx_nightly }}"

    - name: Create the audit's schedule
      awx.awx.schedule:
        name: Evenkeel daily audit
        organization: "{{ evenkeel_awx_organization }}"
        unified_job_template: Evenkeel audit
        rrule: "{{ evenkeel_awx_audit_rule }}"
        enabled: "{{ evenkeel_awx_audit }}"
