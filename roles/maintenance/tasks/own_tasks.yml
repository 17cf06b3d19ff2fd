---
- name: own_tasks | Run your tasks
  ansible.builtin.include_tasks: "{{ __maintenance_file }}"

- name: own_tasks | Note that they ended well
  ansible.builtin.set_fact:
    __maintenance_mark: "{{ __maintenance_now.ticket }}"
