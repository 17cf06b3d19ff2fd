---
# Planning again can add waves, which only recursion allows for. The loop keeps the recursion shallow.
- name: waves | Prepare the next waves
  ansible.builtin.include_tasks: further_wave.yml
  loop: "{{ range([1, [10, __maintenance_now.waves_left | default(1)] | min] | max) | list }}"
  loop_control:
    loop_var: __maintenance_turn

- name: waves | Go on while hosts are left
  ansible.builtin.include_tasks: "{{ 'waves.yml' if __maintenance_now.more | default(false) else 'idle.yml' }}"
