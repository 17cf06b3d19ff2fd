---
- name: resources | Create the credential type
  awx.awx.credential_type:
    name: "{{ __awx_credential_type.name }}"
    kind: cloud
    inputs: "{{ __awx_credential_type.inputs }}"
    injectors: "{{ __awx_credential_type.injectors }}"

- name: resources | Create the credential
  awx.awx.credential:
    name: "{{ evenkeel_awx_credential }}"
    organization: "{{ evenkeel_awx_organization }}"
    credential_type: "{{ __awx_credential_type.name }}"
    inputs: "{{ evenkeel_awx_application_credential }}"
    update_secrets: false  # AWX cannot compare a secret. In Keystone, a new one comes with a new id
  when: evenkeel_awx_application_credential is truthy

- name: resources | Create the execution environment
  awx.awx.execution_environment:
    name: Evenkeel
    organization: "{{ evenkeel_awx_organization }}"
    image: "{{ evenkeel_awx_image }}"
    credential: "{{ evenkeel_awx_registry_credential or omit }}"

- name: resources | Create the project
  awx.awx.project:
    name: Evenkeel
    organization: "{{ evenkeel_awx_organization }}"
    scm_type: git
    scm_url: "{{ evenkeel_awx_project_url }}"
    credential: "{{ evenkeel_awx_project_credential or omit }}"
    scm_update_on_launch: true  # or a policy that was pushed would be ignored
    scm_update_cache_timeout: 0
    update_project: true  # a template is refused until AWX has seen its playbook

- name: resources | Create an empty inventory, since the playbooks run on localhost
  awx.awx.inventory:
    name: Evenkeel
    organization: "{{ evenkeel_awx_organization }}"
    state: exists  # with present, the module writes to it in every run
  when: evenkeel_awx_inventory == 'Evenkeel'
