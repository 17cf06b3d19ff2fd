---
- name: Enable again the hosts that a drain disabled
  ansible.builtin.import_playbook: evenkeel.cloud.undrain
