---
# AWX renders these templates, so setup.yml reads the file as plain data.
name: OpenStack application credential
inputs:
  fields:
    - {id: auth_url, type: string, label: Keystone URL}
    - {id: id, type: string, label: Application credential ID}
    - {id: secret, type: string, label: Application credential secret, secret: true}
    - {id: interface, type: string, label: Interface, choices: [public, internal, admin]}
    - {id: ca_cert, type: string, label: CA certificates, multiline: true, help_text: "In PEM form, for a private CA."}
  required: [auth_url, id, secret]
injectors:
  file:
    template: "{{ ca_cert | default('') }}"
  env:
    OS_AUTH_TYPE: v3applicationcredential
    OS_AUTH_URL: "{{ auth_url }}"
    OS_APPLICATION_CREDENTIAL_ID: "{{ id }}"
    OS_APPLICATION_CREDENTIAL_SECRET: "{{ secret }}"
    OS_INTERFACE: "{{ interface | default('public', true) }}"
    OS_CACERT: "{{ tower.filename if ca_cert | default('') else '' }}"
