---
- name: manage | List or close
  evenkeel.cloud.maintenance_campaign:
    cloud: "{{ maintenance_cloud | default(omit, true) }}"
    campaign: "{{ lookup('evenkeel.cloud.answer', 'maintenance_campaign') | trim or omit }}"
    step: "{{ maintenance_action }}"
  register: __maintenance_step

- name: manage | Show the campaigns
  ansible.builtin.debug:
    msg: "{{ __maintenance_step.summary }}"
