---
# Handlers would otherwise run at the end of the play, when the host is full again. Running them prints lines for each
# host, so it is left out for tasks that can notify none.
- name: own_tasks | Run your tasks
  ansible.builtin.include_tasks: "{{ __maintenance_part }}"
  loop: >-
    {{ [__maintenance_file]
       + (['handlers.yml'] if lookup('ansible.builtin.file', __maintenance_file) is search('notify|include|import') else []) }}
  loop_control:
    loop_var: __maintenance_part
    label: "{{ __maintenance_part | basename }}"

# Unlike set_fact, this prints one line for all hosts.
- name: own_tasks | Note that they ended well
  ansible.builtin.include_tasks: idle.yml
  loop: ["{{ __maintenance_now.ticket }}"]
  loop_control:
    loop_var: __maintenance_ticket
    label: ended well
  register: __maintenance_mark
