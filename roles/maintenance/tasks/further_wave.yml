---
- name: further_wave | Go on unless the run has ended
  ansible.builtin.include_tasks: "{{ 'wave.yml' if __maintenance_now.more | default(false) else 'idle.yml' }}"
